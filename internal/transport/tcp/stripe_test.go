package tcp

import (
	"testing"
	"time"
)

func TestTheTunerFindsTheStreamsThatPay(t *testing.T) {
	for _, useful := range []int{1, 2, 4, 8} {
		for noisy := range 12 {
			var tuned tuner
			right := 0
			for sample := range 1000 {
				rate := float64(min(tuned.width(), useful))
				if sample == noisy {
					rate /= 3
				}
				if tuned.tune(rate); tuned.width() >= useful && tuned.before == 0 {
					right++
				}
			}
			if right < 950 {
				t.Errorf("with %d useful streams and noise in sample %d, %d samples of 1000 had them", useful, noisy, right)
			}
		}
	}
}

// A sender whose sockets take in whole messages waits between them, and not for room.
func TestTheGaugeCountsWaitsAndNotPauses(t *testing.T) {
	const message, period = 4 << 20, 125 * time.Millisecond
	var g gauge
	samples := 0
	for i := range 20 {
		now := time.Duration(i)*period + time.Duration(1+i/5)*time.Minute
		for range 4 {
			if rate, known := g.count(now, message/4); known {
				if samples++; rate != message/period.Seconds() {
					t.Errorf("message %d gave the rate %g", i, rate)
				}
			}
		}
	}
	if samples != 16 {
		t.Errorf("there were %d samples", samples)
	}
}

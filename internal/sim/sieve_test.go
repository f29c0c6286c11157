package sim

import (
	"testing"
	"time"
)

func TestSieveKeepsWorkAndDropsInterruptions(t *testing.T) {
	const nothing, brief, long = 50 * time.Nanosecond, 20 * time.Microsecond, time.Millisecond
	var s sieve
	for round := range 100 {
		for i := range 40 {
			gap := nothing
			if i == 30 && round%10 == 5 {
				gap = brief
			}
			if s.counts(gap, "Isend") {
				t.Fatalf("round %d: a gap of %v among empty ones counts", round, gap)
			}
		}
		if s.counts(nothing, "Waitall"); !s.counts(brief, "Irecv") {
			t.Fatalf("round %d: the work after each Waitall does not count", round)
		}
	}
	if s.counts(nothing, "Isend"); !s.counts(long, "Isend") {
		t.Error("long work among empty gaps does not count")
	}
}

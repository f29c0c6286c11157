package bench

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/model"
	"github.com/parley-mpi/parley/mpi"
)

// A wire is a link of known speed that keeps its own time.
type wire struct {
	t      *testing.T
	oneWay func(size int, now time.Duration) time.Duration
	tick   time.Duration                  // of the clock
	echo   func(trip int, out, in []byte) // nil for a faithful copy

	elapsed                time.Duration
	trips, size, remaining int
}

const readingCost = 20 * time.Nanosecond

func (w *wire) now() time.Duration {
	w.elapsed += readingCost
	return w.elapsed.Truncate(w.tick)
}

func (w *wire) announce(size, trips int) error {
	if w.remaining != 0 {
		w.t.Fatalf("the peer still expects %d messages", w.remaining)
	}
	w.size, w.remaining = size, trips
	return nil
}

func (w *wire) roundTrip(out, in []byte) error {
	if len(out) != w.size {
		w.t.Fatalf("sent %d bytes, having announced %d", len(out), w.size)
	}
	w.trips++
	w.remaining--
	w.elapsed += 2 * w.oneWay(len(out), w.elapsed)
	if w.echo != nil {
		w.echo(w.trips, out, in)
	} else {
		copy(in, out)
	}
	return nil
}

func (w *wire) measure(size int) (*report.Report, error) {
	var r report.Report
	var progress []float64
	config := Config{Progress: func(done float64) { progress = append(progress, done) }}
	err := measureEcho(w, newClock(w.now), size, config, &r)
	if err == nil && (!slices.IsSorted(progress) || progress[len(progress)-1] != 1) {
		w.t.Errorf("progress went %v, want it to rise to 1", progress)
	}
	return &r, err
}

func (w *wire) mustMeasure(size int) *report.Report {
	w.t.Helper()
	r, err := w.measure(size)
	if err != nil {
		w.t.Fatal(err)
	}
	return r
}

// gigabit has a latency of 50 µs and carries 125 MB/s.
func gigabit(size int, _ time.Duration) time.Duration {
	return 50*time.Microsecond + time.Duration(8*size)
}

func wantFigure(t *testing.T, r *report.Report, metric string, want, tolerance float64) {
	t.Helper()
	if got := r.Select("echo", metric); len(got) == 0 || !(math.Abs(got[0].Value/want-1) <= tolerance) {
		t.Errorf("%s: got %v, want %g within %g%%", metric, got, want, 100*tolerance)
	}
}

func wantNote(t *testing.T, r *report.Report, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), text) {
		t.Errorf("notes are %q, want one with %q", r.Notes, text)
	}
}

func TestFiguresMatchTheLink(t *testing.T) {
	r := (&wire{t: t, oneWay: gigabit}).mustMeasure(1 << 20)
	for metric, want := range map[string]float64{
		"latency": 50e-6, "bandwidth": 125e6, "n_half": 6250, "alpha": 50e-6, "beta": 8e-9,
		"bandwidth_1mb": 1e6 / 8050e-6, "bandwidth_peak": 124.26e6, "clock_cost": 20e-9,
	} {
		wantFigure(t, r, metric, want, 0.001)
	}
	wantSpreads(t, r)
	wantNote(t, r, "one reading of the clock (20 ns)")
	if len(r.Notes) != 1 {
		t.Errorf("notes are %q, want no doubts", r.Notes)
	}
}

// The iPSC/860 changes protocol above 100 bytes. Here every message also has 10% of noise, and one
// in fifty is interrupted.
func TestBothPiecesOfTheIPSC860(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 60))
	r := (&wire{t: t, oneWay: func(size int, _ time.Duration) time.Duration {
		ns := 175_000 + 360*float64(size)
		if size <= 100 {
			ns = 74_000 + 350*float64(size)
		}
		if random.IntN(50) == 0 {
			ns += 5e6
		}
		return time.Duration(ns * (1 + 0.1*random.NormFloat64()))
	}}).mustMeasure(8 << 10)
	for metric, want := range map[string][2]float64{"alpha": {74e-6, 175e-6}, "beta": {0.35e-6, 0.36e-6}} {
		got := r.Select("echo", metric)
		if len(got) != 2 || got[0].Params["to_bytes"] != 64 {
			t.Fatalf("got pieces %v, want two that part after 64 bytes", got)
		}
		for i, x := range got {
			if math.Abs(x.Value/want[i]-1) > 0.05 || want[i] < x.Min || want[i] > x.P99 {
				t.Errorf("got %+v, want %g within 5%% and within the spread", x, want[i])
			}
		}
	}
	wantFigure(t, r, "n_half", 486, 0.05)
}

func TestSlowLinkEndsTheSizesEarly(t *testing.T) {
	w := &wire{t: t, oneWay: func(size int, _ time.Duration) time.Duration { return time.Millisecond + time.Duration(800*size) }}
	r := w.mustMeasure(16 << 20)
	wantFigure(t, r, "bandwidth", 1.25e6, 0.001)
	if wantNote(t, r, "left out its largest sizes"); w.elapsed > 10*time.Second {
		t.Errorf("it took %v", w.elapsed)
	}
}

func TestCoarseClock(t *testing.T) {
	r := (&wire{t: t, oneWay: gigabit, tick: time.Millisecond}).mustMeasure(1 << 20)
	wantFigure(t, r, "latency", 50e-6, 0.1)
	wantFigure(t, r, "bandwidth", 125e6, 0.05)
	wantNote(t, r, "steps of 1ms")
}

func TestDriftIsNotAKnee(t *testing.T) {
	for _, period := range []time.Duration{300, 500, 700, 1000, 1500} {
		drifting := func(size int, now time.Duration) time.Duration {
			return (5*time.Microsecond + time.Duration(size)) * (1 + 2*(now/(period*time.Millisecond)%2))
		}
		r := (&wire{t: t, oneWay: drifting}).mustMeasure(128 << 10)
		if pieces := r.Select("echo", "alpha"); len(pieces) != 1 {
			t.Errorf("speed changes every %d ms: got pieces %v, want one", period, pieces)
		}
		wantFigure(t, r, "n_half", 5000, 0.1)
	}
}

func TestOneDamagedByteFailsTheRun(t *testing.T) {
	clean := &wire{t: t, oneWay: gigabit}
	clean.mustMeasure(64)
	// The run ends with the largest size; these trips are its last burst, and some before it.
	for victim := clean.trips - 20; victim <= clean.trips; victim++ {
		_, err := (&wire{t: t, oneWay: gigabit, echo: func(trip int, out, in []byte) {
			copy(in, out)
			if trip == victim {
				in[5] ^= 0x10
			}
		}}).measure(64)
		if err == nil || !strings.Contains(err.Error(), "damaged: byte 5 ") {
			t.Errorf("damage on trip %d: got error %v", victim, err)
		}
	}
}

func TestUndeliveredDataFailsTheRun(t *testing.T) {
	_, err := (&wire{t: t, oneWay: gigabit, echo: func(trip int, out, in []byte) {
		if trip < 5000 {
			copy(in, out)
		}
	}}).measure(64)
	if err == nil {
		t.Error("a link that stopped delivering passed")
	}
}

func TestSizesTooSmallForBandwidth(t *testing.T) {
	r := (&wire{t: t, oneWay: gigabit}).mustMeasure(8)
	wantFigure(t, r, "latency", 50e-6, 0.001)
	wantNote(t, r, "no fit")
	if got := slices.Concat(r.Select("echo", "bandwidth"), r.Select("echo", "bandwidth_1mb")); len(got) > 0 {
		t.Errorf("got %v, want no bandwidth", got)
	}
	wantNote(t, (&wire{t: t, oneWay: gigabit}).mustMeasure(2000), "extrapolation")
}

func TestRateStillFalling(t *testing.T) {
	cached := func(size int, now time.Duration) time.Duration {
		return gigabit(size, now) + time.Duration(8*max(0, size-1<<16))
	}
	wantNote(t, (&wire{t: t, oneWay: cached}).mustMeasure(1<<17), "still falling")
}

func TestBandwidthComesFromBeyondTheCache(t *testing.T) {
	// These rates, in bytes a nanosecond, are those of a run between two dies.
	rates := []float64{13, 18, 19, 25, 26, 26, 71, 56, 51, 36, 53, 52, 52, 39, 32, 25}
	sizes := echoSizes(64 << 20)
	points := mapped(sizes, func(n int) model.Point { return model.Point{Size: float64(n), Time: 400 + float64(n)/26} })
	for i, rate := range rates {
		p := &points[len(points)-len(rates)+i]
		p.Time = p.Size / rate
	}
	if curve, err := fitEcho(points); err != nil || curve.Rate() < 25 || curve.Rate() > 39 {
		t.Errorf("got %v, error %v", curve, err)
	}
}

func TestBusyMachine(t *testing.T) {
	busy := func(size int, now time.Duration) time.Duration {
		if now < 200*time.Millisecond {
			return gigabit(size, now)
		}
		return gigabit(size, now) + time.Millisecond
	}
	wantNote(t, (&wire{t: t, oneWay: busy}).mustMeasure(64), "other work")
}

func TestServerChecksTheData(t *testing.T) {
	err := mpi.Run(2, func(world *mpi.Comm) error {
		if world.Rank() == server {
			return serve(world, 64)
		}
		link, message := rankLink{world}, slices.Clone(payload.New(64).Next(64))
		message[9]++
		return errors.Join(link.announce(64, 1), link.roundTrip(message, message), link.close())
	})
	if err == nil || !strings.Contains(err.Error(), "damaged: byte 9 ") {
		t.Errorf("got error %v, want one about byte 9", err)
	}
}

func TestEchoSizes(t *testing.T) {
	if got, want := echoSizes(20), []int{0, 1, 2, 4, 8, 16, 20}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	const m = 1 << 20
	got, want := echoSizes(16*m), []int{1e6, m, 2 * m, 3 * m, 4 * m, 6 * m, 8 * m, 12 * m, 16 * m}
	if !slices.Equal(got[len(got)-len(want):], want) {
		t.Errorf("got %v, want it to end in %v", got, want)
	}
}

func TestSpread(t *testing.T) {
	s := series{size: 8, group: 1}
	for i := range time.Duration(100) {
		s.samples = append(s.samples, 2*(100-i)*time.Second)
	}
	s.samples[0] = time.Hour
	times := s.oneWay()
	if want := (report.Spread{Min: 1, Median: 50, P99: 99, Samples: 100}); typical(times) != 50.5 || report.SpreadOf(times) != want {
		t.Errorf("got %g and %+v, want 50.5 and %+v", typical(times), report.SpreadOf(times), want)
	}
}

package bench

import (
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
)

const (
	// Warm-up gives each size this many trips, so that the engine sees its buffers reused and
	// moves them to huge pages; on a slow link it stops after a part of the sweep's duration.
	warmTrips = 48
	warmParts = 12
	warmShare = 0.15 // of the progress reported

	// alwaysUpTo is the size up to which a sweep goes on the slowest link.
	alwaysUpTo = 4096

	// A burst is one size's turn in a pass.
	burstTime              = time.Millisecond
	minSamples, maxSamples = 2, 500
	minPasses, maxPasses   = 3, 100
)

// A series is the timings of one message size.
type series struct {
	size    int
	group   int           // round trips in a sample: 1, unless the clock is coarse
	burst   int           // samples in a burst
	fastest time.Duration // of the round trips that ended the warm-up
	samples []time.Duration
}

// A sweep times round trips of many sizes over a link.
//
// It visits every size briefly in each of many passes. The speed of a machine drifts, and sizes
// that were measured one after another would show that drift as a knee in the curve.
type sweep struct {
	link     link
	clock    clock
	progress func(done float64)
	// longestTrip ends the sizes before one whose bytes would add more than this to a round trip.
	longestTrip time.Duration

	pattern *payload.Pattern
	message []byte
	stamps  []time.Duration
}

// run times the sizes, which are in ascending order, in passes that go on for about duration.
func (s *sweep) run(sizes []int, duration time.Duration) ([]series, error) {
	s.message = make([]byte, sizes[len(sizes)-1])
	s.pattern = payload.New(len(s.message))
	s.stamps = make([]time.Duration, maxSamples+1)

	all := make([]series, len(sizes))
	for i, size := range sizes {
		if size > alwaysUpTo && float64(all[i-1].fastest-all[0].fastest)*float64(size)/float64(sizes[i-1]) > float64(s.longestTrip) {
			all = all[:i]
			break
		}
		var err error
		if all[i], err = s.warmUp(size, duration/warmParts); err != nil {
			return nil, err
		}
		s.progress(warmShare * float64(i+1) / float64(len(sizes)))
	}
	start := s.clock.now()
	for pass, done := 1.0, 0.0; done < 1; pass++ {
		for i := range all {
			t := &all[i]
			samples, err := s.burst(t.size, t.group, t.burst)
			if err != nil {
				return nil, err
			}
			t.samples = append(t.samples, samples...)
		}
		elapsed := float64(s.clock.now()-start) / float64(duration)
		done = min(1, pass/minPasses, max(elapsed, pass/maxPasses))
		s.progress(warmShare + (1-warmShare)*done)
	}
	return all, nil
}

// warmUp exercises a size and plans its bursts.
func (s *sweep) warmUp(size int, limit time.Duration) (series, error) {
	t := series{size: size, group: 1}
	start := s.clock.now()
	for trips, count := 0, minSamples; ; {
		samples, err := s.burst(size, t.group, count)
		if err != nil {
			return t, err
		}
		trips += t.group * count
		shortest := slices.Min(samples)
		if shortest < s.clock.shortestSample() {
			t.group *= 2
			continue
		}
		t.fastest = shortest / time.Duration(t.group)
		t.burst = min(max(int(burstTime/max(shortest, 1)), minSamples), maxSamples)
		if trips >= warmTrips || s.clock.now()-start > limit {
			// With room for every sample, no garbage is made, and none collected, during the passes.
			t.samples = make([]time.Duration, 0, maxPasses*t.burst)
			return t, nil
		}
		count = max(minSamples, min(2*count, (warmTrips-trips)/t.group))
	}
}

// burst returns the times of count samples, each of group round trips. They are valid until the
// next burst.
//
// The first trip carries a fresh message, and every later trip sends on what the one before it
// brought back. A comparison at the end therefore checks them all, and none delays a timed trip.
func (s *sweep) burst(size, group, count int) ([]time.Duration, error) {
	const untimed = 2 // one brings the fresh message, and one settles the caches
	if err := s.link.announce(size, untimed+group*count); err != nil {
		return nil, err
	}
	fresh, message := s.pattern.Next(size), s.message[:size]
	for _, out := range [untimed][]byte{fresh, message} {
		if err := s.link.roundTrip(out, message); err != nil {
			return nil, err
		}
	}

	// One reading ends a sample and starts the next.
	stamps := s.stamps[:count+1]
	stamps[0] = s.clock.now()
	for i := range count {
		for range group {
			if err := s.link.roundTrip(message, message); err != nil {
				return nil, err
			}
		}
		stamps[i+1] = s.clock.now()
	}
	for i := range count {
		stamps[i] = stamps[i+1] - stamps[i]
	}
	return stamps[:count], payload.Check(message, fresh)
}

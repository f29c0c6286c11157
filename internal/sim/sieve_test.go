package sim

import (
	"testing"
	"time"
)

func TestSieve(t *testing.T) {
	const (
		us                 = time.Microsecond
		nothing, interrupt = 80 * time.Nanosecond, 20 * us
	)
	only := func(is bool, then, otherwise time.Duration) time.Duration {
		if is {
			return then
		}
		return otherwise
	}
	for _, test := range []struct {
		name          string
		ranks, rounds int
		gap           func(rank, round int) time.Duration
		want          time.Duration // on the last rank
	}{
		{"a cold start", 2, 10, func(_, i int) time.Duration { return only(i == 0, 2*interrupt, nothing) }, 0},
		{"a cold start on all", 100, 10, func(_, i int) time.Duration { return only(i == 0, 4*us, nothing) }, 0},
		{"interrupts", 2, 1000, func(_, i int) time.Duration { return only(i%40 == 7, interrupt, nothing) }, 0},
		{"cold caches", 1000, 20, func(r, i int) time.Duration { return only((r+i)%100 == 7, interrupt, us) }, 0},
		{"brief work", 2, 100, func(_, _ int) time.Duration { return us }, 100 * us},
		{"interrupted work", 2, 100, func(_, i int) time.Duration { return only(i == 90, interrupt, us) }, 100 * us},
		{"work now and then", 2, 100, func(_, i int) time.Duration { return only(i%10 == 0, 100*us, nothing) }, 1000 * us},
		{"work on one rank", 200, 50, func(r, _ int) time.Duration { return only(r == 199, 10*us, nothing) }, 500 * us},
		{"work once on all", 128, 1, func(_, _ int) time.Duration { return 10 * us }, 10 * us},
		{"long work once", 2, 100, func(_, i int) time.Duration { return only(i == 90, 300*us, nothing) }, 300 * us},
	} {
		var (
			job      records
			got      time.Duration
			sieves   = make([]sieve, test.ranks)
			shortest = only(test.ranks == 2, us/2, 2*us)
		)
		for round := range test.rounds {
			for rank := range sieves {
				sieves[rank].last = "Barrier"
				got += only(rank == test.ranks-1, sieves[rank].sift(test.gap(rank, round), "Barrier", &job, shortest), 0)
			}
		}
		if got != test.want {
			t.Errorf("%s: counted %v, want %v", test.name, got, test.want)
		}
	}
}

package engine

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
)

// hogged is a core on which some yields lose a time slice. The others take a fifth of the patience.
type hogged struct {
	*RealTime
	slow        func(yield int64) bool
	yields, now atomic.Int64
}

func (h *hogged) Spins() int         { return 0 }
func (h *hogged) Now() time.Duration { return time.Duration(h.now.Load()) }

func (h *hogged) Idle() {
	if h.slow(h.yields.Add(1)) {
		h.now.Add(int64(3 * patience))
	} else {
		h.now.Add(int64(patience / 5))
	}
}

// yieldsIn returns how often a rank yields in so many waits, each of which lasts until it has parked.
func yieldsIn(t *testing.T, waits int, slow func(yield int64) bool) int {
	core := &hogged{RealTime: NewRealTime(true, true), slow: slow}
	engines, _ := start(t, func(c *Config) {
		if c.Rank == 1 {
			c.Scheduler = core
		}
	})
	go func() {
		for range waits {
			for len(engines[1].Waits()) == 0 && t.Context().Err() == nil {
				runtime.Gosched()
			}
			engines[0].Issend(Envelope{Peer: 1}, layout.Data{})
			_, _ = engines[0].Recv(Envelope{Peer: 1}, layout.Data{})
		}
	}()
	for range waits {
		_, err := engines[1].Recv(Envelope{}, layout.Data{})
		if err = errors.Join(err, engines[1].Send(Envelope{}, layout.Data{})); err != nil {
			t.Fatal(err)
		}
	}
	return int(core.yields.Load())
}

func TestARankStopsYieldingToAProgramThatComputes(t *testing.T) {
	const waits = 100
	for _, period := range []int64{1, 3} { // ranks that share a core also yield to each other
		if n := yieldsIn(t, waits, func(yield int64) bool { return yield%period == 0 }); n > waits/4 {
			t.Errorf("with one yield in %d slow, %d waits made %d", period, waits, n)
		}
	}
}

func TestARankYieldsAgainSoonAfterASlowStart(t *testing.T) {
	const waits = 50
	if n := yieldsIn(t, waits, func(yield int64) bool { return yield <= 2 }); n < waits {
		t.Errorf("%d waits made %d yields", waits, n)
	}
}

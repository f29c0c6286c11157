package engine

import (
	"time"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/transport"
)

// A crowd is a rank's view of those with which it shares a core. Switching
// ranks costs more than several messages, so a waiter keeps the core for as long
// as none of them has work.
type crowd struct {
	*transport.Crowd
	lingered bool // in vain, during this wait
}

const (
	maxLinger    = 30 * time.Microsecond // in case the flags mislead
	maxLingerers = 64                    // in a larger crowd, reading the flags takes as long
)

// retire sets the rank's flag, and reports whether it was clear. If so, the rank
// must look for frames once more.
func (c *crowd) retire() bool {
	own := &c.Idle[c.Self]
	return own.Load() == 0 && own.Swap(1) == 0
}

// resume notes that the wait is over.
func (c *crowd) resume() {
	c.lingered = false
	kernel.StoreRelease(&c.Idle[c.Self], 0)
}

func (c *crowd) called() bool { return c.Idle[c.Self].Load() == 0 }

// mostlyWaiting reports whether over half of the crowd is idle.
func (c *crowd) mostlyWaiting() bool {
	idle := 0
	for i := range c.Idle {
		idle += int(c.Idle[i].Load())
	}
	return 2*idle > len(c.Idle)
}

// linger spins until some rank of the crowd has work.
func (c *crowd) linger(now func() time.Duration) {
	var deadline time.Duration
	for polls := 1; !c.lingered && len(c.Idle) <= maxLingerers; polls++ {
		for i := range c.Idle {
			if c.Idle[i].Load() == 0 {
				return
			}
		}
		if kernel.Pause(); polls == 64 {
			deadline = now() + maxLinger
		} else if polls%64 == 0 {
			c.lingered = now() > deadline
		}
	}
}

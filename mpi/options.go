package mpi

import (
	"cmp"
	"time"

	"github.com/parley-mpi/parley/internal/wireup"
)

// Options change how a job is checked. The zero Options leave that to the
// launcher's flags and to the PARLEY variables.
type Options struct {
	// Strict makes every standard send wait for its receive, so that a program
	// that depends on buffering deadlocks at any size. A deadlock ends the job
	// at once, and a rank that leaks fails with [ErrLeak].
	Strict bool

	// DeadlockTimeout is how long a deadlock must stand, after its report,
	// before it ends the job with [ErrDeadlock]: Go does not show whether a
	// blocked goroutine is waiting for a timer. The default is a minute, or no
	// time in strict mode. A negative time means never.
	DeadlockTimeout time.Duration

	// Shuffle, unless it is 0, seeds random delays of up to 2 ms in the arrival
	// of messages.
	Shuffle uint64

	// Simulation, if it names a machine, runs the job there. Shuffle then does nothing.
	Simulation Simulation
}

// with fills in what o leaves open.
func (o Options) with(s wireup.Settings) Options {
	if o.Simulation.Machine == "" {
		o.Simulation = Simulation(s.Simulation)
	}
	switch o.Strict = o.Strict || s.Strict; {
	case s.DeadlockTimeout < 0: // a debugger is at work
		o.DeadlockTimeout = s.DeadlockTimeout
	case !o.Strict:
		o.DeadlockTimeout = cmp.Or(o.DeadlockTimeout, s.DeadlockTimeout)
	}
	return o
}

// Strict reports whether the rank runs in strict mode; see [Options].
func (c *Comm) Strict() bool { return c != nil && c.member.strict }

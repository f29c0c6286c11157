package mpi

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/deadlock"
)

// SetLocator is for a binding to another language, whose programs do not show in Go's
// stacks. Reports of deadlocks and leaks then ask locate for the rank's present call, and
// for the place in the program that made it. It may be called on any goroutine, and
// returns "" for what it does not know.
func (c *Comm) SetLocator(locate func() (call, place string)) {
	if c != nil && locate != nil {
		c.member.locator.Store(&locate)
	}
}

// SetThreadProbe is for a binding too. No deadlock is reported while othersMayCall says
// that a thread which Go cannot see may yet make a call. It may be called on any goroutine.
func (c *Comm) SetThreadProbe(othersMayCall func() bool) {
	if c != nil && othersMayCall != nil {
		c.member.threadProbe.Store(&othersMayCall)
	}
}

func (m *member) othersMayCall() bool {
	probe := m.threadProbe.Load()
	return probe != nil && (*probe)() || m.sim != nil && m.sim.Simulation().Busy()
}

// site is [deadlock.Site] for a stack of the present, corrected by the rank's locator.
func (m *member) site(frames []deadlock.Frame) (call, line string) {
	call, line = deadlock.Site(frames)
	switch locate := m.locator.Load(); {
	case locate == nil || line == "":
		return call, line
	case call == "": // the line is the binding's, and means nothing to the user
		return "", ""
	default:
		name, place := (*locate)()
		return cmp.Or(name, call), cmp.Or(place, line)
	}
}

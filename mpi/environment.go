package mpi

import (
	"fmt"
	"os"
	"time"
)

// Wtime returns the seconds since the rank joined its job, on a clock that
// never steps back, or 0 if c is nil. Each rank has a clock of its own. In a
// [Simulation] all read the simulated one.
func (c *Comm) Wtime() float64 {
	if c == nil {
		return 0
	}
	if r := c.member.sim; r != nil {
		return r.Wtime()
	}
	return c.engine.Scheduler.Now().Seconds()
}

// Wtick returns the unit of [Comm.Wtime]'s clock, in seconds. Some systems
// advance it by many units at a time.
func (c *Comm) Wtick() float64 { return time.Nanosecond.Seconds() }

// ProcessorName returns the kernel's name for the rank's host, and asks no
// name server. A simulated host has the machine's name and a number.
func (c *Comm) ProcessorName() (string, error) {
	if s, simulated := c.Simulation(); simulated {
		return fmt.Sprintf("%s-%d", s.Machine, c.member.hostOf(int32(c.member.rank))), nil
	}
	name, err := os.Hostname()
	return name, c.failed("ProcessorName", err)
}

package mpi

import (
	"os"
	"time"
)

// Wtime returns the seconds since the rank joined its job, on a clock that
// never steps back, or 0 if c is nil. Each rank has a clock of its own.
func (c *Comm) Wtime() float64 {
	if c == nil {
		return 0
	}
	return c.engine.Scheduler.Now().Seconds()
}

// Wtick returns the unit of [Comm.Wtime]'s clock, in seconds. Some systems
// advance it by many units at a time.
func (c *Comm) Wtick() float64 { return time.Nanosecond.Seconds() }

// ProcessorName returns the kernel's name for the rank's host, and asks no
// name server.
func (c *Comm) ProcessorName() (string, error) {
	name, err := os.Hostname()
	return name, c.failed("ProcessorName", err)
}

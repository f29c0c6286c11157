package mpi

import (
	"fmt"
	"os"
	"slices"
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

// A Network describes what joins the hosts of a job.
type Network struct {
	Protocol  string // "TCP", or the name of the site's MPI; empty if the job is on one host
	Interface string // at which other hosts call this rank first, over TCP
	Encrypted bool
}

// Network describes the job's network. It is empty if c is nil.
func (c *Comm) Network() Network {
	if c == nil {
		return Network{}
	}
	return c.member.network
}

// Transport says what carries the job's messages: "goroutines", "shared memory"
// between processes, a network's protocol, or "shared memory and" that. In a
// simulation it is "simulated" and the machine's name. It is empty if c is nil.
func (c *Comm) Transport() string {
	if c == nil {
		return ""
	}
	switch m := c.member; {
	case m.sim != nil:
		return "simulated " + m.simulation.Machine
	case m.hosts == nil && m.goroutines:
		return "goroutines"
	case m.hosts == nil:
		return "shared memory"
	case int(slices.Max(m.hosts)) == m.size-1:
		return m.network.Protocol
	default:
		return "shared memory and " + m.network.Protocol
	}
}

// Package xmp simulates a CRAY X-MP clock by clock, and computes its results as well as its times.
//
// In each clock every processor tries to issue its next instruction (issue.go), and moves each of
// its vector instructions on by one element if that has arrived (stream.go). Loads and stores also
// need a bank (memory.go), which is all that processors share. So a conflict delays one element,
// and reservations and chains pass the delay on.
package xmp

import (
	"fmt"
	"math/rand/v2"

	"github.com/parley-mpi/parley/internal/conflict/cal"
)

// The limits of a Setup.
const (
	MaxProcessors = 256
	MaxBanks      = 1 << 13
)

// A Setup describes a run, in which each processor executes its own copy of one kernel again and
// again. One that has been measured goes on until all have, so that the load stays the same.
type Setup struct {
	Machine           Machine
	Program           *cal.Program
	Processors, Banks int
	Conflicts         bool

	// Delay holds back each vector access by this fraction of the time for which it keeps memory busy.
	Delay float64
	// Late, unless it is nil, is an instruction whose accesses are held back by one clock instead.
	Late *cal.Instruction

	Warmup, Executions int // how many are left out, and how many are then measured
	MaxClocks          int // of one execution

	// Seed chooses where each processor's code and data lie, and its start in the first Stagger clocks.
	Seed    [2]uint64
	Stagger int

	// Watch, unless it is nil, sees each request of a vector access.
	Watch func(Request)
}

// A Request is one attempt of a vector access to reach a bank.
type Request struct {
	Clock, Processor, Bank int
	Outcome                Outcome
	Instruction            *cal.Instruction
	Issued, Stride         int // of the access
}

// A Tally is what one processor did in its measured executions.
type Tally struct {
	Clocks, Fetches int
	Requests        [Outcomes]int // of vector accesses
	Accesses        []Access      // by instruction
	Banks           []int         // the words that each bank moved, scalars included
	Data            []uint64      // at the end
}

// An Access counts the work of one vector load or store in the code.
type Access struct {
	Count, Words int
	Waits        int // clocks lost to conflicts
}

// Check refuses a size of machine that is past the limits.
func (s Setup) Check() error {
	switch {
	case s.Processors < 1 || s.Processors > MaxProcessors:
		return fmt.Errorf("cannot simulate %d processors: want 1 to %d", s.Processors, MaxProcessors)
	case s.Banks < 1 || s.Banks > MaxBanks:
		return fmt.Errorf("cannot simulate %d banks: want 1 to %d", s.Banks, MaxBanks)
	}
	return nil
}

// Run returns a tally for each processor. A fault of the kernel is a [*cal.Error].
func Run(s Setup) ([]Tally, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	mem := newMemory(&s.Machine, s.Processors, s.Banks, s.Conflicts)
	random := rand.New(rand.NewPCG(s.Seed[0], s.Seed[1]))
	processors := make([]*processor, s.Processors)
	for i := range processors {
		processors[i] = newProcessor(&s, mem, i, random)
	}
	tallies := make([]Tally, s.Processors)
	for now, measuring := 0, s.Processors; measuring > 0; now++ {
		i := mem.first(now, len(processors))
		for range processors {
			p := processors[i]
			if now >= p.retry {
				if err := p.issue(now); err != nil {
					return nil, p.fault(err)
				}
				if p.measured != nil {
					tallies[i], p.measured = *p.measured, nil
					measuring--
				}
			}
			p.compute(now)
			p.access(now)
			if i++; i == len(processors) {
				i = 0
			}
		}
	}
	return tallies, nil
}

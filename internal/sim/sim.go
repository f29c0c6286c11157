// Package sim runs a job's ranks on a simulated machine. It is the transport, the
// scheduler and the [engine.Model] of each, and [machine.Fabric] gives its times.
//
// There is one clock, and one queue of events. An event may give a rank the turn,
// and the clock stands still until that rank waits, be it for a message or for the
// time that its computation takes. The goroutine that waits then carries out
// events, until one of them gives out the turn again. So ranks run one at a time, in
// an order that does not depend on Go's scheduler.
//
// A program can also block in ways that the simulation does not see, with the turn
// in hand; stall.go deals with that.
//
// One lock guards a Simulation and its ranks. An engine's lock may be held when it
// is taken, so engines are called without it.
package sim

import (
	"cmp"
	"container/list"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/transport"
)

// A Config says what to simulate.
type Config struct {
	Machine *machine.Machine

	// CPUSpeed, unless it is 0, divides the time of all computation. Measured time
	// is then not scaled to the machine's flop rate.
	CPUSpeed float64

	// Declared says that computation takes no time unless it is declared.
	Declared bool
}

// usualFlopRate stands in for that of a machine whose own is unknown.
const usualFlopRate = 10e9

// FlopRate returns the rate of declared computation, before CPUSpeed.
func (c *Config) FlopRate() float64 { return cmp.Or(c.Machine.FlopRate, usualFlopRate) }

// slowness returns the simulated seconds for each that is measured.
func (c *Config) slowness() float64 {
	switch {
	case c.Declared:
		return 0
	case c.CPUSpeed != 0:
		return 1 / c.CPUSpeed
	case c.Machine.FlopRate != 0:
		// A rate above that of plain loops is one of tuned kernels, and says nothing of other code.
		return max(coreFlopRate()/c.Machine.FlopRate, 1)
	}
	return 1
}

// A Simulation is one job on a simulated machine.
type Simulation struct {
	Config
	Hosts []int32 // of each rank
	Ranks []Rank

	slowness float64
	memory   transport.Direct

	mu          sync.Mutex
	fabric      *machine.Fabric
	now         float64
	finished    float64
	events      events
	scheduled   uint64  // events so far
	holders     []*Rank // of the turn; several only if the program has goroutines of its own
	dispatching bool
	restless    int       // polls in the queue that have been in vain for long
	detained    list.List // of func(); see [Rank.Detain]
	stopwatch   stopwatch
	gaps        records // of all ranks
	stalls
}

// New returns a simulation of so many ranks, which fill the machine's hosts in order.
func New(config Config, ranks int) (*Simulation, error) {
	hosts, err := config.Machine.Place(ranks)
	if err != nil {
		return nil, err
	}
	s := &Simulation{Config: config, Hosts: hosts, Ranks: make([]Rank, ranks), slowness: config.slowness(), memory: newMemory()}
	for i := range s.Ranks {
		s.Ranks[i] = Rank{sim: s, rank: i}
	}
	s.fabric, s.stopwatch, s.patience = config.Machine.NewFabric(s.Hosts), newStopwatch(), config.firstPatience()
	return s, nil
}

// Run calls f for each rank, on a goroutine of its own, and returns when all have ended.
func (s *Simulation) Run(f func(rank int)) {
	var ranks sync.WaitGroup
	s.mu.Lock()
	for i := range s.Ranks {
		ranks.Add(1)
		s.Ranks[i].start(func() { f(i) }, ranks.Done)
	}
	s.dispatch()
	s.mu.Unlock()
	ranks.Wait()
}

// Duration returns the time at which the last rank has called [Rank.Finish].
func (s *Simulation) Duration() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.finished
}

// Busy reports whether anything is yet to happen without a call from the program.
func (s *Simulation) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dispatching || len(s.events)+s.detained.Len() > 0
}

// stir sees to it that the queue is served, for a caller that may not do so itself.
func (s *Simulation) stir() {
	if len(s.holders) == 0 && !s.dispatching {
		s.watch()
	}
}

// dispatch carries out events for as long as no rank has the turn.
func (s *Simulation) dispatch() {
	if s.dispatching {
		return
	}
	s.dispatching = true
	for len(s.holders) == 0 {
		if first := s.detained.Front(); first != nil && len(s.events) == s.restless && len(s.laggards) == 0 {
			s.unlocked(s.detained.Remove(first).(func()))
		} else if len(s.events) > 0 && s.events[0].at <= s.horizon() {
			s.step()
		} else {
			break
		}
	}
	if s.dispatching = false; s.pending() {
		s.watch()
	}
}

// pending reports whether the queue waits for a rank, or for someone to serve it.
func (s *Simulation) pending() bool { return len(s.holders)+len(s.events)+s.detained.Len() > 0 }

func (s *Simulation) unlocked(f func()) {
	s.mu.Unlock()
	defer s.mu.Lock()
	f()
}

// hold gives r the turn.
func (s *Simulation) hold(r *Rank) {
	if s.moves.Add(1); !slices.Contains(s.holders, r) {
		s.holders = append(s.holders, r)
	}
}

// pass takes the turn from r, and goes on with the simulation.
func (s *Simulation) pass(r *Rank) {
	s.moves.Add(1)
	s.holders, s.laggards = without(s.holders, r), without(s.laggards, r)
	r.timed = false
	s.dispatch()
}

func without[T comparable](all []T, x T) []T {
	return slices.DeleteFunc(all, func(other T) bool { return other == x })
}

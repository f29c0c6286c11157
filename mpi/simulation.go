package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/sim"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/wireup"
)

// A Simulation puts a job on a simulated machine. The program runs as goroutines and
// gives its real answers, but [Comm.Wtime] reads the time that it would have taken
// there. A rate or speed of 0 leaves the machine as it is.
type Simulation struct {
	// Machine is the name of a built-in profile, such as "ipsc860" or "ethernet",
	// or the text or file name of a profile. If it is empty, nothing is simulated.
	Machine string

	FlopRate     float64 // replaces the profile's, in operations a second for each rank
	NetworkSpeed float64 // divides all time between hosts
	// CPUSpeed divides the time of computation: as [Comm.Compute] declares it, or as
	// it is measured here. Without it, measured time is scaled to the flop rate.
	CPUSpeed float64

	// Declared leaves out all computation that is not declared, so that every run
	// gives the same times, to the bit.
	Declared bool
}

// Simulation returns the job's simulation, or false if the job runs in real time.
// Its Machine is the profile's name, and its FlopRate the one that was given or assumed.
func (c *Comm) Simulation() (s Simulation, simulated bool) {
	if c == nil || c.member.sim == nil {
		return Simulation{}, false
	}
	return *c.member.simulation, true
}

// Compute calls f, and declares that it does so many floating-point operations. In a
// [Simulation] it takes their time at the machine's flop rate, however long f really
// runs. Otherwise it only calls f. A nil f does nothing.
func (c *Comm) Compute(flops float64, f func()) {
	if f == nil {
		f = func() {}
	}
	if c == nil || c.member.sim == nil {
		f()
		return
	}
	c.member.sim.Compute(flops, f)
}

// profile returns the machine with the simulation's changes.
func (s *Simulation) profile() (*machine.Machine, error) {
	for _, x := range []float64{s.FlopRate, s.NetworkSpeed, s.CPUSpeed} {
		if !(x >= 0) || math.IsInf(x, 0) {
			return nil, fmt.Errorf("%w: a simulation's rate and speeds must be finite and not negative, and one is %v", ErrArg, x)
		}
	}
	m, err := machine.Lookup(s.Machine)
	if text := []byte(s.Machine); err != nil {
		if saved, fileErr := os.ReadFile(s.Machine); fileErr == nil {
			text, err = saved, fmt.Errorf("%s is not a profile; parley machines makes one from measurements", s.Machine)
		}
		if machine.IsProfile(text) {
			m, err = machine.Parse(text)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrArg, err)
	}
	m.FlopRate = cmp.Or(s.FlopRate, m.FlopRate)
	return m.WithNetworkSpeed(cmp.Or(s.NetworkSpeed, 1)), nil
}

// seats returns those of a job of n ranks.
func (s Simulation) seats(n int) ([]seat, error) {
	profile, err := s.profile()
	if err != nil {
		return nil, err
	}
	job, err := sim.New(sim.Config{Machine: profile, CPUSpeed: s.CPUSpeed, Declared: s.Declared}, n)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrArg, err)
	}
	s.Machine, s.FlopRate = profile.Name, job.FlopRate()
	common := seat{size: n, goroutines: true, simulation: &s, atlas: new(coll.Atlas)}
	if slices.Max(job.Hosts) > 0 {
		common.hosts, common.network.Protocol = job.Hosts, "simulated"
	}
	seats := slices.Repeat([]seat{common}, n)
	for i := range seats {
		seats[i].rank, seats[i].sim, seats[i].endpoint = i, &job.Ranks[i], &job.Ranks[i]
	}
	return seats, nil
}

// errUnsimulable is for a program that the simulation cannot run as goroutines.
var errUnsimulable = errors.New("only a Go program that calls mpi.Main can be simulated: " +
	"record this one with parley run --trace FILE, and replay that with parley predict FILE --machine MACHINE")

// announce tells the user that times are simulated, and returns what tells the total.
func announce(s *seat) (conclude func()) {
	fmt.Fprintf(os.Stderr, "parley: all times are simulated, on %s\n", s.simulation.Machine)
	return func() {
		fmt.Fprintf(os.Stderr, "parley: the job took %.6g s of simulated time\n", s.sim.Simulation().Duration())
	}
}

// describeSimulation tells the trace what is simulated, if there are both.
func (s *seat) describeSimulation(recording *wireup.Recording) {
	if s.sim != nil && recording != nil {
		job := s.sim.Simulation()
		profile, _ := job.Machine.MarshalJSON() // without one, replay fits a machine
		recording.Simulate(trace.Simulation{Machine: s.simulation.Machine, Hosts: job.Hosts, Profile: profile})
	}
}

// each calls f for each of this process's ranks, on goroutines of their own but for
// perhaps the first, and waits for them.
func each(members []*member, f func(*member)) {
	if r := members[0].sim; r != nil {
		r.Simulation().Run(func(rank int) { f(members[rank]) })
		return
	}
	var others sync.WaitGroup
	defer others.Wait() // even if the first aborts
	for _, m := range members[1:] {
		others.Go(func() { f(m) })
	}
	f(members[0])
}

// spawn starts a goroutine that works for the rank.
func (m *member) spawn(f func()) {
	if m.sim != nil {
		m.sim.Go(f)
	} else {
		go f()
	}
}

// Package replay predicts how long a traced job would take on another machine.
//
// [New] compiles a trace, and fits the links of the machine that recorded it.
// [Recording.Place] puts its ranks on hosts, which decides the algorithms of its
// collectives, and [Job.Run] replays that on a [Target]. Each stage is immutable,
// so any number of runs can share it at once.
//
// Computation and the matching of messages stay as recorded. Waiting is worked
// out anew, from the [machine.Fabric].
package replay

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
)

// A Recording is a trace that is ready for replay.
type Recording struct {
	// Machine is fitted to the trace. Memory and Network say how far the trace
	// shows each of its links; the rest is assumed.
	Machine         *machine.Machine
	Memory, Network Evidence
	// Profiled says that Machine is not fitted, but is the one that was simulated.
	Profiled bool

	// Time is the recorded time. If the job did not finish, it ends where the last
	// rank stopped, or began a call that never returned.
	Time float64
	// Unfinished is the number of ranks that did not leave the job.
	Unfinished int

	*program
	trace    *trace.Trace
	home     *Job    // as it was placed
	copyTime float64 // for a byte that a collective copies or combines
}

// New prepares a linked trace, which must not change afterwards.
func New(t *trace.Trace) (*Recording, error) {
	if len(t.Ranks) == 0 {
		return nil, errors.New("it has no ranks")
	}
	r := &Recording{program: compile(t), trace: t}
	r.Time = r.span.Seconds()
	for i := range t.Ranks {
		if !t.Ranks[i].Finished {
			r.Unfinished++
		}
	}
	var err error
	if r.home, err = r.place(Recorded(t)); err != nil {
		return nil, err
	}
	if m := simulatedMachine(t); m != nil {
		r.Machine, r.Profiled = m, true
		r.Memory, r.Network = Evidence{!m.LacksMemory, !m.LacksMemory}, Evidence{!m.LacksNetwork, !m.LacksNetwork}
		return r, nil
	}
	return r, r.fit()
}

// simulatedMachine returns the trace's own profile, if it has one that its ranks fit.
// That tells of contention, which a fit would take for a slow link.
func simulatedMachine(t *trace.Trace) *machine.Machine {
	m, err := machine.Parse(t.Profile)
	if err != nil {
		return nil
	}
	if hosts, err := m.Place(len(t.Ranks)); err != nil || !slices.Equal(hosts, Recorded(t).Hosts) {
		return nil
	}
	return m
}

// A Job is a recording whose ranks have been placed on hosts.
type Job struct {
	*Recording
	placement Placement
	plans     []*plan // by meeting
	distinct  int
}

// Place puts the ranks on these hosts, which count from 0, with a core for each
// rank. With nil they stay as they were recorded.
func (r *Recording) Place(hosts []int32) (*Job, error) {
	if hosts == nil || !r.home.placement.Crowded && slices.Equal(hosts, r.home.placement.Hosts) {
		return r.home, nil
	}
	return r.place(Placement{Hosts: hosts})
}

func (r *Recording) place(p Placement) (j *Job, err error) {
	j = &Job{Recording: r, placement: p}
	j.plans, j.distinct, err = planAll(NewPlanner(r.trace, p), r.meetings)
	return j, err
}

// Unplanned returns how many collectives keep their recorded time, because some
// rank never came to them, or the ranks disagreed.
func (j *Job) Unplanned() (n int) {
	for _, x := range j.plans {
		if x == nil {
			n++
		}
	}
	return n
}

// A Result is the outcome of a run.
type Result struct {
	End machine.Instant // of the last rank, with the account of the critical path

	// Buffered counts the sends that were let go before their receives, beyond the
	// eager limit, because the program would have deadlocked.
	Buffered int
}

// Run replays the job.
func (j *Job) Run(t Target) (Result, error) {
	if j != j.home {
		t.shares = elsewhere // other messages cross the network now, and ranks have other cores
	}
	return j.run(t, nil)
}

// describe names the call that has an index in the program.
func (r *Recording) describe(call int32) string {
	rank, _ := slices.BinarySearch(r.firsts[1:], call+1)
	calls, i := r.trace.Ranks[rank].Calls, int(call-r.firsts[rank])-1
	if i < 0 || i == len(calls) {
		return fmt.Sprintf("the end of rank %d", rank)
	}
	return fmt.Sprintf("rank %d's %s at %v", rank, r.trace.Sites[calls[i].Site].Call, calls[i].Begin)
}

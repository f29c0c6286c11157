package coll

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
)

// A Runner carries out the collectives of one communicator. Its methods must be
// called one at a time, but what Start has started goes on by itself.
type Runner struct {
	Engine  *engine.Engine
	Group   *Group
	Remote  *Group     // nil unless this is an intercommunicator
	Hosts   *Placement // of Group; nil if that is on one host
	Context uint64     // used for nothing else

	// CoreOf gives the core of each job rank, if they crowd one host.
	CoreOf func(jobRank int) int
	Cores  *Placement // of Group, once the runner has found them

	// Word makes the error of a call that has failed.
	Word func(call string, err error) error

	sequence  atomic.Uint32 // the tag of the latest collective's messages
	history   [remembered]atomic.Uint64
	abandoned atomic.Bool // some call has been

	blocking  execution
	schedules [8]*Schedule // recent ones, since programs repeat themselves

	tasks  []*task      // that are used again once they have ended
	turn   int          // the last of them to get another schedule
	extras atomic.Int32 // other tasks, which have begun and not ended
	spares sync.Pool    // and those that have
}

const (
	lastTag    = math.MaxInt32
	remembered = 16 // calls whose stamps are kept
	keptTasks  = 16
)

// enter records a call, and returns its tag.
func (r *Runner) enter(mark stamp) int32 {
	if r.Engine.Noticed() {
		r.Tidy()
	}
	tag := (r.sequence.Load() + 1) & lastTag
	kernel.StoreRelease(&r.sequence, tag)
	if past := &r.history[tag%remembered]; past.Load() != uint64(mark) {
		past.Store(uint64(mark))
	}
	if r.abandoned.Load() { // tags come round again
		r.Engine.Admit(r.Context, int32((tag+lastTag/2)&lastTag))
	}
	return int32(tag)
}

func (r *Runner) jobRank(peer int) int32 {
	if local := r.Group.Size(); peer >= local {
		return r.Remote.JobRank(peer - local)
	}
	return r.Group.JobRank(peer)
}

// Refuse passes over a collective that this rank cannot take part in. Its
// messages are not taken for those of the next one, and the ranks that wait for
// this one are told the reason.
func (r *Runner) Refuse(call *Call, reason error) {
	r.abandon(r.enter(stampOf(call)), call.Neighbours, reason)
}

// Run does this rank's part in a collective.
func (r *Runner) Run(call *Call, o *Operands) error {
	slot := &r.schedules[(int(call.Kind)+3*call.Root+bits.Len(uint(call.Bytes)))&(len(r.schedules)-1)]
	if *slot == nil {
		*slot, r.blocking.runner = &Schedule{Hosts: r.Hosts}, r
	}
	if r.findCores(); !(*slot).serves(call, o) || (*slot).Cores != r.Cores {
		(*slot).Cores = r.Cores
		(*slot).Write(*call, o.offsets())
	}
	if r.Engine.Model != nil {
		t := &awaited{&r.blocking, *o}
		t.begin(*slot, &t.operands)
		return r.Engine.Await(t)
	}
	r.blocking.begin(*slot, o)
	for {
		round, err := r.blocking.next(o)
		if len(round) == 0 {
			return err
		}
		r.Engine.Exchange(round)
	}
}

// An awaited is a blocking collective that the engine advances.
type awaited struct {
	*execution
	operands Operands
}

func (t *awaited) Next() ([]engine.Transfer, error) { return t.next(&t.operands) }

// serves reports whether s is the schedule for another call on its communicator.
// Comparing the whole Call would stall on the narrow stores that have just made it.
func (s *Schedule) serves(c *Call, o *Operands) bool {
	return s.Kind == c.Kind && s.Bytes == c.Bytes && s.As == c.As && s.Root == c.Root && s.InPlace == c.InPlace &&
		s.Unit == c.Unit && s.Op == c.Op && s.Wide == c.Wide && s.Scattered == c.Scattered && s.Force == c.Force &&
		s.Nonblocking == c.Nonblocking && s.Exact == c.Exact && (o.Varying == nil || slices.Equal(s.Offsets, o.Offsets))
}

// A task is a collective that the engine advances. It is used again, with its
// schedule, once it has ended.
type task struct {
	execution
	own      Schedule
	operands Operands
	varying  Varying
	kept     bool // it is among the runner's tasks
	running  atomic.Uint32
}

func (t *task) busy() bool { return t.running.Load() != 0 }

// Start returns the task of a collective, which the caller must give to the
// engine. It keeps nothing of its arguments but the memory.
func (r *Runner) Start(call *Call, o *Operands) engine.Task {
	t := r.taskFor(call, o)
	if r.findCores(); !t.own.serves(call, o) || t.own.Cores != r.Cores {
		t.own.Cores = r.Cores
		t.own.Write(*call, o.offsets())
	}
	if t.operands = *o; o.Varying != nil {
		t.varying.Ins, t.varying.Outs = append(t.varying.Ins, o.Ins...), append(t.varying.Outs, o.Outs...)
		t.operands.Varying = &t.varying
	}
	t.begin(&t.own, &t.operands)
	if t.kept {
		kernel.StoreRelease(&t.running, 1)
	} else {
		r.extras.Add(1)
	}
	return t
}

// taskFor returns an idle task, if possible one that has the call's schedule.
func (r *Runner) taskFor(call *Call, o *Operands) *task {
	for _, t := range r.tasks {
		if !t.busy() && t.own.serves(call, o) {
			return t
		}
	}
	for i := 0; i < keptTasks && len(r.tasks) == keptTasks; i++ {
		if r.turn = (r.turn + 1) % keptTasks; !r.tasks[r.turn].busy() {
			return r.tasks[r.turn]
		}
	}
	if t, ok := r.spares.Get().(*task); ok {
		return t
	}
	t := &task{execution: execution{runner: r}, own: Schedule{Hosts: r.Hosts}, kept: len(r.tasks) < keptTasks}
	if t.kept {
		r.tasks = append(r.tasks, t)
	}
	return t
}

func (t *task) InForeground() bool { return t.operands.Foreground }

func (t *task) Next() ([]engine.Transfer, error) {
	round, err := t.next(&t.operands)
	if len(round) > 0 {
		return round, nil
	}
	t.operands = Operands{}
	t.varying.Reset()
	if t.kept { // from here on, another call may take the task
		kernel.StoreRelease(&t.running, 0)
	} else {
		t.runner.extras.Add(-1)
		t.runner.spares.Put(t)
	}
	return nil, err
}

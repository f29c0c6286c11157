package replay

import (
	"errors"
	"fmt"
	"math"

	"github.com/parley-mpi/parley/internal/machine"
)

// A run is one pass over a job. Threads go on until they wait, in any order,
// except that each waits for its turn in time before it uses a link that others
// can contend for.
type run struct {
	*Job
	scheduler
	fabric       *machine.Fabric
	target       Target
	pace         float64 // of computation, as a multiple of the recorded
	sharedMemory bool    // a host's messages contend with each other

	// Long messages go on beside their ranks, but take turns on each one's processor.
	processors []machine.Instant // when it is done with them

	main   frame
	frames []*frame   // by meeting, while it lasts
	spare  [][]*frame // by plan

	unfinished int // threads that have started, but for those that carry long messages
	result     Result

	// If observe is set, each call begins when it did in the trace, and is reported at its end.
	// The run stops soon after observe has returned false.
	observe func(call int32, t *thread) bool
	stopped bool
}

// A frame is the messages that a thread's ops refer to: those of the program, or of one meeting.
type frame struct {
	messages []message
	states   []*transfer // by message, while it is in use

	plan    *plan
	meeting int32
	absent  int // members that have not finished
}

// A thread is a strand on its way.
type thread struct {
	now    machine.Instant
	ops    []op
	frame  *frame
	number uint64  // rises in the order of spawning, and has the index in scheduler.threads at its low end
	next   *thread // in a list of those that wait, or are spare

	transfer *transfer // that it carries, if it is a long message's
	message  int32     // likewise
	seat     *seat     // that it has, if it is in a meeting
	inbox    []int32   // the messages that it has yet to take in
	streak   int       // the messages that it has sent without giving way

	cause // of the present call
}

// A cause is what a call has waited for.
type cause struct {
	bytes   int64 // the longest message that held it up
	arrival bool  // it was last held up by data on its way here
	sentFar int64 // one more than the longest that it has sent to another host
	spoke   bool  // it has sent something, or ended a send
	ended   bool  // it has ended some transfer
	far     bool  // one of which was between hosts
}

// maxStreak keeps a sender from running far ahead of the others, which takes memory.
const maxStreak = 256

var longMessage = []op{{kind: opOffer}, {kind: opMatch}, {kind: opLoad}, {kind: opCarry}, {kind: opAccept}}

func (j *Job) run(target Target, observe func(int32, *thread) bool) (Result, error) {
	r := &run{
		Job: j, target: target, observe: observe, pace: 1 / target.CPUSpeed,
		fabric: target.Machine.NewFabric(j.placement.Hosts), sharedMemory: target.Machine.Memory.Rate > 0,
		processors: make([]machine.Instant, len(j.roots)),
		main:       frame{messages: j.messages, states: make([]*transfer, len(j.messages))},
		frames:     make([]*frame, len(j.plans)), spare: make([][]*frame, j.distinct),
	}
	starting := r.pace
	if j.home.placement.Crowded {
		starting *= target.shares[stall] // the ranks took turns to start
	}
	for rank, root := range j.roots {
		r.processors[rank].At = math.Inf(-1)
		r.fork(root, &machine.Instant{At: j.trace.Ranks[rank].Start.Seconds() * starting})
	}
	for {
		for t := r.nextThread(); t != nil && !r.stopped; t = r.nextThread() {
			r.resume(t)
		}
		if r.unfinished == 0 || r.stopped {
			return r.result, nil
		}
		released := r.releaseSenders()
		if r.result.Buffered += released; released == 0 {
			return Result{}, r.deadlock()
		}
	}
}

func (r *run) fork(id int32, at *machine.Instant) {
	r.unfinished++
	r.spawn(r.ops[r.strands[id].first:r.strands[id].end], &r.main, at)
}

// resume runs a thread until it ends or has to wait. It then starts again with the same op.
func (r *run) resume(t *thread) {
	t.streak = 0
	for i, o := range t.ops {
		ok := true
		switch o.kind {
		case opBegin:
			t.now.At += r.computation(&r.calls[o.id])
			fallthrough
		case opAnchor:
			r.anchor(t, &r.calls[o.id])
		case opEnd:
			r.end(t, o.id)
		case opFork:
			r.fork(o.id, &t.now)
		case opCollective:
			r.attend(t, &r.seats[o.id])
		case opLaunch:
			r.launch(t.seat, t)
		case opLaunched:
			ok = r.launched(t, o.id)
		case opFinish:
			r.finish(o.id, t, t.bytes, t.far)
		case opJoin:
			ok = r.join(t, o.id)
		case opWork:
			t.now.At += float64(o.id) * r.copyTime * r.pace
		case opSend:
			ok = r.send(t, o.id)
		case opPost:
			r.post(t, o.id)
		case opProbe:
			ok = r.probe(t, o.id)
		case opSent:
			ok = r.sent(t, o.id)
		case opArrived:
			ok = r.arrived(t, o.id)
		case opReceived:
			ok = r.received(t, o.id)
		case opAccess:
			ok = r.access(t, &r.messages[o.id])
		default:
			ok = r.handshake(t, o.kind)
		}
		if !ok {
			t.ops = t.ops[i:]
			return
		}
	}
	switch {
	case t.transfer != nil:
	case t.frame.plan != nil:
		r.leave(t)
	default:
		r.unfinished--
		r.result.End.Await(&t.now)
	}
	r.retire(t)
}

// computation returns the time that leads to a call.
func (r *run) computation(c *call) float64 {
	return (c.gap - float64(c.queued)*(1-r.target.shares[stall])) * r.pace
}

func (r *run) anchor(t *thread, c *call) {
	if t.cause = (cause{}); r.observe != nil {
		t.now = machine.Instant{At: c.begin}
	}
}

// anchorProcessor keeps the model's error in one call from reaching the next through a rank's processor.
func (r *run) anchorProcessor(t *thread, rank int32) {
	if p := &r.processors[rank]; r.observe != nil && p.At > t.now.At {
		p.Set(&t.now)
	}
}

func (r *run) end(t *thread, id int32) {
	if r.observe != nil {
		r.stopped = !r.observe(id, t)
		return
	}
	if r.target.linksAlone && (t.ended || t.spoke) {
		return
	}
	c := &r.calls[id]
	if c.kept == 0 {
		return
	}
	kept := float64(c.kept) * r.target.shares[c.keeping]
	switch c.keeping {
	case shortLag:
		t.now.Network.Latency += kept
	case longLag:
		t.now.Network.Bandwidth += kept
	default:
		kept *= r.pace
	}
	t.now.At += kept
}

// attend starts a rank's part in a meeting, which goes on whatever the rank does meanwhile.
func (r *run) attend(t *thread, s *seat) {
	x := r.plans[s.meeting]
	if x == nil {
		r.launch(s, t)
		r.finish(s.done, t, 0, false)
		return
	}
	f := r.frames[s.meeting]
	if f == nil {
		if spare := r.spare[x.id]; len(spare) > 0 {
			f, r.spare[x.id] = spare[len(spare)-1], spare[:len(spare)-1]
		} else {
			f = &frame{messages: x.messages, states: make([]*transfer, len(x.messages)), plan: x}
		}
		r.frames[s.meeting], f.meeting, f.absent = f, s.meeting, len(x.members)
	}
	r.spawn(x.ops[x.members[s.member].first:x.members[s.member].end], f, &t.now).seat = s
}

func (r *run) leave(t *thread) {
	f := t.frame
	r.finish(t.seat.done, t, f.plan.longest, f.plan.spread)
	if f.absent--; f.absent == 0 {
		if r.frames[f.meeting] = nil; f.plan.shared {
			r.spare[f.plan.id] = append(r.spare[f.plan.id], f)
		}
	}
}

// deadlock names a rank's call that could not end.
func (r *run) deadlock() error {
	const reason = "its calls wait for each other in a circle, which no run can have done"
	for _, t := range r.threads {
		if t.frame != &r.main || t.transfer != nil {
			continue
		}
		for _, o := range t.ops {
			if o.kind == opEnd {
				return fmt.Errorf("%s; one is %s", reason, r.describe(o.id))
			}
		}
	}
	return errors.New(reason)
}

package replay

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
)

// A transfer is the state of a message. Functions here that return a bool report
// whether the thread can go on; if not, it will be resumed.
type transfer struct {
	message
	long   bool // it waits for its receive
	far    bool
	spoke  bool // the thread whose end it stands for has sent something
	listed bool // among the scheduler's senders
	next   *transfer

	arrived, sent cell
	heard, posted cell // only if it is long
}

// A cell is an instant that threads can wait for.
type cell struct {
	known   bool
	waiters *thread
	at      machine.Instant
}

// state returns the transfer of a message, and makes it on first use.
func (r *run) state(f *frame, id int32) *transfer {
	if x := f.states[id]; x != nil {
		return x
	}
	x := r.newTransfer()
	x.message, f.states[id] = f.messages[id], x
	x.far = r.placement.Hosts[x.from] != r.placement.Hosts[x.to]
	x.arrived.known, x.sent.known = false, false
	if x.long = x.synchronous || x.bytes > r.fabric.Eager(int(x.from), int(x.to)); x.long {
		x.heard.known, x.posted.known = false, false
	}
	return x
}

// drop notes that an op has finished with a transfer.
func (r *run) drop(f *frame, id int32, x *transfer) {
	if x.uses--; x.uses == 0 {
		f.states[id] = nil
		r.freeTransfer(x)
	}
}

func (r *run) send(t *thread, id int32) bool {
	x := r.state(t.frame, id)
	if t.spoke = true; x.far {
		t.sentFar = max(t.sentFar, x.bytes+1)
	}
	if x.long {
		r.anchorProcessor(t, x.from)
		carrier := r.spawn(longMessage, t.frame, &t.now)
		carrier.transfer, carrier.message = x, id
		return true
	}
	if t.streak++; (x.far || r.sharedMemory || t.streak >= maxStreak) && !r.turn(t) {
		return false
	}
	r.fabric.Carry(&t.now, &x.sent.at, &x.arrived.at, int(x.from), int(x.to), x.bytes)
	r.publish(&x.sent)
	r.publish(&x.arrived)
	r.drop(t.frame, id, x)
	return true
}

func (r *run) post(t *thread, id int32) {
	x := r.state(t.frame, id)
	if x.long {
		r.anchorProcessor(t, x.to)
		r.set(&x.posted, &t.now)
	}
	r.drop(t.frame, id, x)
}

// handshake does a step of a long message, which needs neither rank to be in a call.
func (r *run) handshake(t *thread, step opKind) bool {
	x := t.transfer
	from, to := int(x.from), int(x.to)
	if step == opMatch && !x.posted.await(t) || step > opMatch && !r.turn(t) {
		return false
	}
	switch sender, receiver := &r.processors[from], &r.processors[to]; step {
	case opOffer:
		r.fabric.Signal(&t.now, from, to)
		r.set(&x.heard, &t.now)
	case opMatch:
		t.now.Await(&x.posted.at)
		r.fabric.Signal(&t.now, to, from)
	case opLoad:
		t.now.Await(sender)
		sender.Set(&t.now)
		r.fabric.Load(sender, from, to, x.bytes)
	case opCarry:
		var sent machine.Instant
		if r.fabric.Carry(new(t.now), &sent, &t.now, from, to, x.bytes); !x.sent.known {
			r.set(&x.sent, &sent)
		}
	case opAccept:
		r.fabric.Accept(receiver, &t.now, from, to, x.bytes)
		r.set(&x.arrived, receiver)
		r.drop(t.frame, t.message, x)
	}
	return true
}

// reach waits for a cell of x, and moves the thread on to it.
func (r *run) reach(t *thread, id int32, x *transfer, c *cell) bool {
	if !c.await(t) {
		return false
	}
	if t.note(x, c) {
		t.now.Set(&c.at)
	}
	r.drop(t.frame, id, x)
	return true
}

// note adds a cell of x to the cause of t's call, and reports whether it holds t up.
func (t *thread) note(x *transfer, c *cell) bool {
	t.ended, t.far = true, t.far || x.far
	if c.at.At <= t.now.At {
		return false
	}
	t.bytes, t.arrival = max(t.bytes, x.bytes), c != &x.sent
	return true
}

func (r *run) probe(t *thread, id int32) bool {
	x := r.state(t.frame, id)
	if x.long {
		return r.reach(t, id, x, &x.heard)
	}
	return r.reach(t, id, x, &x.arrived)
}

func (r *run) sent(t *thread, id int32) bool {
	x := r.state(t.frame, id)
	if t.spoke = true; !x.sent.known && x.long && !x.synchronous && !x.listed {
		r.senders, x.listed = append(r.senders, x), true
	}
	return r.reach(t, id, x, &x.sent)
}

func (r *run) arrived(t *thread, id int32) bool {
	if !r.state(t.frame, id).arrived.await(t) {
		return false
	}
	t.inbox = append(t.inbox, id)
	return true
}

// received takes messages in as they came, whatever the order of their requests.
func (r *run) received(t *thread, id int32) bool {
	if !r.arrived(t, id) {
		return false
	}
	states := t.frame.states
	if len(t.inbox) > 1 {
		slices.SortFunc(t.inbox, func(a, b int32) int {
			return cmp.Or(cmp.Compare(states[a].arrived.at.At, states[b].arrived.at.At), cmp.Compare(a, b))
		})
	}
	for _, id := range t.inbox {
		x := states[id]
		if t.note(x, &x.arrived); x.long {
			t.now.Await(&x.arrived.at)
		} else {
			r.fabric.Accept(&t.now, &x.arrived.at, int(x.from), int(x.to), x.bytes)
		}
		r.drop(t.frame, id, x)
	}
	t.inbox = t.inbox[:0]
	return true
}

// releaseSenders ends the standard sends that wait for their receives, and
// returns their number. It is the way out of a deadlock in a program that counts
// on a higher eager limit than this machine's.
func (r *run) releaseSenders() (released int) {
	for _, x := range r.senders {
		if x.listed = false; x.sent.waiters != nil && x.heard.known && !x.synchronous {
			r.set(&x.sent, &x.heard.at)
			released++
		}
	}
	r.senders = r.senders[:0]
	return released
}

// access carries one way of a batch of one-sided accesses. Within a host they are
// the origin's own loads and stores, whose time its calls keep.
func (r *run) access(t *thread, m *message) bool {
	from, to := int(m.from), int(m.to)
	if r.placement.Hosts[from] == r.placement.Hosts[to] {
		return true
	}
	if !r.turn(t) {
		return false
	}
	var sent, arrived machine.Instant
	r.fabric.Carry(new(t.now), &sent, &arrived, from, to, m.bytes)
	r.fabric.Accept(&t.now, &arrived, from, to, m.bytes)
	t.bytes, t.far = max(t.bytes, m.bytes), true
	return true
}

// finish marks the end of a thread, whose longest message had so many bytes.
func (r *run) finish(id int32, t *thread, bytes int64, far bool) {
	x := r.state(&r.main, id)
	x.bytes, x.far, x.spoke = bytes, far, t.spoke
	r.set(&x.arrived, &t.now)
	r.drop(&r.main, id, x)
}

func (r *run) launch(s *seat, t *thread) {
	if s.launched != trace.None {
		r.finish(s.launched, t, t.sentFar, false)
	}
}

func (r *run) launched(t *thread, id int32) bool {
	x := r.state(&r.main, id)
	if !x.arrived.await(t) {
		return false
	}
	t.now, t.spoke, t.sentFar = x.arrived.at, t.spoke || x.spoke, max(t.sentFar, x.bytes)
	r.drop(&r.main, id, x)
	return true
}

func (r *run) join(t *thread, id int32) bool {
	x := r.state(&r.main, id)
	t.spoke = t.spoke || x.arrived.known && x.spoke
	return r.reach(t, id, x, &x.arrived)
}

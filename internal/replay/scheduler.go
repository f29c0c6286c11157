package replay

import "github.com/parley-mpi/parley/internal/machine"

// A scheduler holds a run's threads, and the memory that they use again.
type scheduler struct {
	ready   []*thread
	timed   []appointment // a heap of those that wait for their turn
	threads []*thread     // all that have been made
	senders []*transfer   // long messages whose senders may be waiting

	spawned        uint64
	spareThreads   *thread
	spareTransfers *transfer
}

type appointment struct {
	at     float64
	thread *thread
}

// before serves the older thread first in a tie, so that a rank's long messages
// leave in the order of its sends.
func (a *appointment) before(b *appointment) bool {
	return a.at < b.at || a.at == b.at && a.thread.number < b.thread.number
}

// spawn makes a thread, which is ready to run.
func (s *scheduler) spawn(ops []op, f *frame, at *machine.Instant) *thread {
	t := s.spareThreads
	if t == nil {
		t = new(thread)
		s.threads = append(s.threads, t)
	}
	s.spawned++
	t.number = s.spawned
	s.spareThreads, s.ready = t.next, append(s.ready, t)
	t.now, t.ops, t.frame, t.transfer, t.cause = *at, ops, f, nil, cause{}
	return t
}

func (s *scheduler) retire(t *thread) { t.ops, t.next, s.spareThreads = nil, s.spareThreads, t }

func (s *scheduler) newTransfer() *transfer {
	x := s.spareTransfers
	if x == nil {
		return new(transfer)
	}
	s.spareTransfers = x.next
	x.arrived.known, x.sent.known, x.heard.known, x.posted.known = false, false, false, false
	return x
}

func (s *scheduler) freeTransfer(x *transfer) { x.next, s.spareTransfers = s.spareTransfers, x }

// await reports whether c is known. If not, t is resumed when it is.
func (c *cell) await(t *thread) bool {
	if !c.known {
		t.next, c.waiters = c.waiters, t
	}
	return c.known
}

func (s *scheduler) set(c *cell, at *machine.Instant) {
	c.known, c.at = true, *at
	for ; c.waiters != nil; c.waiters = c.waiters.next {
		s.ready = append(s.ready, c.waiters)
	}
}

// turn reports whether nothing can still happen before t's present. If something
// can, t is resumed once it has.
func (s *scheduler) turn(t *thread) bool {
	own := appointment{t.now.At, t}
	if len(s.ready) == 0 && (len(s.timed) == 0 || !s.timed[0].before(&own)) {
		return true
	}
	s.timed = append(s.timed, appointment{})
	i := len(s.timed) - 1
	for ; i > 0 && own.before(&s.timed[(i-1)/2]); i = (i - 1) / 2 {
		s.timed[i] = s.timed[(i-1)/2]
	}
	s.timed[i] = own
	return false
}

// nextThread returns a thread that can run, or nil. The heap is written out,
// since container/heap would take most of a run's time.
func (s *scheduler) nextThread() (t *thread) {
	if n := len(s.ready) - 1; n >= 0 {
		t, s.ready = s.ready[n], s.ready[:n]
		return t
	}
	n := len(s.timed) - 1
	if n < 0 {
		return nil
	}
	t = s.timed[0].thread
	heap, last, i := s.timed, s.timed[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&last) {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], s.timed = last, heap[:n]
	return t
}

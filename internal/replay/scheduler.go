package replay

import (
	"math"
	"math/bits"

	"github.com/parley-mpi/parley/internal/machine"
)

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

// An appointment is a thread's time and its number, which compare as one integer. So the
// older thread is first in a tie, and a rank's long messages leave in the order of its sends.
type appointment struct{ at, number uint64 }

// indexBits are those of a thread's number that hold its index. Memory ends before they do.
const indexBits = 28

func (t *thread) appointment() appointment {
	at := math.Float64bits(t.now.At)
	return appointment{at ^ (uint64(int64(at)>>63) | 1<<63), t.number}
}

// before returns 1 or 0, since a branch on it could not be predicted.
func (a appointment) before(b appointment) int {
	_, borrow := bits.Sub64(a.number, b.number, 0)
	_, borrow = bits.Sub64(a.at, b.at, borrow)
	return int(borrow)
}

// spawn makes a thread, which is ready to run.
func (s *scheduler) spawn(ops []op, f *frame, at *machine.Instant) *thread {
	t := s.spareThreads
	if t == nil {
		t = &thread{number: uint64(len(s.threads))}
		s.threads = append(s.threads, t)
	}
	s.spawned++
	t.number = s.spawned<<indexBits | t.number%(1<<indexBits)
	s.spareThreads, s.ready = t.next, append(s.ready, t)
	t.now.Set(at)
	t.ops, t.frame, t.transfer, t.cause = ops, f, nil, cause{}
	return t
}

func (s *scheduler) retire(t *thread) { t.ops, t.next, s.spareThreads = nil, s.spareThreads, t }

func (s *scheduler) newTransfer() *transfer {
	x := s.spareTransfers
	if x == nil {
		return new(transfer)
	}
	s.spareTransfers = x.next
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
	c.at.Set(at)
	s.publish(c)
}

// publish makes a cell known, whose instant has been set.
func (s *scheduler) publish(c *cell) {
	for c.known = true; c.waiters != nil; c.waiters = c.waiters.next {
		s.ready = append(s.ready, c.waiters)
	}
}

// turn reports whether nothing can still happen before t's present. If something
// can, t is resumed once it has.
func (s *scheduler) turn(t *thread) bool {
	own := t.appointment()
	if len(s.ready) == 0 && (len(s.timed) == 0 || s.timed[0].before(own) == 0) {
		return true
	}
	s.timed = append(s.timed, own)
	raise(s.timed, len(s.timed)-1, own)
	return false
}

// raise puts an appointment into a hole in a heap, or as far above it as it belongs.
func raise(heap []appointment, hole int, a appointment) {
	for ; hole > 0 && a.before(heap[(hole-1)/2]) != 0; hole = (hole - 1) / 2 {
		heap[hole] = heap[(hole-1)/2]
	}
	heap[hole] = a
}

// nextThread returns a thread that can run, or nil. The heap is written out,
// since container/heap would take most of a run's time.
func (s *scheduler) nextThread() (t *thread) {
	if n := len(s.ready) - 1; n >= 0 {
		t, s.ready = s.ready[n], s.ready[:n]
		return t
	}
	heap, n, hole := s.timed, len(s.timed)-1, 0
	if n < 0 {
		return nil
	}
	t = s.threads[heap[0].number%(1<<indexBits)]
	for child := 1; child < n; child = 2*hole + 1 {
		child += heap[child+1].before(heap[child])
		heap[hole], hole = heap[child], child
	}
	raise(heap, hole, heap[n])
	s.timed = heap[:n]
	return t
}

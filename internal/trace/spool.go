package trace

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/parley-mpi/parley/internal/race"
)

// MaxReserve is the most that one call of [Spool.Reserve] may ask for.
const MaxReserve = 1024

// MinSpool is the least memory that a spool works in.
const MinSpool = 4096

// A ring is the memory between a [Spool] and its [Tap]. Zeros are an empty one.
//
// A position counts every lap as the ring's full length, although the writer
// ends a lap early where a reservation does not fit, and never fills the last byte.
// It cannot end another until the tap has left that one.
type ring struct {
	*positions
	data []byte
}

type positions struct {
	written int64 // of the next byte to be committed
	lapEnd  int64 // after the last byte of the lap before
	_       [6]int64
	taken   int64 // of the next byte to be taken
	_       [7]int64
}

// newRing lays a ring over memory, which is aligned for words and stays valid as
// long as the ring is used.
func newRing(memory []byte) ring {
	_ = memory[MinSpool-1]
	return ring{(*positions)(unsafe.Pointer(&memory[0])), memory[unsafe.Sizeof(positions{}):]}
}

// A Spool takes one rank's stream, from one goroutine at a time. What has been
// committed reaches the file even if the rank is killed.
type Spool struct {
	Clock // of the times in the stream

	ring
	at, limit int   // in data: the next byte, and where Reserve must look up
	lap       int64 // the position of data[0]
	summon    func(wait bool) bool
}

// NewSpool returns a spool in memory, which is zeros. It calls summon to have its
// tap emptied: in good time, and with wait when it is full. Then summon should
// take a moment. If it returns false the collector is gone, and the spool drops
// the rest of the stream.
func NewSpool(memory []byte, clock Clock, summon func(wait bool) bool) *Spool {
	return &Spool{Clock: clock, ring: newRing(memory), summon: summon}
}

// Reserve returns the memory for the stream's next n bytes, where n is at most
// [MaxReserve]. It may be longer, but only those may be written. It waits while
// the spool is full.
func (s *Spool) Reserve(n int) []byte {
	if s.at+n > s.limit {
		s.advance()
	}
	return s.data[s.at:]
}

// Commit adds to the stream the first n of the bytes that were last reserved.
func (s *Spool) Commit(n int) {
	s.at += n
	if runtime.GOARCH == "amd64" && !race.Enabled {
		s.written = s.lap + int64(s.at) // stores keep their order, and an atomic one would stall
	} else {
		atomic.StoreInt64(&s.written, s.lap+int64(s.at))
	}
}

// Write commits p, of any length. It never fails.
func (s *Spool) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), MaxReserve)
		s.Commit(copy(s.Reserve(n), rest[:n]))
		rest = rest[n:]
	}
	return len(p), nil
}

// advance makes room for the longest reservation, and up to a quarter of the ring.
func (s *Spool) advance() {
	size := int64(len(s.data))
	lap, at := s.lap, int64(s.at)
	if at+MaxReserve >= size {
		lap, at = lap+size, 0
	}
	room := func() int64 { return atomic.LoadInt64(&s.taken) + size - (lap + at) }
	for hurried := room() < size/2; hurried; hurried = room() < MaxReserve {
		if !s.summon(room() < MaxReserve) {
			s.ring, s.lap, s.at, s.limit = newRing(make([]byte, MinSpool)), 0, 0, MaxReserve
			s.summon = func(bool) bool { s.taken = s.written; return true }
			return
		}
	}
	if lap != s.lap {
		atomic.StoreInt64(&s.lapEnd, s.lap+int64(s.at))
	}
	s.lap, s.at = lap, int(at)
	s.limit = int(min(size-1, at+min(room(), max(size/4, MaxReserve))))
}

// A Tap is the collector's end of a [Spool]. It trusts nothing in their memory,
// over which a faulty program may have written.
type Tap struct {
	ring
	at int64 // the true value of taken
}

// NewTap returns the tap of the spool in memory.
func NewTap(memory []byte) Tap { return Tap{ring: newRing(memory)} }

// Drain passes what has been committed to take, in up to two pieces, which are
// valid only during the call.
func (t *Tap) Drain(take func(piece []byte)) {
	size, written := int64(len(t.data)), atomic.LoadInt64(&t.written)
	if written <= t.at {
		return
	}
	lap := t.at - t.at%size
	emit := func(end int64) {
		if t.at < end && end <= lap+size {
			take(t.data[t.at-lap : end-lap])
		}
	}
	if written >= lap+size {
		emit(atomic.LoadInt64(&t.lapEnd))
		lap += size
		t.at = lap
	}
	emit(written)
	t.at = min(written, lap+size)
	atomic.StoreInt64(&t.taken, t.at)
}

package record

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/trace"
)

// shapes remembers some of those that have been defined. A new one takes the place
// of another, so ever-changing counts take no more memory.
type shapes struct {
	plain, listed [32]atomic.Pointer[shape]
	seed          maphash.Seed
}

type shape struct {
	key     uint64
	encoded string
	number  int32
}

// PlainShape returns the number of a shape without lists, for which key stands.
func (t *Thread) PlainShape(key uint64, describe func() trace.Shape) int32 {
	known := &t.recorder.shapes.plain[key*golden>>59]
	s := known.Load()
	if s == nil || s.key != key {
		s = &shape{key: key, number: t.Shape(new(describe()))}
		known.Store(s)
	}
	return s.number
}

// Shape returns the number of a shape, and does not keep it.
func (t *Thread) Shape(of *trace.Shape) int32 {
	r := t.recorder
	t.scratch = trace.AppendShape(t.scratch[:0], of)
	known := &r.shapes.listed[maphash.Bytes(r.shapes.seed, t.scratch)>>59]
	s := known.Load()
	if s == nil || s.encoded != string(t.scratch) {
		s = &shape{encoded: string(t.scratch)}
		r.write(func(e *trace.Encoder) { s.number = e.Shape(t.scratch) })
		known.Store(s)
	}
	return s.number
}

// Imply says that the caller's next collective is a barrier, which stands for one of
// this shape that shared memory has made needless. R may be nil.
func (r *Recorder) Imply(s *trace.Shape) {
	if t := r.Thread(); t != nil {
		t.implied = s
	}
}

// Implied returns that shape once, and otherwise nil.
func (t *Thread) Implied() (s *trace.Shape) {
	if s = t.implied; s != nil {
		t.implied = nil
	}
	return s
}

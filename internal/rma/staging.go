package rma

import (
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/transport"
)

// A staging is memory between an origin's and a target's. It lets many short
// runs share one system call, or one turn at the mutex.
type staging struct {
	operand, target [piece]byte
	stretch         [2 * piece]byte // of the target's memory, gaps included
	spans           [MaxRuns]transport.Span
}

func (w *Window) staging() *staging {
	if s, ok := w.scratch.Get().(*staging); ok {
		return s
	}
	return new(staging)
}

// operandOf returns at least the first n bytes of a's operand side by side, if it has one.
func (s *staging) operandOf(a *Access, n int) []byte {
	if a.Operand.Contiguous() || a.Operand.Len() == 0 {
		return a.Operand.Bytes()
	}
	a.Operand.Pack(s.operand[:n])
	return s.operand[:n]
}

// A copier takes about as long to find one more span as to read so many bytes.
const spanBytes = 1 << 10

// batch returns as many of the first runs as a staging holds.
func batch(runs []Run) []Run {
	runs, n := runs[:min(len(runs), MaxRuns)], 0
	for i, run := range runs {
		if n += run.Len; n > piece {
			return runs[:i]
		}
	}
	return runs
}

// staged does an access on a batch of runs, and returns their length.
func (t *Target) staged(r *Region, a *Access, runs []Run) (n int, err error) {
	s := t.window.staging()
	defer t.window.scratch.Put(s)
	for _, run := range runs {
		n += run.Len
	}
	operand, target := s.operandOf(a, n), s.target[:n]
	switch {
	case r.Mapped != nil && len(runs) == 1:
		return n, t.update(a, r.Mapped[runs[0].Offset-r.Start:][:n], operand)
	case a.Verb == Put:
		return n, t.copied(s.store(t.peer, r, runs, operand[:n]))
	case a.Verb != Get:
		if err := t.window.lock(&t.control.atomics); err != nil {
			return 0, err
		}
		defer t.window.unlock(&t.control.atomics)
	}
	if err = s.load(t.peer, r, runs, target); err == nil && a.apply(target, operand) {
		err = s.store(t.peer, r, runs, target)
	}
	return n, t.copied(err)
}

// load fills packed from the runs. If they lie close, a copier reads their gaps too.
func (s *staging) load(peer int, r *Region, runs []Run, packed []byte) error {
	memory, start := r.Mapped, r.Start
	if memory == nil {
		low, high := runs[0].Offset, runs[0].Offset
		for _, run := range runs {
			low, high = min(low, run.Offset), max(high, run.Offset+run.Len)
		}
		if high-low > min(len(s.stretch), (len(runs)-1)*spanBytes) {
			return r.copier.ReadSpans(peer, packed, s.spansOf(r, runs))
		}
		memory, start = s.stretch[:high-low], low
		if err := r.copier.Read(peer, memory, r.Address+transport.Address(low-r.Start)); err != nil {
			return err
		}
	}
	for _, run := range runs {
		kernel.Copy(packed[:run.Len], memory[run.Offset-start:][:run.Len])
		packed = packed[run.Len:]
	}
	return nil
}

// store is the reverse of load, but never touches a gap.
func (s *staging) store(peer int, r *Region, runs []Run, packed []byte) error {
	if r.Mapped == nil {
		return r.copier.WriteSpans(peer, s.spansOf(r, runs), packed)
	}
	for _, run := range runs {
		kernel.Copy(r.Mapped[run.Offset-r.Start:][:run.Len], packed[:run.Len])
		packed = packed[run.Len:]
	}
	return nil
}

func (s *staging) spansOf(r *Region, runs []Run) []transport.Span {
	for i, run := range runs {
		s.spans[i] = transport.Span{Address: uintptr(r.Address) + uintptr(run.Offset-r.Start), Len: run.Len}
	}
	return s.spans[:len(runs)]
}

package rma

import (
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// span returns the bytes from the start of a strip to its end.
func span(s layout.Strip) int { return (s.Count-1)*s.Stride + s.Width }

// Sweeps reports whether [Target.Sweep] is the quicker way to do a on the runs of a strip:
// they are many and short, and no copier has to take them one by one.
func (t *Target) Sweeps(r *Region, a *Access, s layout.Strip) bool {
	const fewRuns = 8
	return s.Count > fewRuns && s.Width < shortRun && s.Stride > s.Width &&
		(r.Mapped != nil || !t.reaches(r, a) || a.Verb == Get && s.Stride <= spanBytes)
}

// Sweep is [Target.Do] for a strip, whose runs travel as one and are moved by one kernel.
func (t *Target) Sweep(r *Region, a *Access, s layout.Strip) (err error) {
	stage := t.window.staging()
	defer t.window.scratch.Put(stage)
	direct := t.reaches(r, a)
	for err = t.awaitDrain(); err == nil && s.Count > 0; {
		part := s
		part.Count = min(s.Count, piece/s.Width)
		switch {
		case r.Mapped != nil && direct:
			err = t.updateStrip(stage, r, a, part)
		case direct && a.Verb == Get && s.Stride <= spanBytes:
			part.Count = min(part.Count, len(stage.stretch)/s.Stride)
			if direct = t.copied(t.readStrip(stage, r, a, part)) == nil; !direct {
				continue
			}
		default:
			err = t.sendStrip(a, part)
		}
		a.skip(part.Count * s.Width)
		s.At, s.Count = s.At+part.Count*s.Stride, s.Count-part.Count
	}
	return err
}

// updateStrip does the start of a on a strip of mapped memory that fits a piece.
func (t *Target) updateStrip(stage *staging, r *Region, a *Access, s layout.Strip) error {
	memory, packed := r.Mapped[s.At-r.Start:], stage.target[:s.Count*s.Width]
	operand := stage.operandOf(a, len(packed))
	if a.Verb == Put {
		kernel.CopyStrided(memory, s.Stride, operand, s.Width, s.Width, s.Count)
		return nil
	}
	if err := t.window.lock(&t.control.atomics); err != nil {
		return err
	}
	defer t.window.unlock(&t.control.atomics)
	kernel.CopyStrided(packed, s.Width, memory, s.Stride, s.Width, s.Count)
	if a.apply(packed, operand) {
		kernel.CopyStrided(memory, s.Stride, packed, s.Width, s.Width, s.Count)
	}
	return nil
}

// readStrip reads the gaps too.
func (t *Target) readStrip(stage *staging, r *Region, a *Access, s layout.Strip) error {
	stretch, packed := stage.stretch[:span(s)], stage.target[:s.Count*s.Width]
	err := r.copier.Read(t.peer, stretch, r.Address+transport.Address(s.At-r.Start))
	if err == nil {
		kernel.CopyStrided(packed, s.Width, stretch, s.Stride, s.Width, s.Count)
		a.Result.Unpack(packed)
	}
	return err
}

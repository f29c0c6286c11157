package rma

import (
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// Sweeps reports whether [Target.Sweep] is the quicker way to do a on the runs of a strip:
// they are many and short, and it need not write them through a copier.
func (t *Target) Sweeps(r *Region, a *Access, s layout.Strip) bool {
	const fewRuns = 8
	return s.Count > fewRuns && s.Width < shortRun && s.Stride > s.Width && t.reaches(r, a) &&
		(r.Mapped != nil && a.Verb == Accumulate || r.Mapped == nil && a.Verb == Get && s.Stride <= spanBytes)
}

// Sweep is [Target.Do] for a strip, whose runs it moves with one kernel. It returns what is left
// of the strip, which is nothing unless the copier has failed.
func (t *Target) Sweep(r *Region, a *Access, s layout.Strip) (rest layout.Strip, err error) {
	stage := t.window.staging()
	defer t.window.scratch.Put(stage)
	for err = t.awaitDrain(); err == nil && s.Count > 0; {
		part := s
		if part.Count = min(s.Count, piece/s.Width); r.Mapped != nil {
			err = t.updateStrip(stage, r, a, part)
		} else if part.Count = min(part.Count, len(stage.stretch)/s.Stride); t.copied(t.readStrip(stage, r, a, part)) != nil {
			break
		}
		a.skip(part.Count * s.Width)
		s.At, s.Count = s.At+part.Count*s.Stride, s.Count-part.Count
	}
	return s, err
}

func (t *Target) updateStrip(stage *staging, r *Region, a *Access, s layout.Strip) error {
	memory, packed := r.Mapped[s.At-r.Start:], stage.target[:s.Count*s.Width]
	operand := stage.operandOf(a, len(packed))
	if err := t.window.lock(&t.control.atomics); err != nil {
		return err
	}
	defer t.window.unlock(&t.control.atomics)
	if kernel.CopyStrided(packed, s.Width, memory, s.Stride, s.Width, s.Count); a.apply(packed, operand) {
		kernel.CopyStrided(memory, s.Stride, packed, s.Width, s.Width, s.Count)
	}
	return nil
}

// readStrip reads the gaps too.
func (t *Target) readStrip(stage *staging, r *Region, a *Access, s layout.Strip) error {
	stretch, packed := stage.stretch[:(s.Count-1)*s.Stride+s.Width], stage.target[:s.Count*s.Width]
	err := r.copier.Read(t.peer, stretch, r.Address+transport.Address(s.At-r.Start))
	if err == nil {
		kernel.CopyStrided(packed, s.Width, stretch, s.Stride, s.Width, s.Count)
		a.Result.Unpack(packed)
	}
	return err
}

package coll

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// An execution is a schedule in progress. It does the local steps itself, and
// hands out each round of transfers: to a blocking call or to the engine.
type execution struct {
	runner    *Runner
	schedule  *Schedule
	step      int
	tag       int32
	transfers []engine.Transfer // the present round
	space     space
	hearing   []byte // receives a peer's reason for giving up
}

func (x *execution) begin(s *Schedule, o *Operands) {
	x.schedule, x.step, x.tag = s, 0, x.runner.enter(s.stamp.of(o.Signature))
	if s.ScratchSize+s.StageSize > 0 || o.Overlapping {
		o.furnish(s, &x.space)
	}
}

// next returns the next round, once the last has ended. An empty one is the end.
func (x *execution) next(o *Operands) ([]engine.Transfer, error) {
	for i := range x.transfers {
		t := &x.transfers[i]
		if t.Err != nil || t.Receive && t.Result.Size != t.Data.Len() || x.hearing != nil {
			return x.stumble(t)
		}
		t.Data = layout.Data{}
	}
	x.transfers = x.transfers[:0]
	for steps := x.schedule.Steps; x.step < len(steps); {
		step := &steps[x.step]
		switch x.step++; step.Action {
		case Send:
			x.start(step.Peer, o, &step.A, false)
		case Receive:
			x.start(step.Peer, o, &step.Dst, true)
		case Wait:
			return x.transfers, nil
		case Copy:
			layout.Copy(o.at(&step.Dst), o.at(&step.A))
		case Combine:
			dst, a, b := o.within(&step.Dst).Bytes(), o.within(&step.A).Bytes(), o.within(&step.B).Bytes()
			if x.schedule.Op != kernel.User {
				o.Combine(dst, a, b)
			} else if err := Guard(o.Combine, dst, a, b); err != nil {
				return x.giveUp(err)
			}
		case Widen:
			o.Widening.Widen(o.at(&step.Dst).Bytes(), o.at(&step.A))
		case Narrow:
			o.Widening.Narrow(o.at(&step.Dst), o.at(&step.A).Bytes())
		case Transpose:
			transpose(o.within(&step.Dst).Bytes(), o.within(&step.A).Bytes(), step.Peer, x.schedule.Size)
		}
	}
	return nil, nil
}

func transpose(dst, a []byte, rows, columns int) {
	for row, n := 0, len(a)/rows/columns; row < rows && n > 0; row++ {
		kernel.CopyStrided(dst[row*n:], rows*n, a[row*columns*n:], n, n, columns)
	}
}

func (x *execution) start(peer int, o *Operands, span *Span, receive bool) {
	if n := len(x.transfers); n < cap(x.transfers) {
		x.transfers = x.transfers[:n+1]
	} else if n == 0 {
		x.transfers = kernel.MakeApart[engine.Transfer]()[:1]
	} else {
		x.transfers = append(x.transfers, engine.Transfer{})
	}
	t, r := &x.transfers[len(x.transfers)-1], x.runner
	t.Context, t.Peer, t.Tag, t.Receive = r.Context, r.jobRank(peer), x.tag, receive
	signature := o.Signature
	if span.Buffer < InPiece {
		t.Data = o.within(span)
	} else {
		piece := o.piece(span)
		t.Data, signature = piece.Data, piece.Signature
	}
	t.Check = uint64(x.schedule.stamp.of(signature))
}

// ErrOp is the cause of a reduction whose operation is at fault.
var ErrOp = errors.New("invalid operation")

// Guard calls a program's own operation, and turns a panic into an error, since
// the goroutine may not be the caller's.
func Guard(combine kernel.ReduceFunc, dst, a, b []byte) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("%w: it panicked: %v\n\n%s", ErrOp, v, debug.Stack())
		}
	}()
	combine(dst, a, b)
	return nil
}

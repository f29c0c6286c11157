package coll

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"weak"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// A Runner carries out the collectives of one communicator, one at a time.
type Runner struct {
	Engine  *engine.Engine
	Group   *Group
	Context uint64 // used for nothing else

	sequence  int32        // the tag of the present collective's messages
	schedules [8]*Schedule // recent ones, since programs repeat themselves
	transfers []engine.Transfer
	small     []uint64 // scratch space
	large     weak.Pointer[[]uint64]
}

// Operands are the memory of a collective.
type Operands struct {
	In, Out   layout.Data
	Signature layout.Signature
	Combine   kernel.ReduceFunc // needs contiguous operands
}

// Skip passes over a collective that this rank cannot take part in, so that
// its messages are not taken for those of the next one.
func (r *Runner) Skip() { r.sequence = (r.sequence + 1) & math.MaxInt32 }

// Run does this rank's part in a collective. After an error it carries on, so
// that no rank is left waiting for it, and returns the first.
func (r *Runner) Run(call *Call, operands *Operands) (err error) {
	r.Skip()
	s := r.scheduleFor(call)
	buffers := [...]layout.Data{In: operands.In, Out: operands.Out, Scratch: {}}
	if s.ScratchSize > 0 {
		buffers[Scratch] = layout.Of(r.reserve(s.ScratchSize))
	}
	data := func(s *Span) layout.Data { return buffers[s.Buffer].Slice(s.Offset, s.Len) }
	check := stamp{call.Kind, call.Op, call.Root, operands.Signature}.check()

	for i := range s.Steps {
		switch step := &s.Steps[i]; step.Action {
		case Send:
			r.start(step.Peer, check, data(&step.A), false)
		case Receive:
			r.start(step.Peer, check, data(&step.Dst), true)
		case Wait:
			if failure := r.wait(call.Rank); err == nil {
				err = failure
			}
		case Copy:
			layout.Copy(data(&step.Dst), data(&step.A))
		case Combine:
			operands.Combine(data(&step.Dst).Bytes(), data(&step.A).Bytes(), data(&step.B).Bytes())
		}
	}
	return err
}

func (r *Runner) scheduleFor(call *Call) *Schedule {
	slot := &r.schedules[(int(call.Kind)+3*call.Root+bits.Len(uint(call.Bytes)))%len(r.schedules)]
	if *slot == nil {
		*slot = new(Schedule)
	}
	if (*slot).Call != *call {
		(*slot).Write(*call)
	}
	return *slot
}

// keptScratch is the most scratch space that outlasts a collection.
const keptScratch = 16 << 10

func (r *Runner) reserve(n int) []uint64 {
	words := (n + 7) / 8
	if n <= keptScratch {
		if len(r.small) < words {
			r.small = make([]uint64, words)
		}
		return r.small
	}
	large := r.large.Value()
	if large == nil || len(*large) < words {
		large = new(make([]uint64, words))
		r.large = weak.Make(large)
	}
	return *large
}

func (r *Runner) start(peer int, check uint64, data layout.Data, receive bool) {
	if n := len(r.transfers); n < cap(r.transfers) {
		r.transfers = r.transfers[:n+1]
	} else {
		r.transfers = append(r.transfers, engine.Transfer{})
	}
	t := &r.transfers[len(r.transfers)-1]
	t.Context, t.Check, t.Peer, t.Tag = r.Context, check, r.Group.JobRank(peer), r.sequence
	t.Data, t.Receive = data, receive
}

func (r *Runner) wait(rank int) (err error) {
	r.Engine.Exchange(r.transfers)
	for i := range r.transfers {
		t := &r.transfers[i]
		if err == nil && (t.Err != nil || t.Receive && t.Result.Size != t.Data.Len()) {
			err = r.explain(rank, t)
		}
		t.Data = layout.Data{}
	}
	r.transfers = r.transfers[:0]
	return err
}

// ErrMismatch is the cause of a collective whose ranks disagree.
var ErrMismatch = errors.New("ranks disagree")

func (r *Runner) explain(rank int, t *engine.Transfer) error {
	disagree := func(format string, theirs, ours any) error {
		return fmt.Errorf("%w: rank %d "+format+", but rank %d "+format,
			ErrMismatch, r.Group.Member(t.Peer), theirs, rank, ours)
	}
	if mismatch, ok := errors.AsType[*engine.MismatchError](t.Err); ok {
		switch theirs, ours := stampOf(mismatch.Sent), stampOf(mismatch.Expected); {
		case theirs.kind != ours.kind:
			return disagree("called %v", theirs.kind, ours.kind)
		case theirs.root != ours.root:
			return disagree("gave root %d", theirs.root, ours.root)
		case theirs.op != ours.op:
			return disagree("gave operation %v", theirs.op, ours.op)
		default:
			return disagree("gave elements of %v", theirs.signature, ours.signature)
		}
	}
	if _, long := errors.AsType[*engine.TruncateError](t.Err); long || t.Err == nil {
		return disagree("has a piece of %d bytes", t.Result.Size, t.Data.Len())
	}
	return t.Err
}

// A stamp is what each message of a collective says of its sender's call.
type stamp struct {
	kind      Kind
	op        kernel.Op
	root      int
	signature layout.Signature
}

const rootBits = 21

func (s stamp) check() uint64 {
	return uint64(s.kind)<<58 | uint64(s.op)<<53 | uint64(s.root%(1<<rootBits))<<32 | uint64(s.signature)
}

func stampOf(check uint64) stamp {
	return stamp{Kind(check >> 58), kernel.Op(check >> 53 & 31), int(check>>32) % (1 << rootBits), layout.Signature(check)}
}

package coll

import (
	"slices"
	"weak"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// Operands are the memory of a collective.
type Operands struct {
	Memory    [InPiece]layout.Data // the caller sets In and Out
	Signature layout.Signature

	// Overlapping means that the output may overwrite the input, which must
	// therefore be copied first.
	Overlapping bool
	// Foreground means that the engine's helper must not call Combine.
	Foreground bool

	Combine  kernel.ReduceFunc // needs contiguous operands
	Widening Widening          // if the call is Wide

	*Varying // nil if there are neither pieces nor offsets
}

// Varying holds the operands whose number depends on that of the peers.
type Varying struct {
	Ins, Outs []Piece
	Offsets   []int // as in a Schedule
}

// A Piece is the memory for one peer.
type Piece struct {
	layout.Data
	Signature layout.Signature
}

// A Widening converts operands to and from the form in which they are reduced.
type Widening interface {
	Widen(wide []byte, operand layout.Data)
	Narrow(result layout.Data, wide []byte)
}

// Reset empties v, and keeps its arrays.
func (v *Varying) Reset() {
	clear(v.Ins)
	clear(v.Outs)
	v.Ins, v.Outs, v.Offsets = v.Ins[:0], v.Outs[:0], v.Offsets[:0]
}

func (o *Operands) offsets() []int {
	if o.Varying == nil {
		return nil
	}
	return o.Offsets
}

func (o *Operands) at(s *Span) layout.Data {
	if s.Buffer >= InPiece {
		return o.piece(s).Data
	}
	return o.within(s)
}

// within is at for a span that is not a piece.
func (o *Operands) within(s *Span) layout.Data { return o.Memory[s.Buffer].Slice(s.Offset, s.Len) }

func (o *Operands) piece(s *Span) *Piece {
	if s.Buffer == InPiece {
		return &o.Ins[s.Offset]
	}
	return &o.Outs[s.Offset]
}

// pieces returns those that go with the buffer b, In or Out.
func (o *Operands) pieces(b Buffer) []Piece {
	switch {
	case o.Varying == nil:
		return nil
	case b == In:
		return o.Ins
	}
	return o.Outs
}

// room returns the bytes that relocate needs.
func (o *Operands) room(b Buffer) int {
	n := aligned(o.Memory[b].Len())
	for _, piece := range o.pieces(b) {
		n += aligned(piece.Len())
	}
	return n
}

// relocate replaces the input or the output with a copy in memory.
func (o *Operands) relocate(b Buffer, memory layout.Data) {
	at := 0
	move := func(data layout.Data) layout.Data {
		clone := memory.Slice(at, data.Len())
		layout.Copy(clone, data)
		at += aligned(data.Len())
		return clone
	}
	o.Memory[b] = move(o.Memory[b])
	for i, piece := range o.pieces(b) {
		o.pieces(b)[i].Data = move(piece.Data)
	}
}

// All returns all the memory of the input or the output.
func (o *Operands) All(b Buffer) []Piece { return append([]Piece{{Data: o.Memory[b]}}, o.pieces(b)...) }

// Detach replaces the caller's memory with private copies. The function that it
// returns copies the output back.
func (o *Operands) Detach() (deliver func()) {
	callers := o.All(Out)
	for _, b := range []Buffer{In, Out} {
		o.relocate(b, layout.Of(make([]uint64, o.room(b)/8)))
	}
	o.Overlapping = false
	copies := o.All(Out)
	return func() {
		for i := range callers {
			layout.Copy(callers[i].Data, copies[i].Data)
		}
	}
}

// furnish provides the memory that a schedule needs besides the caller's.
func (o *Operands) furnish(s *Schedule, from *space) {
	stage := aligned(s.ScratchSize)
	spare, room := stage+aligned(s.StageSize), 0
	if o.Overlapping {
		room = o.room(In)
	}
	memory := layout.Of(from.reserve(spare + room))
	o.Memory[Scratch], o.Memory[Stage] = memory, memory.Slice(stage, s.StageSize)
	if o.Overlapping {
		o.relocate(In, memory.Slice(spare, room))
	}
}

func aligned(n int) int { return (n + 7) &^ 7 }

// A space is scratch memory that is used again.
type space struct {
	small []uint64
	large weak.Pointer[[]uint64]
}

// keptScratch is the most scratch space that outlasts a collection.
const keptScratch = 16 << 10

func (s *space) reserve(n int) []uint64 {
	words := n / 8
	if n <= keptScratch {
		s.small = slices.Grow(s.small[:0], max(words, len(kernel.Apart{})/8))
		return s.small[:words]
	}
	large := s.large.Value()
	if large == nil || len(*large) < words {
		large = new(make([]uint64, words))
		s.large = weak.Make(large)
	}
	return *large
}

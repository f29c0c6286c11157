// Package coll holds the collective algorithms. Each is a function that writes
// one rank's part of an operation as a [Schedule]; a catalogue chooses among
// them, and a [Runner] carries schedules out. An algorithm sees only the
// [Call], on whose fields all ranks agree but for Rank, InPlace and Scattered,
// which it must not use to choose its messages.
//
// A group that spans hosts has a [Placement], and algorithms of its own.
//
// Costs are given for P ranks and n bytes, in start-ups (α) and bytes moved by
// the busiest rank (β).
package coll

import "github.com/parley-mpi/parley/internal/kernel"

// A Call is one rank's arguments to a collective, without the memory.
type Call struct {
	Size, Rank int
	Root       int

	// Bytes is the length of the whole buffer; of one rank's block, if all have
	// one length; or of all the blocks, if Offsets tell them apart. It is 0 if
	// each message is a piece.
	Bytes int
	Unit  int // bytes that a reduction must not split
	Wide  int // if not 0, the bytes that a Unit is widened to for a reduction

	// Remote is the size of an intercommunicator's remote group, whose ranks
	// are the peers from Size on.
	Remote     int
	Neighbours *Neighbours

	Kind        Kind // how the data moves: one of the standard's operations
	As          Kind // what the program called
	Op          kernel.Op
	Nonblocking bool
	InPlace     bool // the input is in the Out buffer, or the rank's own block needs no copy
	Scattered   bool // an operand of a reduction is not contiguous
	Crowded     bool // ranks share cores, so every round on a host costs a turn of the scheduler
	Exact       bool // across hosts, the operands may be grouped and ordered in any way

	// Force, if not 0, counts round the operation's algorithms to the one to use.
	Force uint8
}

// On an intercommunicator, Root is a rank of the remote group, or one of these.
const (
	RootHere  = -1 - iota // this rank is the root
	RootAside             // another rank of this group is
)

// A Buffer names one of the areas of memory that a schedule works on.
type Buffer uint8

// The buffers. Operations whose messages each have a place and length of their
// own use pieces instead of In and Out.
const (
	In Buffer = iota
	Out
	Scratch
	Stage // a reduction's operand, made contiguous or wide
	InPiece
	OutPiece
)

// A Span is part of a buffer, or the whole of the piece whose index is Offset.
type Span struct {
	Buffer      Buffer
	Offset, Len int
}

func (s Span) part(offset, n int) Span { return Span{s.Buffer, s.Offset + offset, n} }

func inPiece(i int) Span  { return Span{Buffer: InPiece, Offset: i} }
func outPiece(i int) Span { return Span{Buffer: OutPiece, Offset: i} }

// An Action is what a step does.
type Action uint8

// Sends and receives only start, and the next Wait ends them all.
const (
	Send    Action = iota // A to Peer
	Receive               // Dst from Peer
	Wait
	Copy      // Dst = A
	Combine   // Dst = A op B
	Widen     // Dst = A, in units of Wide bytes
	Narrow    // the reverse
	Transpose // Dst = the columns of A, which is Peer rows of a block for each rank
)

// A Step is one instruction of a schedule.
type Step struct {
	Action    Action
	Peer      int
	Dst, A, B Span
}

// A Schedule is one rank's part in one collective.
type Schedule struct {
	Call
	// Offsets has the start of each rank's block in the packed sequence of all,
	// and then its end. It is empty unless the blocks differ in length.
	Offsets []int
	// Hosts is nil if the group is on one host. Cores is nil unless its ranks
	// crowd several cores there. Write keeps both.
	Hosts, Cores *Placement

	Steps                  []Step
	ScratchSize, StageSize int
	stamp                  stamp
}

// Write replaces s with the schedule for call.
func (s *Schedule) Write(call Call, offsets []int) {
	*s = Schedule{Call: call, Hosts: s.Hosts, Cores: s.Cores, Offsets: append(s.Offsets[:0], offsets...), Steps: s.Steps[:0], stamp: stampOf(&call)}
	if s.Remote > 0 {
		catalogue[s.Kind].between(s)
		return
	}
	if s.As.counted() {
		s.stamp |= countsOf(offsets)
	}
	chosen := s.choose()
	s.rehearse(chosen)
	chosen.write(s)
}

func (s *Schedule) add(action Action, peer int, dst, a, b Span) {
	s.Steps = append(s.Steps, Step{action, peer, dst, a, b})
}

func (s *Schedule) send(to int, a Span)        { s.add(Send, to, Span{}, a, Span{}) }
func (s *Schedule) receive(from int, dst Span) { s.add(Receive, from, dst, Span{}, Span{}) }
func (s *Schedule) combine(dst, a, b Span)     { s.add(Combine, 0, dst, a, b) }

func (s *Schedule) copy(dst, a Span) {
	if dst != a {
		s.add(Copy, 0, dst, a, Span{})
	}
}

func (s *Schedule) wait() {
	if n := len(s.Steps); n > 0 && s.Steps[n-1].Action < Wait {
		s.add(Wait, 0, Span{}, Span{}, Span{})
	}
}

// scratch returns n bytes of scratch space at offset.
func (s *Schedule) scratch(offset, n int) Span {
	s.ScratchSize = max(s.ScratchSize, offset+n)
	return Span{Scratch, offset, n}
}

// blocks returns count of the per-rank blocks of a buffer.
func (s *Schedule) blocks(b Buffer, first, count int) Span {
	if len(s.Offsets) > 0 {
		return Span{b, s.Offsets[first], s.Offsets[first+count] - s.Offsets[first]}
	}
	return Span{b, first * s.Bytes, count * s.Bytes}
}

// inBlock and outBlock return the memory for one peer: its piece, or its block.
func (s *Schedule) inBlock(peer int) Span {
	if s.Pieces() {
		return inPiece(peer)
	}
	return s.blocks(In, peer, 1)
}

func (s *Schedule) outBlock(peer int) Span {
	if s.Pieces() {
		return outPiece(peer)
	}
	return s.blocks(Out, peer, 1)
}

// shift returns the rank that is distance places on; |distance| <= Size.
func (s *Schedule) shift(distance int) int {
	switch rank := s.Rank + distance; {
	case rank < 0:
		return rank + s.Size
	case rank >= s.Size:
		return rank - s.Size
	default:
		return rank
	}
}

// maxFan is the most peers that a rank deals with in one round.
const maxFan = 64

// others yields the distance to each other rank, with a Wait after each maxFan and at the end.
func (s *Schedule) others(yield func(distance int) bool) {
	for distance := 1; distance < s.Size && yield(distance); distance++ {
		if distance%maxFan == 0 {
			s.wait()
		}
	}
	s.wait()
}

// flat reports whether one rank should deal with all others directly, rather
// than through a tree.
func (s *Schedule) flat() bool { return s.Crowded && s.Size > 2 && s.Size <= maxFan && s.Hosts == nil }

// fanIn brings each other rank's span mine to the root's span at(rank).
func (s *Schedule) fanIn(root int, mine Span, at func(rank int) Span) {
	if s.Rank != root {
		s.send(root, mine)
		s.wait()
		return
	}
	for distance := range s.others {
		s.receive(s.shift(distance), at(s.shift(distance)))
	}
}

// fanOut is the reverse of fanIn.
func (s *Schedule) fanOut(root int, mine Span, at func(rank int) Span) {
	if s.Rank != root {
		s.receive(root, mine)
		s.wait()
		return
	}
	for distance := range s.others {
		s.send(s.shift(distance), at(s.shift(distance)))
	}
}

// inOwn and outOwn return the memory of a rank that has only its own block.
func (s *Schedule) inOwn() Span  { return s.inBlock(0) }
func (s *Schedule) outOwn() Span { return s.outBlock(0) }

// each returns the function that gives every rank the same span.
func each(span Span) func(int) Span { return func(int) Span { return span } }

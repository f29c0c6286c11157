// Package coll holds the collective algorithms. Each is a function that writes
// one rank's part of an operation as a [Schedule]; a [Runner] carries schedules
// out. An algorithm sees only the [Call], on whose fields all ranks agree but
// for Rank and InPlace, which it must not use to choose its messages.
//
// Costs are given for P ranks and n bytes, in start-ups (α) and bytes moved by
// the busiest rank (β).
package coll

import "github.com/parley-mpi/parley/internal/kernel"

// A Kind names a collective operation.
type Kind uint8

// The operations. Dup, Split and Finalize move data like Bcast, Allgather and
// Barrier, but must not be mistaken for them.
const (
	Barrier Kind = iota + 1
	Bcast
	Reduce
	Allreduce
	Gather
	Scatter
	Allgather
	Alltoall
	Dup
	Split
	Finalize
	Create
	Merge
	IntercommCreate
	CartCreate
	GraphCreate
	DistGraphCreate
	Fence
	WinFree
)

var operations = [...]struct {
	name  string
	write func(*Schedule)
}{
	Barrier:   {"Barrier", barrier},
	Bcast:     {"Bcast", bcast},
	Reduce:    {"Reduce", reduce},
	Allreduce: {"Allreduce", allreduce},
	Gather:    {"Gather", gather},
	Scatter:   {"Scatter", scatter},
	Allgather: {"Allgather", allgather},
	Alltoall:  {"Alltoall", alltoall},
	Dup:       {"Dup", bcast},
	Split:     {"Split", allgather},
	Finalize:  {"Finalize", barrier},

	Create:          {"Create", allgather},
	Merge:           {"Merge", allgather},
	IntercommCreate: {"IntercommCreate", bcast},
	CartCreate:      {"CartCreate", allreduce},
	GraphCreate:     {"GraphCreate", allreduce},
	DistGraphCreate: {"DistGraphCreate", allreduce},

	Fence:   {"Fence", barrier},
	WinFree: {"WinFree", barrier},
}

func (k Kind) String() string {
	if k == 0 || int(k) >= len(operations) {
		return "Send"
	}
	return operations[k].name
}

// A Call is one rank's arguments to a collective, without the memory.
type Call struct {
	Size, Rank int
	Root       int
	Bytes      int // of the whole buffer, or of one rank's block if there are blocks
	Unit       int // bytes that a reduction must not split
	Kind       Kind
	Op         kernel.Op
	InPlace    bool // a reduction's input is in the Out buffer
	Crowded    bool // ranks share cores, so every round costs a turn of the scheduler
}

// A Buffer names one of the areas of memory that a schedule works on.
type Buffer uint8

// The buffers. A broadcast has only Out.
const (
	In Buffer = iota
	Out
	Scratch
)

// A Span is part of a buffer.
type Span struct {
	Buffer      Buffer
	Offset, Len int
}

func (s Span) part(offset, n int) Span { return Span{s.Buffer, s.Offset + offset, n} }

// An Action is what a step does.
type Action uint8

// Sends and receives only start, and the next Wait ends them all.
const (
	Send    Action = iota // A to Peer
	Receive               // Dst from Peer
	Wait
	Copy    // Dst = A
	Combine // Dst = A op B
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
	Steps       []Step
	ScratchSize int
}

// Write replaces s with the schedule for call.
func (s *Schedule) Write(call Call) {
	s.Call, s.Steps, s.ScratchSize = call, s.Steps[:0], 0
	operations[call.Kind].write(s)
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
	return Span{b, first * s.Bytes, count * s.Bytes}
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
func (s *Schedule) flat() bool { return s.Crowded && s.Size > 2 && s.Size <= maxFan }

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

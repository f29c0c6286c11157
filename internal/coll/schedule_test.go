package coll

import (
	"fmt"
	"slices"
	"testing"
)

// The schedules run here on symbols, one for each unit of a buffer, in a world
// without buffering: a send ends only when its receive has been posted.

type player struct {
	Schedule
	buffers [3][]string
	next    int
	started []*Step
}

func (p *player) at(s Span) []string { return p.buffers[s.Buffer][s.Offset/p.Unit:][:s.Len/p.Unit] }

// advance runs steps until one must wait, and reports whether any ran.
func (p *player) advance() (ran bool) {
	for ; p.next < len(p.Steps); p.next++ {
		switch step := &p.Steps[p.next]; step.Action {
		case Send, Receive:
			p.started = append(p.started, step)
		case Wait:
			if len(p.started) > 0 {
				return ran
			}
		case Copy:
			copy(p.at(step.Dst), p.at(step.A))
		case Combine:
			for i := range p.at(step.Dst) {
				p.at(step.Dst)[i] = "(" + p.at(step.A)[i] + p.at(step.B)[i] + ")"
			}
		}
		ran = true
	}
	return ran
}

func symbol(rank, i int) string { return fmt.Sprintf("<%d.%d>", rank, i) }

// play runs a call on all ranks, and returns their Out buffers.
func play(t *testing.T, call Call) (outs [][]string) {
	players := make([]player, call.Size)
	for rank := range players {
		p := &players[rank]
		call.Rank = rank
		p.Write(call)
		units := call.Size * call.Bytes / call.Unit
		p.buffers = [3][]string{make([]string, units), make([]string, units), make([]string, p.ScratchSize/call.Unit)}
		input := p.buffers[In]
		if call.InPlace || call.Kind == Bcast {
			input = p.buffers[Out]
		}
		for i := range input {
			input[i] = symbol(rank, i)
		}
	}
	for busy := true; busy; {
		busy = false
		for rank := range players {
			p := &players[rank]
			busy = p.advance() || busy
			p.started = slices.DeleteFunc(p.started, func(send *Step) bool {
				q := &players[send.Peer]
				if send.Action != Send {
					return false
				}
				i := slices.IndexFunc(q.started, func(s *Step) bool { return s.Action == Receive && s.Peer == rank })
				if i < 0 {
					return false
				}
				if q.started[i].Dst.Len != send.A.Len {
					t.Fatalf("%+v: rank %d sends %v to %v of rank %d", call, rank, send.A, q.started[i].Dst, send.Peer)
				}
				copy(q.at(q.started[i].Dst), p.at(send.A))
				q.started, busy = slices.Delete(q.started, i, i+1), true
				return true
			})
		}
	}
	for rank := range players {
		if p := &players[rank]; p.next < len(p.Steps) || len(p.started) > 0 {
			t.Fatalf("%+v: rank %d is stuck at step %d", call, rank, p.next)
		}
		outs = append(outs, players[rank].buffers[Out])
	}
	return outs
}

// shapes yields calls for many rank counts, roots and algorithms.
func shapes(kind Kind, units, unit int) func(func(Call) bool) {
	return func(yield func(Call) bool) {
		for _, size := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 33, maxFan + 2} {
			for _, root := range slices.Compact([]int{0, size / 3, size - 1}) {
				for _, crowded := range []bool{false, true} {
					if !yield(Call{Kind: kind, Size: size, Root: root, Bytes: units * unit, Unit: unit, Crowded: crowded}) {
						return
					}
				}
			}
		}
	}
}

func TestDataMovement(t *testing.T) {
	const n = 2 // units in a block
	// Each oracle gives element i of a rank's output, or "" if it has none.
	for kind, oracle := range map[Kind]func(c Call, rank, i int) string{
		Bcast:     func(c Call, rank, i int) string { return symbol(map[bool]int{true: c.Root, false: rank}[i < n], i) },
		Gather:    func(c Call, rank, i int) string { return map[bool]string{true: symbol(i/n, i%n)}[rank == c.Root] },
		Scatter:   func(c Call, rank, i int) string { return map[bool]string{true: symbol(c.Root, rank*n+i)}[i < n] },
		Allgather: func(_ Call, _, i int) string { return symbol(i/n, i%n) },
		Alltoall:  func(_ Call, rank, i int) string { return symbol(i/n, rank*n+i%n) },
	} {
		for call := range shapes(kind, n, 8) {
			for rank, out := range play(t, call) {
				for i, got := range out {
					if want := oracle(call, rank, i); got != want {
						t.Fatalf("%+v: element %d of rank %d is %q, want %q", call, i, rank, got, want)
					}
				}
			}
		}
	}
}

func TestReductionsKeepOrderAndGrouping(t *testing.T) {
	for _, kind := range []Kind{Reduce, Allreduce} {
		grouping := make(map[int]string) // of the first result, by rank count
		// Short, halved, and in several segments.
		for _, unit := range []int{8, halvingBytes / 2, segmentSize / 2} {
			const n = 5
			for call := range shapes(kind, n, unit) {
				call.InPlace = call.Root > 0
				for rank, out := range play(t, call) {
					for i := 0; i < n && (kind == Allreduce || rank == call.Root); i++ {
						shape, operands := parse(out[i])
						want := ""
						for r := range call.Size {
							want += symbol(r, i)
						}
						if grouping[call.Size] == "" {
							grouping[call.Size] = shape
						}
						if operands != want || shape != grouping[call.Size] {
							t.Fatalf("%+v: element %d of rank %d is %s, want all ranks in order, as in %s", call, i, rank, out[i], grouping[call.Size])
						}
					}
				}
			}
		}
	}
}

// parse separates an expression's brackets from its operands.
func parse(expression string) (shape, operands string) {
	var s, o []byte
	for _, c := range []byte(expression) {
		if c == '(' || c == ')' || c == '<' {
			s = append(s, c)
		}
		if c != '(' && c != ')' {
			o = append(o, c)
		}
	}
	return string(s), string(o)
}

func TestNobodyLeavesABarrierEarly(t *testing.T) {
	for call := range shapes(Barrier, 0, 1) {
		play(t, call)
		// Without one rank, and with every send buffered, all must still be stuck.
		absent, sent, next := call.Root, make(map[[2]int]int), make([]int, call.Size)
		for busy := true; busy; {
			busy = false
			for rank := range call.Size {
				var s Schedule
				call.Rank = rank
				for s.Write(call); rank != absent && next[rank] < len(s.Steps); next[rank]++ {
					if step := s.Steps[next[rank]]; step.Action == Send {
						sent[[2]int{rank, step.Peer}]++
					} else if step.Action == Receive && sent[[2]int{step.Peer, rank}] == 0 {
						break
					}
					busy = true
				}
				if rank != absent && next[rank] == len(s.Steps) {
					t.Fatalf("%+v: the rank left before rank %d came", call, absent)
				}
			}
		}
	}
}

func TestGroupsTranslateBothWays(t *testing.T) {
	for _, ranks := range [][]int32{{4}, {2, 3, 4}, {1, 4, 7}, {6, 4, 2, 0}, {3, 0, 1}, {0, 1, 2, 4}} {
		g := NewGroup(ranks)
		for i, rank := range ranks {
			if g.Size() != len(ranks) || g.JobRank(i) != rank || g.Member(rank) != i {
				t.Errorf("%v: member %d is job rank %d, and job rank %d is member %d", ranks, i, g.JobRank(i), rank, g.Member(rank))
			}
		}
	}
}

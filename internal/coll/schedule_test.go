package coll

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/race"
)

// The schedules run here on symbols, one for each unit of a buffer, in a world
// without buffering: a send ends only when its receive has been posted.

// A game is a call, and each rank's host.
type game struct {
	Call
	hosts []int32
	cores bool // the hosts stand for the cores of one
}

type player struct {
	*Schedule
	buffers [InPiece][]string
	next    int
	started []*Step
}

// at takes a piece to be the block of the same index.
func (p *player) at(s Span) []string {
	if s.Buffer >= InPiece {
		if s.Buffer == InPiece && p.Kind == Allgatherv {
			s.Offset = p.Rank
		}
		s = p.blocks(s.Buffer-InPiece, s.Offset, 1)
	}
	return p.buffers[s.Buffer][s.Offset/p.Unit:][:s.Len/p.Unit]
}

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
		case Transpose:
			dst, a := p.at(step.Dst), p.at(step.A)
			for i, n := 0, p.Bytes/p.Unit; i < step.Peer*p.Size; i++ {
				copy(dst[(i%p.Size*step.Peer+i/p.Size)*n:], a[i*n:][:n])
			}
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
func play(t *testing.T, call game, offsets []int) (outs [][]string) {
	players := make([]player, call.Size)
	for rank := range players {
		p := &players[rank]
		p.Schedule = call.write(rank, offsets)
		checkRounds(t, p.Schedule)
		all := max(p.blocks(In, 0, call.Size).Len, call.Bytes)
		for b, size := range []int{In: all, Out: all, Scratch: p.ScratchSize, Stage: p.StageSize} {
			p.buffers[b] = make([]string, size/call.Unit)
		}
		for i := range p.buffers[p.input()] {
			p.buffers[p.input()][i] = symbol(rank, i)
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
				if len(q.at(q.started[i].Dst)) != len(p.at(send.A)) {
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

// checkRounds sees that a failed rank's notices are enough for any round.
func checkRounds(t *testing.T, s *Schedule) {
	taken := make(map[int]int)
	for _, step := range s.Steps {
		switch step.Action {
		case Wait:
			clear(taken)
		case Receive:
			if taken[step.Peer]++; taken[step.Peer] == notices {
				t.Fatalf("%+v: a round takes %d messages from rank %d", s.Call, notices, step.Peer)
			}
		}
	}
}

// shapes yields calls for many rank counts, placements and roots, with each algorithm
// forced and then with the catalogue's own choice.
func shapes(kind Kind, units, unit int) func(func(game) bool) {
	return func(yield func(game) bool) {
		for _, size := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 33, maxFan + 2} {
			roots := []int{0}
			if kind.Rooted() || kind == Barrier {
				roots = slices.Compact([]int{0, min(1, size-1), size / 3, size - 1})
			}
			for i, hosts := range placements(size) {
				if race.Enabled && i > 0 { // a game has one goroutine, and the detector only slows it
					break
				}
				for j, root := range roots {
					if hosts != nil && len(roots) > 2 && j != (i+size)%len(roots) {
						continue
					}
					g := game{Call: Call{Kind: kind, Size: size, Root: root, Bytes: units * unit, Unit: unit}, hosts: hosts}
					g.Crowded = hosts != nil && (i+size+root)%2 == 0
					g.cores = g.Crowded && size%3 != 0 && acrossCores[kind] != nil
					for g.Force = range uint8(g.schedule(0).Algorithms() + 1) {
						if !yield(g) {
							return
						}
					}
				}
			}
		}
	}
}

// uneven returns the offsets of blocks of 0 to 3 units, and sets the call's length.
func uneven(call *game) []int {
	offsets := []int{0}
	for rank := range call.Size {
		offsets = append(offsets, offsets[rank]+(rank*rank+rank/2+1)%4*call.Unit)
	}
	call.Bytes = offsets[call.Size]
	return offsets
}

func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

func TestDataMovement(t *testing.T) {
	const n = 2 // units in a block
	// Each oracle gives element i of a rank's output, or "" if it has none.
	for kind, oracle := range map[Kind]func(c Call, rank, i int) string{
		Gather:    func(c Call, rank, i int) string { return when(rank == c.Root, symbol(i/n, i%n)) },
		Scatter:   func(c Call, rank, i int) string { return when(i < n, symbol(c.Root, rank*n+i)) },
		Allgather: func(_ Call, _, i int) string { return symbol(i/n, i%n) },
		Alltoall:  func(_ Call, rank, i int) string { return symbol(i/n, rank*n+i%n) },
	} {
		for _, unit := range []int{8, ringBlock} {
			for call := range shapes(kind, n, unit) {
				expect(t, call, nil, func(rank, i int) string { return oracle(call.Call, rank, i) })
			}
		}
	}
	const long = 21
	for call := range shapes(Bcast, long, 1) {
		expect(t, call, nil, func(rank, i int) string { return when(rank != call.Root && i < long, symbol(call.Root, i)) })
	}
	for call := range shapes(Allgatherv, 0, 8) {
		offsets := uneven(&call)
		expect(t, call, offsets, func(_, i int) string {
			return symbol(slices.IndexFunc(offsets, func(offset int) bool { return offset > 8*i })-1, i)
		})
	}
}

func expect(t *testing.T, call game, offsets []int, want func(rank, i int) string) {
	for rank, out := range play(t, call, offsets) {
		for i, got := range out {
			if got != want(rank, i) {
				t.Fatalf("%+v: element %d of rank %d is %q, want %q", call, i, rank, got, want(rank, i))
			}
		}
	}
}

// operands returns element i of the first so many ranks.
func operands(ranks, i int) (s string) {
	for rank := range ranks {
		s += symbol(rank, i)
	}
	return s
}

// parse separates an expression's brackets from its operands.
func parse(expression string) (shape, operands string) {
	only := func(keep func(rune) bool) string {
		return strings.Map(func(c rune) rune {
			if keep(c) {
				return c
			}
			return -1
		}, expression)
	}
	return only(func(c rune) bool { return c == '(' || c == ')' || c == '<' }), only(func(c rune) bool { return c != '(' && c != ')' })
}

func sortedOperands(sequence string) []string {
	return slices.Sorted(strings.SplitAfterSeq(sequence, ">"))
}

// The units make operands that are short, halved, and in several segments.
var units = []int{8, halvingBytes / 2, SegmentSize / 2}

func TestReductionsKeepOrderAndGrouping(t *testing.T) {
	const n = 5
	grouping := make(map[int]string) // of the first result, by rank count
	check := func(call game, got string, i int) {
		shape, sequence := parse(got)
		if call.Exact {
			if !slices.Equal(sortedOperands(sequence), sortedOperands(operands(call.Size, i))) {
				t.Fatalf("%+v: element %d is %s, want each rank once", call, i, got)
			}
			return
		}
		if grouping[call.Size] == "" {
			grouping[call.Size] = shape
		}
		if sequence != operands(call.Size, i) || shape != grouping[call.Size] {
			t.Fatalf("%+v: element %d is %s, want all ranks in order, as in %s", call, i, got, grouping[call.Size])
		}
	}
	for variant, unit := range units {
		for _, kind := range []Kind{Reduce, Allreduce} {
			for call := range shapes(kind, n, unit) {
				call.InPlace, call.Scattered = (call.Size+variant)%2 == 0, (call.Size+variant)%3 == 0
				call.Exact = call.hosts != nil && (call.Size+call.Root+variant)%4 == 0
				for rank, out := range play(t, call, nil) {
					for i := 0; i < n && (kind == Allreduce || rank == call.Root); i++ {
						check(call, out[i], i)
					}
				}
			}
		}
		for call := range shapes(ReduceScatter, 0, unit) {
			offsets := uneven(&call)
			call.Exact = call.hosts != nil && (call.Size+variant)%4 == 0
			for rank, out := range play(t, call, offsets) {
				for i := offsets[rank] / unit; i < offsets[rank+1]/unit; i++ {
					check(call, out[i-offsets[rank]/unit], i)
				}
			}
		}
	}
}

func TestScansKeepOrder(t *testing.T) {
	const n = 3
	for variant, unit := range units {
		for kind, own := range map[Kind]int{Scan: 1, Exscan: 0} {
			for call := range shapes(kind, n, unit) {
				call.InPlace, call.Scattered = variant == 1, variant == 2
				for rank, out := range play(t, call, nil) {
					for i := 0; i < n && rank+own > 0; i++ {
						if _, got := parse(out[i]); got != operands(rank+own, i) {
							t.Fatalf("%+v: element %d of rank %d is %s", call, i, rank, out[i])
						}
					}
				}
			}
		}
	}
}

func TestScratchSpaceIsBounded(t *testing.T) {
	for _, kind := range []Kind{Reduce, Allreduce, Scan, Exscan, ReduceScatter} {
		var s Schedule
		call := Call{Kind: kind, Size: 7, Rank: 2, Bytes: 7 << 20, Unit: 8, Wide: 584, Scattered: true}
		s.Write(call, []int{0, 1 << 20, 2 << 20, 3 << 20, 4 << 20, 5 << 20, 6 << 20, 7 << 20})
		if n := s.ScratchSize + s.StageSize; n > 2*SegmentSize {
			t.Errorf("%v needs %d bytes", kind, n)
		}
	}
}

func TestNobodyLeavesABarrierEarly(t *testing.T) {
	for call := range shapes(Barrier, 0, 1) {
		play(t, call, nil)
		// Without one rank, and with every send buffered, all must still be stuck.
		absent, sent, next := call.Root, make(map[[2]int]int), make([]int, call.Size)
		for busy := true; busy; {
			busy = false
			for rank := range call.Size {
				s := call.write(rank, nil)
				for ; rank != absent && next[rank] < len(s.Steps); next[rank]++ {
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

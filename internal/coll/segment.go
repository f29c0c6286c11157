package coll

import "github.com/parley-mpi/parley/internal/kernel"

// SegmentSize is how much of a long reduction is done at a time. It bounds the
// scratch space, and what has been received is still in cache when it is used.
const SegmentSize = 1 << 20

// widened returns the length that n bytes of an operand have while they are
// reduced, and width that of the whole operand.
func (s *Schedule) widened(n int) int {
	if s.Wide == 0 {
		return n
	}
	return n / s.Unit * s.Wide
}

func (s *Schedule) width() int { return s.widened(s.Bytes) }

// stride returns the bytes of an operand that fill one of so many shares of a segment.
func (s *Schedule) stride(shares int) int {
	return max(SegmentSize/shares/s.widened(s.Unit), 1) * s.Unit
}

// staged reports whether operands must be loaded before they can be reduced.
func (s *Schedule) staged() bool { return s.Scattered || s.Wide > 0 }

func (s *Schedule) input() Buffer {
	if s.InPlace {
		return Out
	}
	return In
}

// segments calls reduce with the contiguous input and output of each piece of a
// reduction, which may be the same. There is always one, so that ranks that
// disagree on the length find out. Unless the rank gets a result, out is only
// room to work in.
func (s *Schedule) segments(result bool, reduce func(in, out Span)) {
	for at, size := 0, s.stride(1); at == 0 || at < s.Bytes; at += size {
		n := min(size, s.Bytes-at)
		in, out := Span{s.input(), at, n}, Span{Out, at, n}
		switch {
		case s.staged():
			staged := s.load(0, in)
			if reduce(staged, staged); result {
				s.store(out, staged)
			}
		case result:
			reduce(in, out)
		default:
			reduce(in, s.stage(0, n))
		}
	}
}

// piped yields the offset and length of each piece of a segment, for a pipeline. There is always one.
func (s *Schedule) piped(bytes int) func(yield func(at, n int) bool) {
	return func(yield func(at, n int) bool) {
		size := s.widened(s.stride(SegmentSize / pipedBytes))
		for at := 0; (at == 0 || at < bytes) && yield(at, min(size, bytes-at)); at += size {
		}
	}
}

// slicesOfBlocks is segments for a ReduceScatter. Each has a slice of every block,
// of at most one of so many shares. Reduce returns where it has left this rank's
// result: in out, or on the stage.
func (s *Schedule) slicesOfBlocks(shares int, reduce func(slice func(rank int) Span, out Span) Span) {
	size, longest := s.stride(shares), 0
	for rank := range s.Size {
		longest = max(longest, s.blocks(In, rank, 1).Len)
	}
	for at := 0; at == 0 || at < longest; at += size {
		slice := func(rank int) Span {
			block := s.blocks(In, rank, 1)
			skipped := min(at, block.Len)
			return block.part(skipped, min(size, block.Len-skipped))
		}
		out := Span{Out, slice(s.Rank).Offset - s.blocks(In, s.Rank, 1).Offset, slice(s.Rank).Len}
		s.store(out, reduce(slice, out))
	}
}

func (s *Schedule) stage(offset, n int) Span {
	s.StageSize = max(s.StageSize, offset+n)
	return Span{Stage, offset, n}
}

// load brings part of an operand to the stage, in the form that is reduced.
func (s *Schedule) load(offset int, operand Span) Span {
	staged := s.stage(offset, s.widened(operand.Len))
	s.convert(Widen, staged, operand)
	return staged
}

// store is the reverse of load.
func (s *Schedule) store(result, staged Span) { s.convert(Narrow, result, staged) }

func (s *Schedule) convert(action Action, dst, a Span) {
	if s.Wide == 0 {
		action = Copy
	}
	if a.Len > 0 && dst != a {
		s.add(action, 0, dst, a, Span{})
	}
}

// absorb receives the peer's operand and combines it with mine into result,
// lower rank first. It ends whatever sends have been started. The first
// len(mine) bytes of scratch space must be free.
func (s *Schedule) absorb(peer int, result, mine Span) {
	theirs := result
	if result == mine || s.Op == kernel.User && peer < s.Rank { // which overwrites its right operand
		theirs = s.scratch(0, mine.Len)
	}
	s.receive(peer, theirs)
	s.wait()
	if peer < s.Rank {
		s.combine(result, theirs, mine)
	} else {
		s.combine(result, mine, theirs)
	}
}

package coll

// On an intercommunicator, what one group gives the other gets. Blocks go
// straight to their places, as in the direct algorithms. Everything else passes
// along the tree of each group, whose rank 0 deals with the other group.

// remote returns the peer that is a rank of the remote group.
func (s *Schedule) remote(rank int) int { return s.Size + rank }

// withRemote sends to every rank of the remote group, or receives from each, or
// both, in one round.
func (s *Schedule) withRemote(to, from func(rank int) Span) {
	for i := range s.Remote {
		rank := (s.Rank + i) % s.Remote
		if to != nil {
			s.send(s.remote(rank), to(rank))
		}
		if from != nil {
			s.receive(s.remote(rank), from(rank))
		}
	}
	s.wait()
}

// swap has the groups' leaders exchange a message.
func (s *Schedule) swap(ours, theirs Span) {
	s.send(s.remote(0), ours)
	s.receive(s.remote(0), theirs)
	s.wait()
}

func barrierBetween(s *Schedule) {
	if s.Hosts != nil {
		s.climb(s.ladder(0, toRoot), everywhere(Span{}))
	} else {
		s.ascend(0, func(link) Span { return Span{} })
	}
	if s.Rank == 0 {
		s.swap(Span{}, Span{})
	}
	s.broadcast(0, Span{})
}

func bcastBetween(s *Schedule) {
	switch {
	case s.Root == RootHere:
		s.send(s.remote(0), s.message(true))
		s.wait()
	case s.Root >= 0:
		if s.Rank == 0 {
			s.receive(s.remote(s.Root), s.message(false))
			s.wait()
		}
		s.broadcast(0, s.message(false))
	}
}

func gatherBetween(s *Schedule) {
	switch {
	case s.Root == RootHere:
		s.withRemote(nil, s.outBlock)
	case s.Root >= 0:
		s.send(s.remote(s.Root), s.inOwn())
		s.wait()
	}
}

func scatterBetween(s *Schedule) {
	switch {
	case s.Root == RootHere:
		s.withRemote(s.inBlock, nil)
	case s.Root >= 0:
		s.receive(s.remote(s.Root), s.outOwn())
		s.wait()
	}
}

func allgatherBetween(s *Schedule) { s.withRemote(each(s.inOwn()), s.outBlock) }
func alltoallBetween(s *Schedule)  { s.withRemote(s.inBlock, s.outBlock) }

func reduceBetween(s *Schedule) {
	switch {
	case s.Root == RootHere:
		s.InPlace = true // there is no input, so let the output stand in for it
		s.segments(true, func(_, out Span) {
			s.receive(s.remote(0), out)
			s.wait()
		})
		s.InPlace = false
	case s.Root >= 0:
		s.segments(false, func(in, out Span) {
			if sum := s.reduceTo(0, in, out); s.Rank == 0 {
				s.send(s.remote(s.Root), sum)
				s.wait()
			}
		})
	}
}

func allreduceBetween(s *Schedule) {
	s.segments(true, func(in, out Span) {
		s.reduceAcross(in, out)
		s.broadcast(0, out)
	})
}

// reduceAcross leaves the reduction of the remote group in rank 0's span out.
func (s *Schedule) reduceAcross(in, out Span) {
	if sum := s.reduceTo(0, in, out); s.Rank == 0 {
		theirs := s.scratch(0, in.Len)
		s.swap(sum, theirs)
		s.copy(out, theirs)
	}
}

// reduceScatterBetween cuts the whole vector into segments, since the groups
// agree on nothing else. Rank 0 hands out what each segment has of each block.
func reduceScatterBetween(s *Schedule) {
	at, size := 0, s.stride(1)
	s.segments(false, func(in, out Span) {
		s.reduceAcross(in, out)
		share := func(rank int) (result, staged Span) {
			start := min(max(s.Offsets[rank], at), s.Offsets[rank+1])
			n := max(min(s.Offsets[rank+1], at+size)-start, 0)
			if n == 0 {
				return Span{}, Span{}
			}
			return Span{Out, start - s.Offsets[rank], n}, out.part(s.widened(start-at), s.widened(n))
		}
		result, mine := share(s.Rank)
		s.fanOut(0, mine, func(rank int) Span {
			_, staged := share(rank)
			return staged
		})
		s.store(result, mine)
		at += size
	})
}

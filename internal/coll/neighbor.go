package coll

// Neighbours are a rank's partners in neighbourhood collectives, in the
// standard's order. A negative rank stands for none. They must not change.
type Neighbours struct {
	Sources, Destinations []int
	// Cartesian means that what goes to destination i arrives from source i^1,
	// which matters where both are the same rank.
	Cartesian bool
}

// The neighbourhood collectives are one round, of a message along each edge.

func neighborAllgather(s *Schedule) { s.alongEdges(each(s.inOwn())) }
func neighborAlltoall(s *Schedule)  { s.alongEdges(s.inBlock) }

func (s *Schedule) alongEdges(to func(edge int) Span) {
	n := s.Neighbours
	for edge := range n.Destinations {
		if n.Cartesian {
			edge ^= 1 // messages between two ranks match in order
		}
		if peer := n.Destinations[edge]; peer >= 0 {
			s.send(peer, to(edge))
		}
	}
	for edge, peer := range n.Sources {
		if peer >= 0 {
			s.receive(peer, s.outBlock(edge))
		}
	}
	s.wait()
}

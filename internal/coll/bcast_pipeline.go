package coll

const (
	pipedBytes = 64 << 10 // the shortest piece, which still leaves without an offer
	maxPiped   = 256      // pieces, which bounds the schedule
)

// bcastPipeline cuts the message into m pieces, each of which a rank passes on
// while it receives the next. The hosts' leaders form a chain, at a cost of
// (m+H)(α + nβ/m), or a binary tree if there are more hosts than pieces. A leader
// feeds one rank of its host, at the top of a binary tree of the others.
func bcastPipeline(s *Schedule) {
	p, data := s.Hosts, s.message(s.Rank == s.Root)
	size := max(pipedBytes, (s.Bytes+maxPiped-1)/maxPiped)
	pieces, fan := (s.Bytes+size-1)/size, 1
	if pieces < p.hosts() {
		fan = 2
	}

	// Hosts count from the root's, and the ranks of one from its leader.
	host, index := p.locate(s.Rank)
	rootHost, _ := p.locate(s.Root)
	leader := func(node int) int { return p.leader(p.host((rootHost+node)%p.hosts()), s.Root) }
	node, here := (host-rootHost+p.hosts())%p.hosts(), p.host(host)
	_, lead := p.locate(leader(node))
	resident := func(i int) int { return p.rank(here.first + (lead+i)%here.size()) }
	i := (index - lead + here.size()) % here.size()

	parent, children := resident(i/2), make([]int, 0, 3)
	if i == 0 {
		parent = leader(max(node-1, 0) / fan)
		for child := fan*node + 1; child <= fan*node+fan && child < p.hosts(); child++ {
			children = append(children, leader(child))
		}
	}
	for child := max(2*i, 1); child <= 2*i+1 && child < here.size(); child++ {
		children = append(children, resident(child))
	}

	piece := func(j int) Span { return data.part(j*size, min(size, s.Bytes-j*size)) }
	for j := 0; j <= pieces; j++ {
		for _, child := range children {
			if j > 0 {
				s.send(child, piece(j-1))
			}
		}
		if s.Rank != s.Root && j < pieces {
			s.receive(parent, piece(j))
		}
		s.wait()
	}
}

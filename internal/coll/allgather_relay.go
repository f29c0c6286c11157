package coll

// allgatherRelay has each rank send its block to one rank of every other host,
// which hands it to its neighbours while it waits for the next. No block is
// copied on the way, and on hosts of equal size each rank spends (H-1)(α + nβ)
// on the network.
func allgatherRelay(s *Schedule) {
	p := s.Hosts
	host, index := p.locate(s.Rank)
	here := p.host(host)
	block := func(place int) Span { return s.outBlock(p.rank(place)) }
	// The i'th rank of this host has the i'th block of a batch.
	handOut := func(batch stretch) {
		for distance := 1; distance < here.size() && batch.size() > 0; distance++ {
			to, from := (index+distance)%here.size(), (index+here.size()-distance)%here.size()
			if index < batch.size() {
				s.send(p.rank(here.first+to), block(batch.first+index))
			}
			if from < batch.size() {
				s.receive(p.rank(here.first+from), block(batch.first+from))
			}
		}
	}

	s.copy(s.outBlock(s.Rank), s.contribution())
	latest := here
	for distance := 1; distance < p.hosts(); distance++ {
		to, from := p.host((host+distance)%p.hosts()), p.host((host+p.hosts()-distance)%p.hosts())
		for turn := 0; turn*p.smallest < p.largest; turn++ { // a small host takes a large one's blocks in turns
			if index/to.size() == turn {
				s.send(p.rank(to.first+index%to.size()), s.contribution())
			}
			handOut(latest)
			first := from.first + turn*here.size()
			if latest = (stretch{first, min(first+here.size(), from.end)}); index < latest.size() {
				s.receive(p.rank(first+index), block(first+index))
			}
			s.wait()
		}
	}
	handOut(latest)
	s.wait()
}

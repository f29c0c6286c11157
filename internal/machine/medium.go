package machine

// A bus is one medium that all hosts share, as in the first Ethernet. Collisions
// cost nothing beyond what the link's rate says.
type bus struct{}

func (bus) route(p *path, _, _ int32) { p.links, p.hops = append(p.links, 0), 1 }

// A tokenRing is one medium too, as in FDDI. Messages go one way round, and so
// does the token, from one sender to the next.
type tokenRing struct{ hosts, holder int32 }

func (r *tokenRing) route(p *path, from, to int32) {
	p.links = append(p.links, 0)
	p.hops, p.handover = (to-from+r.hosts)%r.hosts, (from-r.holder+r.hosts)%r.hosts
	r.holder = from
}

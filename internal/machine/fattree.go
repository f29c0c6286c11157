package machine

import "cmp"

// A fatTree has as many levels of switches as its hosts need. A message's hops
// are the switches that it passes. Of a subtree's links up and down, it takes
// those that its destination selects, so that a shift of all hosts meets nothing.
type fatTree struct{ levels []level }

// A level is the links that lead up from the subtrees of one size, and down to them.
type level struct{ first, hosts, width int32 }

func newFatTree(t Topology, hosts int32) (router, int32) {
	tree, links := &fatTree{}, ports(hosts)
	arity := int64(cmp.Or(t.Arity, 16))
	for size := arity; size < int64(hosts); size *= arity {
		l := level{first: links, hosts: int32(size), width: max(int32(size)/int32(cmp.Or(t.Taper, 1)), 1)}
		tree.levels = append(tree.levels, l)
		links += 2 * l.width * ((hosts-1)/l.hosts + 1)
	}
	return tree, links
}

func (t *fatTree) route(p *path, from, to int32) {
	crossbar{}.route(p, from, to)
	for _, l := range t.levels {
		up, down, lane := from/l.hosts, to/l.hosts, to%l.width
		if up == down {
			return
		}
		p.links = append(p.links, l.first+2*(up*l.width+lane), l.first+2*(down*l.width+lane)+1)
		p.hops += 2
	}
}

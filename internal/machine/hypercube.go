package machine

import "math/bits"

// A hypercube joins hosts whose numbers differ in one bit. A message corrects
// the lowest bit first, as on the iPSC. A job takes the least cube that holds it.
type hypercube struct{ first, dimensions int32 }

func newHypercube(hosts int32) (router, int32) {
	c := hypercube{ports(hosts), int32(bits.Len32(uint32(hosts - 1)))}
	return c, c.first + c.dimensions<<c.dimensions
}

func (c hypercube) route(p *path, from, to int32) {
	crossbar{}.route(p, from, to)
	for p.hops = 0; from != to; p.hops++ {
		d := int32(bits.TrailingZeros32(uint32(from ^ to)))
		p.links = append(p.links, c.first+from*c.dimensions+d)
		from ^= 1 << d
	}
}

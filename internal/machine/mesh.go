package machine

import (
	"cmp"
	"math"
)

// A mesh is a grid, whose first coordinate varies fastest with a host's number.
// A message crosses one dimension after another, and in a torus takes the
// shorter way round each.
type mesh struct {
	first int32
	sides []int32
	wraps bool
}

func newMesh(t Topology, hosts int32) (router, int32) {
	m, nodes := &mesh{first: ports(hosts), wraps: t.Kind == Torus}, int32(1)
	dimensions := cmp.Or(len(t.Sides), t.Dimensions, 2)
	for d := range dimensions {
		var side int32
		if d < len(t.Sides) {
			side = int32(t.Sides[d])
		}
		if side == 0 || d == dimensions-1 {
			side = max(side, evenSide((hosts+nodes-1)/nodes, dimensions-d))
		}
		m.sides, nodes = append(m.sides, side), nodes*side
	}
	return m, m.first + 2*nodes*int32(dimensions)
}

// evenSide returns the first side of a grid for so many hosts: the root, or if a
// number not far above that divides them, so that no row is left ragged, that.
func evenSide(hosts int32, dimensions int) int32 {
	const rounding = 1e-9
	root := int32(math.Ceil(math.Pow(float64(hosts), 1/float64(dimensions)) - rounding))
	for side := root; side < 2*root; side++ {
		if hosts%side == 0 {
			return side
		}
	}
	return root
}

func (m *mesh) route(p *path, from, to int32) {
	crossbar{}.route(p, from, to)
	p.hops = m.walk(p, from, to)
}

// walk adds the links between the routers of two hosts, and returns their number.
func (m *mesh) walk(p *path, at, to int32) (hops int32) {
	stride := int32(1)
	for d, side := range m.sides {
		x, goal := at/stride%side, to/stride%side
		step, way := int32(1), 2*int32(d)
		if forward := goal - x; m.wraps && 2*((forward+side)%side) > side || !m.wraps && forward < 0 {
			step, way = -1, way+1
		}
		for ; x != goal; hops++ {
			p.links = append(p.links, m.first+at*2*int32(len(m.sides))+way)
			next := x + step
			if next < 0 || next == side {
				next -= step * side
			}
			at, x = at+(next-x)*stride, next
		}
		stride *= side
	}
	return hops
}

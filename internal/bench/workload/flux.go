package workload

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/internal/kernel/probe"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// Flux is BECAUSE 2.1.5, the contribution loop on a mesh of hexahedra with n×n×n nodes, for n
// from 2 up. The mesh is cut into slices. Each rank goes through its elements, and then swaps
// the sums on its faces with its neighbours, with no overlap of the two.
//
// A rank starts with its elements and their nodes, and ends with the whole flux at all those nodes.
//
// The paper does not give the formula. This one is diffusion: an element finds the gradient of a
// potential at its centre, and adds to each corner the flux through that corner's quarters of its three
// middle planes. It knows the mesh only as a list of corners and their coordinates.
func Flux(n int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		f := &flux{comm: c, meter: work.On(c), kernels: probe.Fastest(), n: n}
		first, end := fft.Block(c, n-1)
		if first == end { // there are more ranks than layers
			return f, nil
		}
		f.firstLayer = first
		f.build(end - first)
		plane := n * n
		if first > 0 {
			f.faces = append(f.faces, face{c.Rank() - 1, f.sums[:plane], make([]float64, plane)})
		}
		if end < n-1 {
			f.faces = append(f.faces, face{c.Rank() + 1, f.sums[len(f.sums)-plane:], make([]float64, plane)})
		}
		return f, nil
	}
}

// elementFlops counts the operations of addFlux.
const elementFlops = 4*13 + 3*9 + 5 + 2 + 18 + 3*5 + 8 + 8

type flux struct {
	comm       *mpi.Comm
	meter      work.Meter
	kernels    *probe.Kernels
	n          int
	firstLayer int

	elements []hexahedron
	nodes    []meshNode
	sums     []float64 // for each node
	faces    []face
	requests []mpi.Request
}

// In a hexahedron, bit d of a corner's number says at which end of axis d it lies.
type hexahedron struct {
	corners      [8]int32
	conductivity float64
}

type meshNode struct{ x, y, z, potential float64 }

// A face is the nodes that a rank shares with a neighbour.
type face struct {
	rank        int
	own, theirs []float64
}

// The mesh is a sheared lattice and the potential is linear, so that the answer is known in closed
// form. Random conductivities keep it from cancelling.
func lattice() (edges [3]r3.Vec, gradient r3.Vec) {
	return [3]r3.Vec{{X: 1, Y: 0.1, Z: 0.2}, {X: 0.3, Y: 0.9, Z: -0.1}, {X: -0.2, Y: 0.25, Z: 1.1}}, r3.Vec{X: 0.7, Y: -1.3, Z: 0.4}
}

func (f *flux) conductivity(i, j, k int) float64 { return 1 + randomElement(k, j*f.n+i) }

// place returns the indices in the whole lattice of one of the caller's nodes.
func (f *flux) place(node int) (i, j, k int) {
	return node % f.n, node / f.n % f.n, f.firstLayer + node/(f.n*f.n)
}

func (f *flux) build(layers int) {
	n := f.n
	edges, gradient := lattice()
	f.nodes, f.sums = make([]meshNode, n*n*(layers+1)), make([]float64, n*n*(layers+1))
	f.elements = make([]hexahedron, 0, (n-1)*(n-1)*layers)
	for node := range f.nodes {
		i, j, k := f.place(node)
		p := r3.Add(r3.Add(r3.Scale(float64(i), edges[0]), r3.Scale(float64(j), edges[1])), r3.Scale(float64(k), edges[2]))
		f.nodes[node] = meshNode{p.X, p.Y, p.Z, r3.Dot(gradient, p)}
		if i < n-1 && j < n-1 && k < f.firstLayer+layers {
			e := hexahedron{conductivity: f.conductivity(i, j, k)}
			for corner := range e.corners {
				e.corners[corner] = int32(node + corner&1 + corner>>1&1*n + corner>>2*n*n)
			}
			f.elements = append(f.elements, e)
		}
	}
}

func (f *flux) flops() float64 { return elementFlops * math.Pow(float64(f.n-1), 3) }
func (f *flux) free() error    { return nil }

func (f *flux) run() error {
	f.meter.Do(elementFlops*float64(len(f.elements)), func() {
		clear(f.sums)
		for i := range f.elements {
			f.elements[i].addFlux(f.sums, f.nodes)
		}
	})
	f.requests = f.requests[:0]
	for _, face := range f.faces {
		f.requests = append(f.requests, mpi.Irecv(f.comm, face.theirs, face.rank, 0), mpi.Isend(f.comm, face.own, face.rank, 0))
	}
	if err := mpi.Waitall(f.requests...); err != nil {
		return err
	}
	for _, face := range f.faces {
		f.meter.Do(float64(len(face.own)), func() { f.kernels.Add(face.own, face.own, face.theirs) })
	}
	return nil
}

func (e *hexahedron) addFlux(sums []float64, nodes []meshNode) {
	c := &e.corners
	n0, n1, n2, n3 := &nodes[c[0]], &nodes[c[1]], &nodes[c[2]], &nodes[c[3]]
	n4, n5, n6, n7 := &nodes[c[4]], &nodes[c[5]], &nodes[c[6]], &nodes[c[7]]
	var a, b, d r3.Vec // the axes, each four times its length
	a.X, b.X, d.X = alongAxes(n7.x-n0.x, n1.x-n6.x, n2.x-n5.x, n4.x-n3.x)
	a.Y, b.Y, d.Y = alongAxes(n7.y-n0.y, n1.y-n6.y, n2.y-n5.y, n4.y-n3.y)
	a.Z, b.Z, d.Z = alongAxes(n7.z-n0.z, n1.z-n6.z, n2.z-n5.z, n4.z-n3.z)
	ua, ub, ud := alongAxes(n7.potential-n0.potential, n1.potential-n6.potential, n2.potential-n5.potential, n4.potential-n3.potential)

	// The middle planes are each 16 times their area, and the volume is 64 times its own.
	pa, pb, pd := r3.Cross(b, d), r3.Cross(d, a), r3.Cross(a, b)
	scale := e.conductivity / (64 * r3.Dot(a, pa))
	q := r3.Scale(scale, r3.Add(r3.Add(r3.Scale(ua, pa), r3.Scale(ub, pb)), r3.Scale(ud, pd)))
	fa, fb, fd := r3.Dot(q, pa), r3.Dot(q, pb), r3.Dot(q, pd)

	across := func(to, from int32, flux float64) {
		sums[to] += flux
		sums[from] -= flux
	}
	across(c[7], c[0], fa+fb+fd)
	across(c[1], c[6], fa-fb-fd)
	across(c[2], c[5], fb-fa-fd)
	across(c[4], c[3], fd-fa-fb)
}

// alongAxes turns a quantity's differences along the diagonals that end at corners 7, 1, 2 and 4
// into the sums of its differences along the four edges of each axis.
func alongAxes(d7, d1, d2, d4 float64) (a, b, c float64) {
	return d7 + d1 - d2 - d4, d7 + d2 - d1 - d4, d7 + d4 - d1 - d2
}

// check works out the flux at each of the caller's nodes from the lattice, with no mesh and no messages.
func (f *flux) check() (Accuracy, error) {
	edges, gradient := lattice()
	var quarter [3]float64
	for d := range quarter {
		quarter[d] = r3.Dot(gradient, r3.Cross(edges[(d+1)%3], edges[(d+2)%3])) / 4
	}
	var worst float64
	for node, got := range f.sums {
		i, j, k := f.place(node)
		var want float64
		for corner := range 8 {
			a, b, c := corner&1, corner>>1&1, corner>>2
			if min(i-a, j-b, k-c) >= 0 && max(i-a, j-b, k-c) < f.n-1 {
				want += f.conductivity(i-a, j-b, k-c) * (float64(2*a-1)*quarter[0] + float64(2*b-1)*quarter[1] + float64(2*c-1)*quarter[2])
			}
		}
		worst = max(worst, math.Abs(got-want))
	}
	return relativeError(worst), nil
}

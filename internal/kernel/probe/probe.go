// Package probe has the loops over vectors with which the benchmarks measure a processor and its
// memory. The solvers of package sparse use them too.
//
// The assembly takes whole vectors, and the loop in each method, which is its twin, takes the
// rest. The two may round differently. All operands must be at least as long as the first, which
// may also be one of them. The program in ../gen/linalg writes the files named kernels_*.
package probe

import (
	"math"

	"github.com/parley-mpi/parley/internal/kernel/isa"
)

//go:generate go run -C ../gen ./linalg -dir ../probe

const (
	maxLanes = 8
	// maxRun bounds the elements in one call of the assembly, which cannot be preempted.
	maxRun = 1 << 17
)

// Kernels are the loops of one instruction set. They serve one goroutine at a time.
type Kernels struct {
	assembly
	partial [maxLanes]float64 // here, since an argument would escape to the heap
}

// assembly lists the generated routines of an instruction set. The zero value has none.
type assembly struct {
	lanes  int // elements in a vector
	chains int // the vectors that spin works on

	copy, scale, add, triad, affine, productPlus, multiplyAdd pass
	// These start from s in each lane, and store one vector.
	dot, max pass
	spin     func(sums *float64, rounds int, one uint64)
}

// A pass goes through so many bytes of the operands that it needs. It takes two numbers as their bits.
type pass func(dst, x, y, z *float64, bytes int, s, t uint64)

// New returns the kernels of an instruction set, which must be usable.
func New(set isa.Set) *Kernels { return &Kernels{assembly: generated(set)} }

// Fastest returns the kernels of the fastest set.
func Fastest() *Kernels { return New(isa.Usable()[0]) }

// run applies p to the whole vectors of dst, and returns how many elements those are.
func (k *Kernels) run(p pass, dst, x, y, z []float64, s, t float64) int {
	whole := len(dst) & -k.lanes
	x, y, z = x[:whole], y[:whole], z[:whole]
	for i := 0; i < whole; i += maxRun {
		p(&dst[i], &x[i], &y[i], &z[i], 8*min(maxRun, whole-i), math.Float64bits(s), math.Float64bits(t))
	}
	return whole
}

// Copy sets dst = x. Unlike the built-in function, it never stores past the caches.
func (k *Kernels) Copy(dst, x []float64) {
	for i := k.run(k.copy, dst, x, x, x, 0, 0); i < len(dst); i++ {
		dst[i] = x[i]
	}
}

// Scale sets dst = s·x.
func (k *Kernels) Scale(dst, x []float64, s float64) {
	for i := k.run(k.scale, dst, x, x, x, s, 0); i < len(dst); i++ {
		dst[i] = s * x[i]
	}
}

// Add sets dst = x + y.
func (k *Kernels) Add(dst, x, y []float64) {
	for i := k.run(k.add, dst, x, y, y, 0, 0); i < len(dst); i++ {
		dst[i] = x[i] + y[i]
	}
}

// Triad sets dst = x + s·y.
func (k *Kernels) Triad(dst, x, y []float64, s float64) {
	for i := k.run(k.triad, dst, x, y, y, s, 0); i < len(dst); i++ {
		dst[i] = x[i] + s*y[i]
	}
}

// Affine sets dst = s·x + t.
func (k *Kernels) Affine(dst, x []float64, s, t float64) {
	for i := k.run(k.affine, dst, x, x, x, s, t); i < len(dst); i++ {
		dst[i] = s*x[i] + t
	}
}

// ProductPlus sets dst = x·y + t, element by element.
func (k *Kernels) ProductPlus(dst, x, y []float64, t float64) {
	for i := k.run(k.productPlus, dst, x, y, y, 0, t); i < len(dst); i++ {
		dst[i] = x[i]*y[i] + t
	}
}

// MultiplyAdd sets dst = x·y + z, element by element.
func (k *Kernels) MultiplyAdd(dst, x, y, z []float64) {
	for i := k.run(k.multiplyAdd, dst, x, y, z, 0, 0); i < len(dst); i++ {
		dst[i] = x[i]*y[i] + z[i]
	}
}

// fold applies p to as many whole vectors as one call takes. It returns their elements, and the lanes of the result.
func (k *Kernels) fold(p pass, x, y []float64, start float64) (int, []float64) {
	n := min(len(x), maxRun) & -k.lanes
	_ = y[n-1]
	p(&k.partial[0], &x[0], &y[0], nil, 8*n, math.Float64bits(start), 0)
	return n, k.partial[:k.lanes]
}

// Dot returns the sum of x·y.
func (k *Kernels) Dot(x, y []float64) (sum float64) {
	for len(x)&-k.lanes > 0 {
		n, lanes := k.fold(k.dot, x, y, 0)
		sum, x, y = sum+total(lanes), x[n:], y[n:]
	}
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Max returns the greatest element of x, which has no NaN, or -Inf if there is none.
func (k *Kernels) Max(x []float64) float64 {
	best := math.Inf(-1)
	for len(x)&-k.lanes > 0 {
		n, lanes := k.fold(k.max, x, x, best)
		best, x = greatest(best, lanes), x[n:]
	}
	return greatest(best, x)
}

func total(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum
}

func greatest(best float64, x []float64) float64 {
	for _, v := range x {
		if v > best {
			best = v
		}
	}
	return best
}

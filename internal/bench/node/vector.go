package node

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/internal/kernel/probe"
)

// A VectorOp is one of the five operations in Table 2 of the BECAUSE paper.
type VectorOp int

// The operations. Each leaves its result in w, or in w's first element.
const (
	Affine      VectorOp = iota // 2x + 1
	Product                     // x·y + 1
	MultiplyAdd                 // x·y + z
	Dot                         // Σ x·y
	Max                         // max x
	VectorOps                   // their number
)

func (op VectorOp) String() string {
	return [...]string{"affine", "product", "multiply_add", "dot", "max"}[op]
}

// Flops returns the operations for each element. A comparison counts as one.
func (op VectorOp) Flops() int { return [...]int{2, 2, 2, 2, 1}[op] }

// Vectors are operands for the operations. They hold small integers, so results are exact.
type Vectors struct {
	kernels    *probe.Kernels
	w, x, y, z []float64
}

// NewVectors makes vectors of n elements, which take 32n bytes in all.
func NewVectors(n int) *Vectors {
	// One block with odd gaps keeps the vectors from meeting in the same sets of a cache.
	stride := linalg.Stride[float64](n + 64)
	all := huge.Make[float64](4 * stride)
	v := &Vectors{probe.Fastest(), all[:n], all[stride:][:n], all[2*stride:][:n], all[3*stride:][:n]}
	for i := range n {
		v.x[i], v.y[i], v.z[i] = float64(i*37%1009), float64(i%7-2), float64(i%11)
	}
	return v
}

// Timer returns a timer of an operation, once that has given the right result.
func (v *Vectors) Timer(op VectorOp) (*Timer, error) {
	timer := NewTimer(batchSpan, func(repeats int) { v.repeat(op, repeats) })
	return timer, v.check(op)
}

func (v *Vectors) repeat(op VectorOp, repeats int) {
	k, w, x, y, z := v.kernels, v.w, v.x, v.y, v.z
	for range repeats {
		switch op {
		case Affine:
			k.Affine(w, x, 2, 1)
		case Product:
			k.ProductPlus(w, x, y, 1)
		case MultiplyAdd:
			k.MultiplyAdd(w, x, y, z)
		case Dot:
			w[0] = k.Dot(x, y)
		default:
			w[0] = k.Max(x)
		}
	}
}

func (v *Vectors) check(op VectorOp) error {
	var dot float64
	for i, x := range v.x {
		xy := x * v.y[i]
		dot += xy
		if op < Dot {
			if want := [...]float64{2*x + 1, xy + 1, xy + v.z[i]}[op]; v.w[i] != want {
				return fmt.Errorf("the %v operation is wrong: element %d is %v, not %v", op, i, v.w[i], want)
			}
		}
	}
	if want, ok := map[VectorOp]float64{Dot: dot, Max: slices.Max(v.x)}[op]; ok && v.w[0] != want {
		return fmt.Errorf("the %v operation is wrong: it gives %v, not %v", op, v.w[0], want)
	}
	return nil
}

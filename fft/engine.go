package fft

import (
	"math"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

// A direction is that of a transform.
type direction int

const (
	forward direction = iota
	inverse
)

func (d direction) String() string { return [...]string{"Forward", "Inverse"}[d] }

// scale returns the factor in a transform of n elements.
func (d direction) scale(n int) float64 {
	if d == inverse {
		return 1 / float64(n)
	}
	return 1
}

// An engine builds and runs the parts of a transform in one direction.
type engine struct {
	*butterfly.Unit
	set  isa.Set
	sign float64 // of the exponent
}

// A transform is that of count rows, or of count columns, of one length. Dst and
// src are either the same or apart.
type transform interface {
	run(dst, src matrix, count int)
}

func newEngine(set isa.Set, d direction) engine {
	sign := float64(2*d - 1)
	return engine{butterfly.NewUnit(set, sign), set, sign}
}

func (e engine) opposite() engine { return engine{butterfly.NewUnit(e.set, -e.sign), e.set, -e.sign} }

// root returns scale * exp(±2πi k/n), for k ≥ 0. It reduces the angle to the first
// octant in integers, so that the error does not grow with k.
func (e engine) root(k, n int, scale float64) complex128 {
	eighths := k % n * 8
	octant, rest := eighths/n, eighths%n
	if octant%2 == 1 {
		rest = n - rest
	}
	sin, cos := math.Sincos(math.Pi / 4 * (float64(rest) / float64(n)))
	if (octant+1)%4 >= 2 {
		sin, cos = cos, sin
	}
	if octant >= 4 {
		sin = -sin
	}
	if 2 <= octant && octant < 6 {
		cos = -cos
	}
	return complex(cos*scale, e.sign*sin*scale)
}

// roots returns all n of them.
func (e engine) roots(n int, scale float64) []complex128 {
	roots := make([]complex128, n)
	for k := range roots {
		roots[k] = e.root(k, n, scale)
	}
	return roots
}

// perDirection holds something for each direction. The inverse one is made on first use.
type perDirection[T any] struct {
	made  [2]*T
	build func(direction) T
}

func newPerDirection[T any](build func(direction) T) *perDirection[T] {
	p := &perDirection[T]{build: build}
	p.get(forward)
	return p
}

func (p *perDirection[T]) get(d direction) T {
	if p.made[d] == nil {
		p.made[d] = new(p.build(d))
	}
	return *p.made[d]
}

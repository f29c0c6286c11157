package fft

import (
	"math/cmplx"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
)

// halfLen returns the length of the spectrum of n real numbers.
func halfLen(n int) int { return n/2 + 1 }

// realRows transforms packed rows of n real numbers, in its engine's direction only.
type realRows interface {
	forward(dst matrix, src []float64)
	inverse(dst []float64, src matrix)
}

func (e engine) newRealRows(n int, d direction) realRows {
	// A block is long enough for short rows to share vectors, and stays in the cache.
	block := max(1, 1024/n)
	if n%2 == 1 {
		return &oddRows{n, block, e.newRows(n, d.scale(n)), newMatrix(block, n)}
	}
	factors := butterfly.Make(n / 4)
	for i := range factors {
		factors[i] = complex(0, e.sign) * e.root(i+1, n, 0.5)
	}
	return &evenRows{e, n, block, e.newRows(n/2, d.scale(n/2)), factors}
}

// evenRows takes the numbers in pairs, as half as many complex ones.
type evenRows struct {
	engine
	n, block int
	half     transform
	factors  []complex128
}

func (r *evenRows) forward(dst matrix, src []float64) {
	h := r.n / 2
	pairs := packed(butterfly.Pairs(src), h)
	inBlocks(len(src)/r.n, r.block, func(first, count int) {
		r.half.run(dst.From(first, 0), pairs.From(first, 0), count)
		for i := range count {
			y := dst.Row(first+i, h+1)
			y[0], y[h] = complex(real(y[0])+imag(y[0]), 0), complex(real(y[0])-imag(y[0]), 0)
		}
		r.Untangle(dst.From(first, 1), dst.From(first, 1), count, h-1, r.factors)
	})
}

func (r *evenRows) inverse(dst []float64, src matrix) {
	h := r.n / 2
	pairs := packed(butterfly.Pairs(dst), h)
	inBlocks(len(dst)/r.n, r.block, func(first, count int) {
		for i := range count {
			y, z := src.Row(first+i, h+1), pairs.Row(first+i, h)
			z[0] = complex((real(y[0])+real(y[h]))/2, (real(y[0])-real(y[h]))/2)
		}
		r.Untangle(pairs.From(first, 1), src.From(first, 1), count, h-1, r.factors)
		r.half.run(pairs.From(first, 0), pairs.From(first, 0), count)
	})
}

// oddRows takes each number as a complex one.
type oddRows struct {
	n, block int
	full     transform
	work     matrix
}

func (r *oddRows) forward(dst matrix, src []float64) {
	inBlocks(len(src)/r.n, r.block, func(first, count int) {
		for i := range count {
			z := r.work.Row(i, r.n)
			for j, x := range src[(first+i)*r.n:][:r.n] {
				z[j] = complex(x, 0)
			}
		}
		r.full.run(r.work, r.work, count)
		copyRows(dst.From(first, 0), r.work, count, halfLen(r.n))
	})
}

func (r *oddRows) inverse(dst []float64, src matrix) {
	inBlocks(len(dst)/r.n, r.block, func(first, count int) {
		for i := range count {
			y, z := src.Row(first+i, halfLen(r.n)), r.work.Row(i, r.n)
			z[0] = complex(real(y[0]), 0)
			for k := 1; k < len(y); k++ {
				z[k], z[r.n-k] = y[k], cmplx.Conj(y[k])
			}
		}
		r.full.run(r.work, r.work, count)
		for i := range count {
			x := dst[(first+i)*r.n:][:r.n]
			for j, z := range r.work.Row(i, r.n) {
				x[j] = real(z)
			}
		}
	})
}

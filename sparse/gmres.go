package sparse

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/parley-mpi/parley/mpi"
)

const restart = 50

// GMRES solves A·x = b for a square matrix by the generalized minimal residual
// method, starting from the x that it is given. Its residual never grows. It
// keeps up to 54 vectors, and restarts after every 50 iterations.
//
// An iteration costs a product, a preconditioning, three sums over the ranks, and
// three passes over the vectors so far.
func (a *Matrix) GMRES(x, b []float64, o Options) (Result, error) {
	return a.iterate(x, b, o, minimalResidual)
}

func minimalResidual(it *iteration, d, r []float64) {
	var (
		basis    = [][]float64{r}
		upper    = make([]float64, restart*restart) // the Hessenberg matrix, rotated
		cos, sin [restart]float64
		g        = [restart + 1]float64{1} // r in the basis, rotated
		z        = it.vector(0)
	)
	k := 0
	for more := true; more && k < restart; k++ {
		w := it.vector(k + 1)
		it.precondition(z, basis[k])
		it.mul(w, z)
		h, length := it.orthogonalize(w, basis)
		for i := range k {
			h[i], h[i+1] = cos[i]*h[i]+sin[i]*h[i+1], cos[i]*h[i+1]-sin[i]*h[i]
		}
		pivot := math.Hypot(h[k], length)
		if pivot == 0 { // the matrix is singular
			break
		}
		cos[k], sin[k], h[k] = h[k]/pivot, length/pivot, pivot
		for i, v := range h {
			upper[i*restart+k] = v
		}
		g[k], g[k+1] = cos[k]*g[k], -sin[k]*g[k]
		more = it.proceed(math.Abs(g[k+1]))
		it.scale(1/length, w)
		basis = append(basis, w)
	}
	blas64.Trsv(blas.NoTrans,
		blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: k, Stride: restart, Data: upper},
		blas64.Vector{N: k, Inc: 1, Data: g[:]})
	clear(z)
	for i, v := range basis[:k] {
		it.addScaled(z, g[i], v)
	}
	it.precondition(d, z)
}

// orthogonalize removes from w its parts along the basis, and returns those and
// the length of the rest. Classical Gram-Schmidt needs one sum over the ranks for
// all parts, and done twice it is as accurate as the modified kind.
func (it *iteration) orthogonalize(w []float64, basis [][]float64) (parts []float64, length float64) {
	parts, again := make([]float64, len(basis)), make([]float64, len(basis))
	it.project(w, basis, nil, parts)
	it.reduce(mpi.Sum, parts)
	it.project(w, basis, parts, again)
	it.reduce(mpi.Sum, again)
	it.project(w, basis, again, nil)
	floats.Add(parts, again)
	return parts, math.Sqrt(it.sum(it.dot(w, w)))
}

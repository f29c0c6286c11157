package sparse

import "math"

// MINRES solves A·x = b for a symmetric matrix that need not be definite, by the
// method of Paige and Saunders, starting from the x that it is given. The
// preconditioner must be positive definite.
//
// An iteration costs a product, a preconditioning and two sums over the ranks.
func (a *Matrix) MINRES(x, b []float64, o Options) (Result, error) {
	return a.iterate(x, b, o, symmetricMinimalResidual)
}

// Lanczos's recurrence makes the matrix tridiagonal, with alpha on the diagonal
// and beta beside it, and rotations make that triangular as it grows.
func symmetricMinimalResidual(it *iteration, d, r []float64) {
	previous, z, next := it.vector(0), it.vector(1), it.vector(2)
	w, olderW := it.vector(3), it.vector(4) // the directions of search
	clear(previous)
	clear(w)
	clear(olderW)
	it.precondition(z, r)
	first := it.weightedNorm(r, z)
	beta, oldBeta, length := first, 1.0, first
	cos, sin := -1.0, 0.0
	var above, farAbove float64 // the diagonal, in the next column
	for beta > 0 {
		it.scale(1/beta, z)
		it.mul(next, z)
		it.addScaled(next, -beta/oldBeta, previous)
		alpha := it.sum(it.dot(z, next))
		it.addScaled(next, -alpha/beta, r)
		previous, r, next = r, next, previous

		diagonal := sin*above - cos*alpha
		it.addScaledTo(olderW, z, -farAbove, olderW)
		it.addScaled(olderW, -(cos*above + sin*alpha), w)
		w, olderW = olderW, w

		it.precondition(z, r)
		oldBeta, beta = beta, it.weightedNorm(r, z)
		pivot := math.Hypot(diagonal, beta)
		if !(pivot > 0) {
			return
		}
		above, farAbove = -cos*beta, sin*beta
		cos, sin = diagonal/pivot, beta/pivot
		it.scale(1/pivot, w)
		it.addScaled(d, cos*length, w)
		if length *= sin; !it.proceed(length / first) {
			return
		}
	}
}

// weightedNorm returns the length of r in the preconditioner's norm, given z = M⁻¹·r.
func (it *iteration) weightedNorm(r, z []float64) float64 {
	square := it.sum(it.dot(r, z))
	if square < 0 {
		it.verdict = failf(ErrNotPositiveDefinite, "the preconditioner, as iteration %d shows", it.Iterations+1)
	}
	return math.Sqrt(square)
}

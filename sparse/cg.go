package sparse

import "math"

// CG solves A·x = b by preconditioned conjugate gradients, starting from the x
// that it is given. The matrix and the preconditioner must be symmetric and
// positive definite. If either shows that it is not, the error is
// [ErrNotPositiveDefinite].
//
// An iteration costs a product, a preconditioning and two sums over the ranks.
func (a *Matrix) CG(x, b []float64, o Options) (Result, error) {
	return a.iterate(x, b, o, conjugateGradients)
}

func conjugateGradients(it *iteration, d, r []float64) {
	p, z := it.vector(0), it.vector(1)
	q := z // z is free while q is needed
	it.precondition(p, r)
	rz := it.sum(it.dot(r, p))
	for {
		it.mul(q, p)
		pq := it.sum(it.dot(p, q))
		if pq <= 0 || rz <= 0 {
			culprit := "matrix"
			if rz <= 0 {
				culprit = "preconditioner"
			}
			it.verdict = failf(ErrNotPositiveDefinite, "the %s, as iteration %d shows", culprit, it.Iterations+1)
			return
		}
		alpha := rz / pq
		it.addScaled(d, alpha, p)
		it.addScaled(r, -alpha, q)
		it.precondition(z, r)
		rr, next := it.sums(it.dot(r, r), it.dot(r, z))
		if !it.proceed(math.Sqrt(rr)) {
			return
		}
		it.addScaledTo(p, z, next/rz, p)
		rz = next
	}
}

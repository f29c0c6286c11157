package sparse

import "math"

// BiCGStab solves A·x = b for a square matrix by van der Vorst's stabilized
// biconjugate gradients, starting from the x that it is given. It is usually the
// quickest method for a matrix that is not symmetric, but its residual is
// erratic, and it can fail where [Matrix.GMRES] does not.
//
// An iteration costs two products, two preconditionings and three sums over the ranks.
func (a *Matrix) BiCGStab(x, b []float64, o Options) (Result, error) {
	return a.iterate(x, b, o, stabilizedGradients)
}

func stabilizedGradients(it *iteration, d, r []float64) {
	shadow, p, v, t, z := it.vector(0), it.vector(1), it.vector(2), it.vector(3), it.vector(4)
	copy(shadow, r)
	copy(p, r)
	for rho := 1.0; ; {
		it.precondition(z, p)
		it.mul(v, z)
		alpha := rho / it.sum(it.dot(shadow, v))
		if math.IsInf(alpha, 0) {
			return
		}
		it.addScaled(d, alpha, z)
		it.addScaled(r, -alpha, v)

		it.precondition(z, r)
		it.mul(t, z)
		omega, tt := it.sums(it.dot(t, r), it.dot(t, t))
		if tt > 0 {
			omega /= tt
		}
		it.addScaled(d, omega, z)
		it.addScaled(r, -omega, t)

		rr, next := it.sums(it.dot(r, r), it.dot(shadow, r))
		if !it.proceed(math.Sqrt(rr)) || next == 0 || omega == 0 {
			return
		}
		it.addScaled(p, -omega, v)
		it.addScaledTo(p, r, next/rho*alpha/omega, p)
		rho = next
	}
}

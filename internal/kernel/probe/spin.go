package probe

import "math"

// Spin does at least one round of multiply-adds that are independent and touch no memory.
// Each adds 1·1 to a register, so on a sound processor their sum is their count.
func (k *Kernels) Spin(rounds int) (count int, sum float64) {
	if rounds = max(rounds, 1); k.lanes == 0 {
		return twinChains * rounds, spinTwin(rounds, 1)
	}
	k.spin(&k.partial[0], rounds, math.Float64bits(1))
	return k.lanes * k.chains * rounds, total(k.partial[:k.lanes])
}

const twinChains = 12

// spinTwin is not inlined, lest the compiler learn that one is 1. Its sums start
// apart, or they would be computed as one.
//
//go:noinline
func spinTwin(rounds int, one float64) float64 {
	a, b, c, d, e, f, g, h, i, j, k, l := -6., -5., -4., -3., -2., -1., 1., 2., 3., 4., 5., 6.
	for range rounds {
		a, b, c, d, e, f = a*one+one, b*one+one, c*one+one, d*one+one, e*one+one, f*one+one
		g, h, i, j, k, l = g*one+one, h*one+one, i*one+one, j*one+one, k*one+one, l*one+one
	}
	return a + b + c + d + e + f + g + h + i + j + k + l
}

// CyclesPerRound is the length of a round of [Tick].
const CyclesPerRound = 16

// Tick does rounds of integer operations, each of which takes one cycle and needs the result
// of the last. None has a constant operand, since some processors add those in no time.
// The result only keeps the compiler from leaving them out.
//
//go:noinline
func Tick(rounds int) int {
	a, b := rounds, 1
	for range rounds {
		a += b
		b ^= a
		a += b
		b ^= a
		a += b
		b ^= a
		a += b
		b ^= a
		a += b
		b ^= a
		a += b
		b ^= a
		a += b
		b ^= a
		a += b
		b ^= a
	}
	return b
}

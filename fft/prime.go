package fft

import (
	"math/big"
	"math/bits"
	"math/cmplx"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
)

// Both algorithms for lengths with a large prime factor make the transform a
// cyclic convolution of a smooth length, which takes two transforms of that length.

// newConvolution returns a transform of rows of any length, by the faster of them.
func (e engine) newConvolution(n int, scale float64) transform {
	if suitsRader(n) {
		return e.newRader(n, scale)
	}
	return e.newBluestein(n, scale)
}

// runOne transforms one row.
func runOne(t transform, dst, src []complex128) {
	t.run(packed(dst, len(dst)), packed(src, len(src)), 1)
}

// suitsRader reports whether Rader's algorithm can take n, and is the faster. Its
// permutations become slow once they leave the cache.
func suitsRader(n int) bool {
	return n < 1<<20 && rough(n-1) <= 31 && big.NewInt(int64(n)).ProbablyPrime(0)
}

// rader is Rader's algorithm for a prime n: in the order of the powers of a
// generator, the elements after the first are convolved with the roots of unity.
type rader struct {
	engine
	scale        complex128
	order        []int32
	inner        transform
	filter, work []complex128
}

func (e engine) newRader(n int, scale float64) *rader {
	m := n - 1
	r := &rader{e, complex(scale, 0), powersOfGenerator(n), e.newRows(m, 1), butterfly.Make(m), butterfly.Make(m)}
	for i := range m {
		r.filter[i] = e.root(int(r.order[(m-i)%m]), n, scale/float64(m))
	}
	runOne(r.inner, r.filter, r.filter)
	return r
}

// powersOfGenerator returns 1 to n-1, as the successive powers of one of them modulo the prime n.
func powersOfGenerator(n int) []int32 {
	powers := make([]int32, 0, n-1)
	for g := 2; len(powers) < n-1; g++ {
		powers = append(powers[:0], 1)
		for x := g; x != 1; x = x * g % n {
			powers = append(powers, int32(x))
		}
	}
	return powers
}

func (r *rader) run(dst, src matrix, count int) {
	n, work := len(r.order)+1, r.work[:len(r.order)]
	for row := range count {
		x, y := src.Row(row, n), dst.Row(row, n)
		for i, j := range r.order {
			work[i] = x[j]
		}
		runOne(r.inner, work, work)
		first := x[0] * r.scale
		y[0] = first + work[0]*r.scale
		r.Multiply(work, work, r.filter)
		work[0] += first
		// A second transform in the same direction is an inverse that reverses
		// the order, which is just what turns the powers into their reciprocals.
		runOne(r.inner, work, work)
		for i, j := range r.order {
			y[j] = work[i]
		}
	}
}

// bluestein is Bluestein's algorithm for any n: since 2jk = j² + k² - (k-j)², the
// transform is a convolution with a chirp, between two products with its conjugate.
type bluestein struct {
	engine
	there, back         transform
	chirp, filter, work []complex128
}

func (e engine) newBluestein(n int, scale float64) *bluestein {
	m := convolutionLen(n)
	chirp := e.chirp(n, span{0, n})
	filter := chirpFilter(n, m, span{0, m}, scale/float64(m), func(k int) complex128 { return chirp[k] })
	b := &bluestein{e, e.newRows(m, 1), e.opposite().newRows(m, 1), chirp, filter, butterfly.Make(m)}
	runOne(b.there, b.filter, b.filter)
	return b
}

// convolutionLen returns a length that is quick to transform, and at least 2n-1.
func convolutionLen(n int) int {
	least := 2*n - 1
	best := 1 << bits.Len(uint(least-1))
	for _, odd := range [...]int{3, 5, 7, 9, 15, 25} {
		best = min(best, odd<<max(4, bits.Len(uint((least-1)/odd))))
	}
	return best
}

// chirpAt returns exp(±πi k²/n).
func (e engine) chirpAt(k, n int) complex128 {
	hi, lo := bits.Mul64(uint64(k), uint64(k))
	return e.root(int(bits.Rem64(hi, lo, uint64(2*n))), 2*n, 1)
}

// chirp returns a part of the chirp for n elements.
func (e engine) chirp(n int, part span) []complex128 {
	x := butterfly.Make(part.len())
	for i := range x {
		x[i] = e.chirpAt(part.start+i, n)
	}
	return x
}

// chirpFilter returns a part of the conjugate chirp, wrapped round a circle of m elements.
func chirpFilter(n, m int, part span, scale float64, chirpAt func(k int) complex128) []complex128 {
	x := butterfly.Make(part.len())
	for i := range x {
		if k := min(part.start+i, m-part.start-i); k < n {
			x[i] = cmplx.Conj(chirpAt(k)) * complex(scale, 0)
		}
	}
	return x
}

func (b *bluestein) run(dst, src matrix, count int) {
	n := len(b.chirp)
	for i := range count {
		b.Multiply(b.work, src.Row(i, n), b.chirp)
		clear(b.work[n:])
		runOne(b.there, b.work, b.work)
		b.Multiply(b.work, b.work, b.filter)
		runOne(b.back, b.work, b.work)
		b.Multiply(dst.Row(i, n), b.work, b.chirp)
	}
}

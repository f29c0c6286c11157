// Package butterfly holds the inner loops of Fourier transforms.
//
// A butterfly of radix r is a transform of length r. Its inputs and outputs are
// called legs. The kernels work on many butterflies at once, whose legs lie side
// by side, so no lane of a vector ever needs another's.
//
// Each kernel has a twin in Go, which agrees with it up to rounding. The program
// in ../gen/butterfly writes the files named loops_*.
package butterfly

//go:generate go run -C ../gen ./butterfly -dir ../butterfly

import "github.com/parley-mpi/parley/internal/kernel/isa"

const (
	// MaxRadix is the greatest of any [Unit.Radices].
	MaxRadix = 32
	// Every unit has the radices up to LastShort. The primes from there to MaxPrime share
	// one kernel, whose time for each element grows with the radix.
	LastShort, MaxPrime = 13, 127

	primeBlock = 4 // the pairs of outputs that it works on at once
)

// A Matrix is rows that begin Stride elements apart.
type Matrix struct {
	Data   []complex128
	Stride int
}

// From returns the part of m that begins at a row and a column.
func (m Matrix) From(row, col int) Matrix { return Matrix{m.Data[row*m.Stride+col:], m.Stride} }

// Row returns the first n elements of a row.
func (m Matrix) Row(i, n int) []complex128 { return m.Data[i*m.Stride:][:n] }

// Legs says where groups of butterflies lie: leg k of butterfly i of group g is
// Data[g*Group+k*Leg+i].
type Legs struct {
	Data       []complex128
	Group, Leg int
}

type butterflies struct{ plain, twiddled, spread func(*call) }

// kernels are those of one instruction set.
type kernels struct {
	lanes                                       int      // complex numbers in a vector
	narrow                                      *kernels // of one lane, for what does not fill a vector
	prime, multiply, twist, transpose, untangle func(*call)
	radix                                       [MaxRadix + 1]butterflies
}

// pass returns the kernel for a radix.
func (k *kernels) pass(radix int, twiddled bool) func(*call) {
	switch {
	case isLongPrime(radix):
		return k.prime
	case twiddled:
		return k.radix[radix].twiddled
	}
	return k.radix[radix].plain
}

// isLongPrime reports whether a radix is one of the primes that share a kernel.
func isLongPrime(radix int) bool {
	return radix > MaxRadix || (1<<17|1<<19|1<<23|1<<29|uint64(1)<<31)>>uint(radix)&1 != 0
}

// A Unit runs the kernels of one instruction set, for transforms in one
// direction. It serves one goroutine at a time. Its methods panic if an operand
// is too short.
type Unit struct {
	vector           *kernels // nil for the twins
	sign             float64
	forward, current *constants
	call             call
	recording        *Routine
}

// NewUnit returns a Unit for roots of unity with this sign in their exponent:
// -1 for a forward transform, and 1 for an inverse. The set must be usable.
func NewUnit(set isa.Set, sign float64) *Unit {
	return &Unit{vector: vectorKernels(set), sign: sign, forward: newConstants(-1), current: newConstants(sign)}
}

// Lanes returns how many butterflies u computes at once.
func (u *Unit) Lanes() int {
	if u.vector == nil {
		return 1
	}
	return u.vector.lanes
}

// Radices returns the radices that u has, in ascending order.
func (u *Unit) Radices() []int {
	if u.vector == nil {
		return twinRadices()
	}
	var radices []int
	for r, b := range u.vector.radix {
		if b.plain != nil {
			radices = append(radices, r)
		}
	}
	return radices
}

// whole returns how many of n elements fill whole vectors.
func (u *Unit) whole(n int) int {
	if u.vector == nil {
		return 0
	}
	return n &^ (u.vector.lanes - 1)
}

// Pass computes groups of width butterflies each. Unless twiddles is nil, it then
// multiplies leg k of group g by twiddles[g*radix+k], which must be real for
// k = 0. A prime over LastShort takes its [Unit.PrimeTable] in place of twiddles.
// Dst and src are either the same or apart. They are pointers since the compiler copies such structs slowly.
func (u *Unit) Pass(radix int, dst, src *Legs, groups, width int, twiddles []complex128) {
	k, c := u.vector, &u.call
	switch {
	case k == nil && isLongPrime(radix):
		primeTwin(radix, *dst, *src, groups, width, twiddles, u.sign)
		return
	case k == nil:
		passTwin(radix, *dst, *src, groups, width, twiddles, u.current)
		return
	case isLongPrime(radix):
		c.setTwiddles(twiddles, primeTableLen(radix), 0, 0)
		c.lastLeg = radix - 1
	case twiddles != nil:
		c.setTwiddles(twiddles, groups*radix, 0, radix)
	}
	c.setSource(src.Data, src.Group, src.Leg, groups, radix, width)
	c.setDestination(dst.Data, dst.Group, dst.Leg, groups, radix, width)
	// Unless the pass is in place, the last vector can overlap the one before.
	switch done := u.whole(width); {
	case done == 0:
		k = k.narrow
	case done < width && c.dst == c.src:
		c.width = done * elementSize
		u.run(k.pass(radix, twiddles != nil), radix)
		k, c.dst, c.src, c.width = k.narrow, &dst.Data[done], &src.Data[done], (width-done)*elementSize
	}
	u.run(k.pass(radix, twiddles != nil), radix)
}

// PrimeTable lays out the roots of unity for a prime over LastShort, and up to MaxPrime.
// They may all be times a real number, and so then are the results.
func (u *Unit) PrimeTable(radix int, roots []complex128) []complex128 {
	if radix > MaxPrime {
		panic("butterfly: the radix is too long")
	}
	table := append(make([]complex128, 0, primeTableLen(radix)), roots[0])
	for first := 1; first <= radix/2; first += primeBlock {
		for j := 1; j <= radix/2; j++ {
			for k := first; k < first+primeBlock; k++ {
				w := roots[j*k%radix]
				table = append(table, complex(real(w), u.sign*imag(w)))
			}
		}
	}
	return table
}

func primeTableLen(radix int) int { return 1 + radix/2*((radix/2+primeBlock-1)&^(primeBlock-1)) }

// SpreadTwiddles lays out the twiddles for Spread. They must be real for k = 0.
func (u *Unit) SpreadTwiddles(radix, width int, twiddle func(i, k int) complex128) []complex128 {
	lanes := u.spreadLanes(width)
	table := Make(spreadTableLen(radix, width, lanes))[:0]
	for i := 0; i < width; i += lanes {
		for k := range radix {
			for lane := range lanes {
				table = append(table, twiddle(min(i, width-lanes)+lane, k))
			}
		}
	}
	return append(table, 0)
}

func (u *Unit) spreadLanes(width int) int {
	if u.whole(width) == 0 {
		return 1
	}
	return u.vector.lanes
}

// spreadTableLen allows for one more element, since imaginary parts are loaded from half an element further on.
func spreadTableLen(radix, width, lanes int) int { return (width+lanes-1)&^(lanes-1)*radix + 1 }

// Spread computes width butterflies in each of so many rows. The i'th has leg j at
// element j*width+i of a row of src. Spread multiplies output k by its twiddle, and stores
// it at element i*radix+k of that row of dst. Dst and src are apart.
func (u *Unit) Spread(radix int, dst, src *Matrix, rows, width int, twiddles []complex128) {
	if u.whole(width) == 0 {
		for i := range rows {
			spreadTwin(radix, dst.Row(i, radix*width), src.Row(i, radix*width), width, twiddles, u.current)
		}
		return
	}
	lanes := u.vector.lanes
	n := spreadTableLen(radix, width, lanes)
	u.call.setTwiddles(twiddles, n, radix*lanes, 1-n) // each row starts the table again
	u.call.setSource(src.Data, src.Stride, width, rows, radix, width)
	u.call.setDestination(dst.Data, dst.Stride, radix, rows, width, radix)
	u.run(u.vector.radix[radix].spread, radix)
}

// ColumnTwiddles lays out the twiddles for SpreadColumns, from those that Pass would take.
func (u *Unit) ColumnTwiddles(radix int, twiddles []complex128) []complex128 {
	lanes := u.Lanes()
	return u.SpreadTwiddles(radix, len(twiddles)/radix*lanes, func(i, k int) complex128 { return twiddles[i/lanes*radix+k] })
}

// SpreadColumns is Spread from each of cols columns of src to a row of dst. There
// are at least as many as lanes.
func (u *Unit) SpreadColumns(radix int, dst, src Matrix, width, cols int, twiddles []complex128) {
	if u.vector == nil {
		spreadColumnsTwin(radix, dst, src, width, cols, twiddles, u.current)
		return
	}
	lanes := u.vector.lanes
	if cols < lanes {
		panic("butterfly: too few columns")
	}
	u.call.setTwiddles(twiddles, spreadTableLen(radix, width*lanes, lanes), 0, radix*lanes)
	u.call.setSource(src.Data, src.Stride, width*src.Stride, width, radix, cols)
	u.call.setDestination(dst.Data, radix, dst.Stride, width, cols, radix)
	u.run(u.vector.radix[radix].spread, radix)
}

// Transpose sets dst to the transpose of the rows × cols matrix src. They are apart.
func (u *Unit) Transpose(dst, src Matrix, rows, cols int) {
	done := u.whole(rows)
	if done == 0 || u.whole(cols) == 0 {
		transposeTwin(dst, src, rows, cols)
		return
	}
	lanes := u.vector.lanes
	u.call.setSource(src.Data, lanes*src.Stride, src.Stride, done/lanes, lanes, cols)
	u.call.setDestination(dst.Data, lanes, dst.Stride, done/lanes, cols, lanes)
	u.run(u.vector.transpose, lanes)
	if done < rows {
		u.Transpose(dst.From(0, rows-lanes), src.From(rows-lanes, 0), lanes, cols)
	}
}

// Multiply sets dst[i] to src[i]*factors[i], for each of the factors. Dst and
// src are either the same or apart.
func (u *Unit) Multiply(dst, src, factors []complex128) {
	done := u.whole(len(factors))
	if done > 0 {
		u.call.factors = &factors[0]
		u.call.setSource(src, 0, 0, 1, 1, done)
		u.call.setDestination(dst, 0, 0, 1, 1, done)
		u.run(u.vector.multiply, 0)
	}
	multiplyTwin(dst[done:], src[done:], factors[done:])
}

// Twist sets dst[i] to src[i] * fine[i%len(fine)] * coarse[i/len(fine)], for each
// element of src. Dst and src are either the same or apart.
func (u *Unit) Twist(dst, src, fine, coarse []complex128) {
	width, groups := len(fine), 0
	if u.whole(width) == width && len(src) >= width {
		groups = len(src) / width
		u.call.factors = &fine[0]
		u.call.setTwiddles(coarse, groups, 0, 1)
		u.call.setSource(src, width, 0, groups, 1, width)
		u.call.setDestination(dst, width, 0, groups, 1, width)
		u.run(u.vector.twist, 0)
	}
	twistTwin(dst[groups*width:], src[groups*width:], fine, coarse[groups:])
}

// Untangle converts between the spectrum of real numbers and that of the same
// numbers taken in pairs as complex ones, in so many rows of n elements. For each of the
// factors, with a = src[i] and b = conj(src[j]) as far from the other end of the row, it sets
//
//	dst[i] = (a+b)/2 + (a-b)*factors[i]
//	dst[j] = conj((a+b)/2 - (a-b)*factors[i])
//
// There are at most half as many factors as elements, rounded up. Dst and src are
// either the same or apart.
func (u *Unit) Untangle(dst, src Matrix, rows, n int, factors []complex128) {
	if u.vector == nil {
		for i := range rows {
			untangleTwin(dst.Row(i, n), src.Row(i, n), factors)
		}
		return
	}
	// A step loads both of its vectors before it stores, so the last two may overlap.
	for k, done := u.vector, 0; done < len(factors); k = k.narrow {
		c, left := &u.call, n-2*done
		if width := (len(factors) - done) &^ (k.lanes - 1); width > 0 {
			c.factors, c.constants = &factors[done], u.forward
			c.setSource(src.Data[done:], src.Stride, left-k.lanes, rows, 2, k.lanes)
			c.setDestination(dst.Data[done:], dst.Stride, left-k.lanes, rows, 2, k.lanes)
			c.width = width * elementSize
			c.make(k.untangle)
			done += width
		}
	}
}

// run calls a kernel that loads so many vectors in each step.
func (u *Unit) run(kernel func(*call), vectors int) {
	u.call.constants = u.current
	if r := u.recording; r != nil {
		r.steps = append(r.steps, step{kernel, u.call})
		return
	}
	u.call.ahead.gain = vectors * u.vector.lanes * u.call.ahead.pace >> paceBits
	u.call.make(kernel)
}

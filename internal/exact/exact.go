// Package exact adds floating-point numbers without rounding, in Kulisch's long
// accumulator: a fixed-point number wide enough for every float. Its digits are
// 32 bits in an int64 each, so up to 2^31 accumulators can be added as plain
// vectors of integers, in any order, before the one rounding at the end.
package exact

import (
	"encoding/binary"
	"math/bits"

	"github.com/parley-mpi/parley/internal/layout"
)

// A Format is a binary floating-point format.
type Format struct {
	Size               int // bytes
	exponent, fraction int // bits
}

const (
	exponent32, fraction32 = 8, 23
	exponent64, fraction64 = 11, 52
)

// The formats.
var (
	Float32 = &Format{4, exponent32, fraction32}
	Float64 = &Format{8, exponent64, fraction64}
)

// An accumulator starts with these counts. The digits follow, the least
// significant first, in units of the smallest subnormal.
const (
	terms = iota
	negativeZeros
	nans
	infinities // two: positive and negative
	_
	counts
)

const (
	digitBits = 32
	digitMask = 1<<digitBits - 1
)

// Words returns the length of an accumulator, which holds any sum of 2^63 terms.
func (f *Format) Words() int { return counts + (1<<f.exponent+f.fraction+64)/digitBits + 1 }

func (f *Format) infinity() uint64 { return (1<<f.exponent - 1) << f.fraction }
func (f *Format) sign() uint64     { return 1 << (f.exponent + f.fraction) }

func (f *Format) load(b []byte) uint64 {
	if f.Size == 4 {
		return uint64(binary.NativeEndian.Uint32(b))
	}
	return binary.NativeEndian.Uint64(b)
}

func (f *Format) store(b []byte, x uint64) {
	if f.Size == 4 {
		binary.NativeEndian.PutUint32(b, uint32(x))
	} else {
		binary.NativeEndian.PutUint64(b, x)
	}
}

// add adds the number with the bits x.
func (f *Format) add(sum []int64, x uint64) {
	negative, magnitude := int64(x>>(f.exponent+f.fraction)), x&^f.sign()
	sum[terms]++
	switch {
	case magnitude > f.infinity():
		sum[nans]++
	case magnitude == f.infinity():
		sum[infinities+negative]++
	case magnitude == 0:
		sum[negativeZeros] += negative
	default:
		place := max(magnitude>>f.fraction, 1) - 1
		addAt(sum, negative, place, magnitude-place<<f.fraction)
	}
}

// addAt adds n times 2^place, or subtracts it if negative is 1.
func addAt(sum []int64, negative int64, place, n uint64) {
	high, low := bits.Mul64(n, 1<<(place%digitBits))
	sign, digits := 1-2*negative, sum[counts+place/digitBits:][:3]
	digits[0] += sign * int64(low&digitMask)
	digits[1] += sign * int64(low>>digitBits)
	digits[2] += sign * int64(high)
}

// carry brings every digit but the last, which keeps the sign, into range.
func carry(digits []int64) {
	var over int64
	for i, digit := range digits[:len(digits)-1] {
		over += digit
		digits[i] = over & digitMask
		over >>= digitBits
	}
	digits[len(digits)-1] += over
}

// makeMagnitude replaces a number by its magnitude, with every digit in range,
// and reports whether it was negative.
func makeMagnitude(digits []int64) bool {
	if carry(digits); digits[len(digits)-1] >= 0 {
		return false
	}
	for i := range digits {
		digits[i] = -digits[i]
	}
	carry(digits)
	return true
}

// occupied returns bounds on the digits that are not zero, with one more at the
// top for a carry. Most sums touch only a few.
func occupied(digits []int64) (low, high int) {
	rest := digits
	for len(rest) > 4 && rest[0]|rest[1]|rest[2]|rest[3] == 0 {
		rest = rest[4:]
	}
	low = len(digits) - len(rest)
	for n := len(rest); n > 4 && rest[n-1]|rest[n-2]|rest[n-3]|rest[n-4] == 0; n -= 4 {
		rest = rest[:n-4]
	}
	return low, min(low+len(rest)+1, len(digits))
}

// round returns the bits of the nearest number, ties to even. It spoils sum.
func (f *Format) round(sum []int64) (x uint64) {
	switch positive, negative := sum[infinities] > 0, sum[infinities+1] > 0; {
	case sum[nans] > 0 || positive && negative:
		return f.infinity() | 1<<(f.fraction-1)
	case positive:
		return f.infinity()
	case negative:
		return f.infinity() | f.sign()
	case sum[terms] > 0 && sum[negativeZeros] == sum[terms]:
		return f.sign()
	}
	digits := sum[counts:]
	low, high := occupied(digits)
	if makeMagnitude(digits[low:high]) {
		x = f.sign()
	}
	top := high - 1
	for top > 0 && digits[top] == 0 {
		top--
	}
	// A subnormal drops no bits. Otherwise the leading one adds 1 to the exponent.
	dropped := max(top*digitBits+bits.Len64(uint64(digits[top]))-f.fraction-1, 0)
	magnitude := uint64(dropped)<<f.fraction + bitsFrom(digits, dropped)
	if dropped > 0 && bitsFrom(digits, dropped-1)&1 != 0 && (magnitude&1 != 0 || anyBelow(digits[low:], dropped-1-low*digitBits)) {
		magnitude++
	}
	return x | min(magnitude, f.infinity())
}

// bitsFrom returns the 64 bits from the given one up.
func bitsFrom(digits []int64, bit int) uint64 {
	var window [3]int64
	copy(window[:], digits[bit/digitBits:])
	shift := bit % digitBits
	return uint64(window[0]|window[1]<<digitBits)>>shift | uint64(window[2])<<(64-shift)
}

func anyBelow(digits []int64, bit int) bool {
	rest := digits[bit/digitBits] & (1<<(bit%digitBits) - 1)
	for _, digit := range digits[:bit/digitBits] {
		rest |= digit
	}
	return rest != 0
}

// staged is how many bytes of numbers are packed or unpacked at a time.
const staged = 256

// Widen makes an accumulator in wide for each of the numbers.
func (f *Format) Widen(wide []byte, numbers layout.Data) {
	clear(wide)
	var staging [staged]byte
	sums, words := layout.As[int64](wide), f.Words()
	for at := 0; at < numbers.Len(); at += staged {
		piece := staging[:min(staged, numbers.Len()-at)]
		numbers.Slice(at, len(piece)).Pack(piece)
		for i := 0; i < len(piece); i, sums = i+f.Size, sums[words:] {
			f.add(sums, f.load(piece[i:]))
		}
	}
}

// Narrow rounds each accumulator in wide to one of the numbers. It spoils wide.
func (f *Format) Narrow(numbers layout.Data, wide []byte) {
	var staging [staged]byte
	sums, words := layout.As[int64](wide), f.Words()
	for at := 0; at < numbers.Len(); at += staged {
		piece := staging[:min(staged, numbers.Len()-at)]
		for i := 0; i < len(piece); i, sums = i+f.Size, sums[words:] {
			f.store(piece[i:], f.round(sums[:words]))
		}
		numbers.Slice(at, len(piece)).Unpack(piece)
	}
}

package exact

import "github.com/parley-mpi/parley/internal/layout"

// Total returns so many accumulators, to which the numbers have been added in
// turn: two for complex numbers.
func (f *Format) Total(numbers []byte, lanes int) []int64 {
	const batch = 1 << 20 // terms between carries
	words, step := f.Words(), lanes*f.Size
	sums := make([]int64, lanes*words)
	for len(numbers) > 0 {
		n := min(batch*step, len(numbers))
		for lane := range lanes {
			sum := sums[lane*words:][:words]
			f.addEvery(sum, numbers[lane*f.Size:n], lanes)
			carry(sum[counts:])
		}
		numbers = numbers[n:]
	}
	return sums
}

// binnedFrom is the number of terms that repays clearing and emptying the bins.
const binnedFrom = 1024

// addEvery adds the first of the numbers, and those at multiples of stride.
func (f *Format) addEvery(sum []int64, numbers []byte, stride int) {
	switch step := stride * f.Size; {
	case len(numbers) < binnedFrom*step:
		for at := 0; at < len(numbers); at += step {
			f.add(sum, f.load(numbers[at:]))
		}
	case f.Size == 4:
		addBinned(f, sum, layout.As[uint32](numbers), stride)
	default:
		addBinned(f, sum, layout.As[uint64](numbers), stride)
	}
}

// addBinned first adds up the significands of each sign and exponent, which takes
// one addition a number and no shift.
func addBinned[T uint32 | uint64](f *Format, sum []int64, numbers []T, stride int) {
	var bins [1 << 12]uint64
	exponents := uint64(1)<<f.exponent - 1
	empty := func(bin uint64) {
		sum[terms]++ // so that the sum is not one of negative zeros alone
		addAt(sum, int64(bin>>f.exponent), bin&exponents-1, bins[bin])
		bins[bin] = 0
	}
	for i := 0; ; i += stride {
		if i = fill(&bins, numbers, i, stride); i >= len(numbers) {
			break
		}
		x := uint64(numbers[i])
		if f.add(sum, x); bins[x>>f.fraction] >= full {
			empty(x >> f.fraction)
		}
	}
	sum[terms] += int64(bins[0])
	bins[0] = 0
	for bin, n := range bins[:2<<f.exponent] {
		if n != 0 {
			empty(uint64(bin))
		}
	}
}

// A bin below full has room for another significand.
const full = 1 << 63

// fill adds numbers to their bins from index i on, and returns the index of the
// first that is not normal or finds its bin full. Positive zeros, which are common,
// only leave a mark in bin 0.
func fill[T uint32 | uint64](bins *[1 << 12]uint64, numbers []T, i, stride int) int {
	// The compiler folds these, which it could not do with the fields of a Format.
	exponent, fraction := exponent32, fraction32
	if uint64(^T(0)) > 1<<32 {
		exponent, fraction = exponent64, fraction64
	}
	for ; uint(i) < uint(len(numbers)); i += stride {
		x := uint64(numbers[i])
		bin := x >> fraction
		switch {
		case (bin+1)&(1<<exponent-2) != 0 && bins[bin] < full:
			bins[bin] += x&(1<<fraction-1) | 1<<fraction
		case x == 0:
			bins[0] = 1
		default:
			return i
		}
	}
	return i
}

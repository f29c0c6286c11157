package fft

import (
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
)

// rough returns n without its short prime factors.
func rough(n int) int {
	for _, p := range [...]int{2, 3, 5, 7, 11, butterfly.LastShort} {
		for n%p == 0 {
			n /= p
		}
	}
	return n
}

// smooth reports whether n is a product of radices. Since 17² is beyond any radix,
// at most one of them is a long prime. That goes last, where it needs no twiddles.
func smooth(n int) bool { return rough(n) <= butterfly.MaxPrime }

// squarest returns the largest divisor of n that is at most its square root.
func squarest(n int) int {
	d := int(math.Sqrt(float64(n)))
	for n%d != 0 {
		d--
	}
	return d
}

// factorize returns the fewest and most even of the radices, which ascend, whose
// product is n. They descend, but for a long prime. It returns nil if there are none.
func factorize(n int, radices []int) []int {
	switch p := rough(n); {
	case p == n || slices.Contains(radices, n):
		return []int{n}
	case p > 1:
		return append(factorize(n/p, radices), p)
	}
	var best []int
	for i, r := range radices {
		if n%r != 0 {
			continue
		}
		if rest := factorize(n/r, radices[:i+1]); rest != nil {
			if these := append([]int{r}, rest...); best == nil || cost(these) < cost(best) {
				best = these
			}
		}
	}
	return best
}

// cost estimates the time of some passes, in passes. All take about as long, since
// the longer butterflies do their extra arithmetic while they wait for the cache.
// A long prime has too much for that.
func cost(radices []int) float64 {
	total := 0.0
	for _, r := range radices {
		total += 1 + float64(r)/256
		if rough(r) > 1 {
			total += float64(r) / 16
		}
	}
	return total
}

// rowRadices returns the radices for a row of n elements, or nil if it is too short
// to fill vectors. The first is also the width of the passes after it.
func (e engine) rowRadices(n int) []int {
	var best []int
	least, lanes, radices := math.Inf(1), e.Lanes(), e.Radices()
	for _, r := range radices {
		if n%r != 0 || r < lanes || n/r < max(2, lanes) {
			continue
		}
		rest := factorize(n/r, radices)
		c := cost([]int{r})*waste(n/r, lanes, 1) + cost(rest)*waste(r, lanes, misaligned)
		if len(rest) > 1 && n%page != 0 {
			c += 0.2 * float64(lanes) / float64(r) // wide passes start fewer groups, unless wide ones are crowded
		}
		if last := rest[len(rest)-1]; crowded(last, n/last) {
			c += 0.5
		}
		if c < least {
			best, least = append([]int{r}, rest...), c
		}
	}
	return best
}

const (
	misaligned = 1.2 // how much slower a pass is whose stores straddle cache lines
	page       = 4096 / elementSize
)

// waste returns how much slower a pass is for a width that is not in whole vectors.
func waste(width, lanes int, penalty float64) float64 {
	if width%lanes == 0 {
		return 1
	}
	return penalty * float64(roundUp(width, lanes)) / float64(width)
}

// columnRadices returns the radices for columns of n elements that lie stride apart.
func (e engine) columnRadices(n, stride int) []int {
	upTo := func(limit int) []int {
		return factorize(n, slices.DeleteFunc(e.Radices(), func(r int) bool { return r > limit }))
	}
	if stride%32 != 0 {
		return upTo(butterfly.MaxRadix)
	}
	// With such a stride, the loads of the first pass also fall into few sets.
	radices := upTo(16)
	if last := radices[len(radices)-1]; crowded(last, n/last*stride) {
		return upTo(butterfly.LastShort)
	}
	return radices
}

// crowded reports whether legs that lie so far apart all share one set of the
// first-level cache, and well outnumber its ways. That makes their stores slow.
func crowded(legs, apart int) bool {
	return legs > butterfly.LastShort && apart%page == 0
}

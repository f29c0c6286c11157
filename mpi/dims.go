package mpi

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrDims means that the dimensions of a grid are impossible.
var ErrDims = errors.New("invalid dimensions")

// Within these limits DimsCreate takes milliseconds.
const (
	maxGridCells = 1 << 40
	maxGridDims  = 1 << 16
)

// DimsCreate returns the sides of a grid of this many ranks and dimensions,
// longest first. The longest and the shortest differ as little as they can.
// Among equals, it takes the grid whose shortest side is longest, then its
// second shortest, and so on. The limits are 2^40 ranks and 65,536 dimensions.
func DimsCreate(ranks, dims int) ([]int, error) {
	if dims < 0 || dims > maxGridDims {
		return nil, localError("DimsCreate", fmt.Errorf("%w: a grid has 0 to %d, not %d", ErrDims, maxGridDims, dims))
	}
	sides := make([]int, dims)
	if err := fillDims(ranks, sides); err != nil {
		return nil, localError("DimsCreate", err)
	}
	return sides, nil
}

// DimsFill is [DimsCreate] for a grid of which some sides are given. It replaces
// the zeros in dims, unless it fails.
func DimsFill(ranks int, dims []int) error { return localError("DimsFill", fillDims(ranks, dims)) }

func fillDims(ranks int, dims []int) error {
	if ranks < 1 || int64(ranks) > maxGridCells {
		return fmt.Errorf("%w: a grid has 1 to 2^40 ranks, not %d", ErrDims, ranks)
	}
	rest, open, fits := ranks, 0, true
	for _, side := range dims {
		switch {
		case side < 0:
			return fmt.Errorf("%w: %v has a negative side", ErrDims, dims)
		case side == 0:
			open++
		case rest%side == 0:
			rest /= side
		default:
			fits = false
		}
	}
	if !fits || open == 0 && rest > 1 {
		return fmt.Errorf("%w: no grid of %d ranks has the sides %v", ErrDims, ranks, dims)
	}
	factors := balancedFactors(rest, open)
	for i := range dims {
		if dims[i] != 0 {
			continue
		}
		if dims[i] = 1; len(factors) > 0 {
			dims[i], factors = factors[len(factors)-1], factors[:len(factors)-1]
		}
	}
	return nil
}

// balancedFactors returns DimsCreate's factors of n in rising order. It returns
// fewer than count if the others can only be 1.
func balancedFactors(n, count int) []int {
	primes := primeFactors(n)
	if len(primes) <= count {
		return primes
	}
	s := factorSearch{divisors: divisors(primes), largestPrime: primes[len(primes)-1], spread: math.MaxInt}
	s.extend(make([]int, 0, count), n)
	return s.best
}

// A factorSearch tries rising lists of factors, in the order of preference among
// equals, and skips those that cannot beat the best so far.
type factorSearch struct {
	divisors     []int // rising
	largestPrime int
	best         []int
	spread       int // between the ends of best
}

// extend fills the spare capacity of chosen with factors of rest.
func (s *factorSearch) extend(chosen []int, rest int) {
	left := cap(chosen) - len(chosen)
	if left == 1 {
		if chosen = append(chosen, rest); rest-chosen[0] < s.spread {
			s.best, s.spread = slices.Clone(chosen), rest-chosen[0]
		}
		return
	}
	end, _ := slices.BinarySearch(s.divisors, floorRoot(rest, left)+1)
	for _, factor := range slices.Backward(s.divisors[:end]) {
		if len(chosen) > 0 && factor < chosen[len(chosen)-1] {
			return
		}
		if rest%factor != 0 {
			continue
		}
		longer := append(chosen, factor)
		if atLeast := max(s.largestPrime, floorRoot(rest/factor, left-1)); atLeast-longer[0] >= s.spread {
			return
		}
		s.extend(longer, rest/factor)
	}
}

// floorRoot returns the k'th root of n, rounded down. Up to maxGridCells, the
// half outweighs Pow's error.
func floorRoot(n, k int) int { return int(math.Pow(float64(n)+0.5, 1/float64(k))) }

// primeFactors returns those of n in rising order, with repeats.
func primeFactors(n int) (primes []int) {
	for p := 2; p <= n/p; p += 1 + p%2 {
		for ; n%p == 0; n /= p {
			primes = append(primes, p)
		}
	}
	if n > 1 {
		primes = append(primes, n)
	}
	return primes
}

// divisors returns those of the product of primes, in rising order.
func divisors(primes []int) []int {
	all := []int{1}
	for _, p := range primes {
		for _, d := range all {
			all = append(all, d*p)
		}
		slices.Sort(all)
		all = slices.Compact(all)
	}
	return all
}

package mpi_test

import (
	"slices"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// factorings yields every rising list of count factors of n, from least on.
func factorings(n, count, least int, chosen []int, yield func([]int)) {
	if count == 1 && n >= least {
		yield(append(chosen, n))
	}
	for f := least; count > 1 && f*f <= n; f++ {
		if n%f == 0 {
			factorings(n/f, count-1, f, append(chosen, f), yield)
		}
	}
}

func TestDimsCreateAgreesWithExhaustiveSearch(t *testing.T) {
	counts := []int{117936, 134064, 228072, 559020, 712656, 720720}
	for _, n := range append(counts, firstInts(3000)[1:]...) {
		for dims := 1; dims <= 6; dims++ {
			var want []int
			spread := func(sides []int) int { return sides[dims-1] - sides[0] }
			factorings(n, dims, 1, nil, func(sides []int) {
				if want == nil || spread(sides) <= spread(want) {
					want = slices.Clone(sides)
				}
			})
			slices.Reverse(want)
			if got := value(mpi.DimsCreate(n, dims)); !slices.Equal(got, want) {
				t.Fatalf("DimsCreate(%d, %d) = %v, want %v", n, dims, got, want)
			}
		}
	}
}

func TestDimsCreateOfLargeCounts(t *testing.T) {
	const prime, mostDivisors = 1<<40 - 87, 963761198400
	equalSlices(value(mpi.DimsCreate(prime, 3)), []int{prime, 1, 1})
	equalSlices(value(mpi.DimsCreate(1e12, 3)), []int{1e4, 1e4, 1e4})
	equalSlices(value(mpi.DimsCreate(1<<40, 2)), []int{1 << 20, 1 << 20})
	for dims := 1; dims < 25; dims++ {
		product := 1
		for _, side := range value(mpi.DimsCreate(mostDivisors, dims)) {
			product *= side
		}
		equal(product, mostDivisors)
	}
}

func TestDimsFillAndBadDimensions(t *testing.T) {
	dims := []int{0, 3, 0, 1}
	must(mpi.DimsFill(36, dims))
	equalSlices(dims, []int{4, 3, 3, 1})
	must(mpi.DimsFill(36, dims))
	equal(len(value(mpi.DimsCreate(1, 0))), 0)

	dims = []int{0, 3, 0}
	fails(mpi.DimsFill(7, dims), mpi.ErrDims, "no grid of 7 ranks has the sides [0 3 0]")
	fails(mpi.DimsFill(12, []int{2, 3}), mpi.ErrDims)
	fails(mpi.DimsFill(4, []int{-2, -2}), mpi.ErrDims, "negative")
	for _, bad := range [][2]int{{0, 1}, {-4, 2}, {4, -1}, {4, 0}, {1<<40 + 1, 2}, {4, 1 << 50}} {
		fails(errorOf(mpi.DimsCreate(bad[0], bad[1])), mpi.ErrDims, "DimsCreate")
	}
}

package fft

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
)

func forEachSet(t *testing.T, f func(t *testing.T, set isa.Set)) {
	for _, set := range isa.Usable() {
		t.Run(string(set), func(t *testing.T) { f(t, set) })
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// noise returns the same numbers for the same n.
func noise(n int) []complex128 {
	random := rand.New(rand.NewPCG(uint64(n), 7))
	x := make([]complex128, n)
	for i := range x {
		x[i] = complex(random.Float64()-0.5, random.Float64()-0.5)
	}
	return x
}

// poison returns memory that spoils any result which depends on it.
func poison(n int) []complex128 { return slices.Repeat([]complex128{cmplx.NaN()}, n) }

func realParts(x []complex128) []float64 { return cmplxs.Real(make([]float64, len(x)), x) }

func complexes(x []float64) []complex128 {
	return cmplxs.Complex(make([]complex128, len(x)), x, make([]float64, len(x)))
}

// definition returns the transforms of the rows of x.
func definition(x []complex128, n int) []complex128 {
	roots := make([]complex128, n)
	for k := range roots {
		roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	var y []complex128
	for row := range slices.Chunk(x, n) {
		for k := range n {
			var sum complex128
			for j, v := range row {
				sum += v * roots[j*k%n]
			}
			y = append(y, sum)
		}
	}
	return y
}

// firstColumns returns the first width elements of each row of n.
func firstColumns(x []complex128, n, width int) (y []complex128) {
	for row := range slices.Chunk(x, n) {
		y = append(y, row[:width]...)
	}
	return y
}

func expectClose(t testing.TB, got, want []complex128, what ...any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%v: got %d elements, want %d", what, len(got), len(want))
	}
	if distance, norm := cmplxs.Distance(got, want, 2), cmplxs.Norm(want, 2); !(distance <= 1e-12*norm) {
		t.Fatalf("%v: the relative error is %.2g", what, distance/norm)
	}
}

// checkPlan compares a plan's transform of x with want, in place and not, and undoes it.
func checkPlan(t *testing.T, set isa.Set, n int, x, want []complex128) {
	t.Helper()
	p, err := newPlan(set, n)
	must(t, err)
	src, y := slices.Clone(x), poison(len(x))
	must(t, p.Forward(y, src))
	expectClose(t, y, want, "Forward", n)
	must(t, p.Forward(src, src))
	if !slices.Equal(src, y) {
		t.Fatalf("length %d: the transform in place differs, or the other changed its source", n)
	}
	must(t, p.Inverse(y, y))
	expectClose(t, y, x, "Inverse", n)
}

func checkRealPlan(t *testing.T, set isa.Set, n int, x []float64, want []complex128) {
	t.Helper()
	p, err := newRealPlan(set, n)
	must(t, err)
	y, back := poison(len(want)), realParts(poison(len(x)))
	must(t, p.Forward(y, x))
	y[0] += 1i
	must(t, p.Inverse(back, y))
	y[0] -= 1i
	expectClose(t, y, want, "real Forward", n)
	expectClose(t, complexes(back), complexes(x), "real Inverse", n)
}

func TestPlansFollowTheDefinition(t *testing.T) {
	lengths := []int{169, 243, 256, 289, 509, 625, 1000, 1009, 1024, 1088, 1094, 17 * 19, 12 * 127}
	for n := range 130 {
		lengths = append(lengths, n+1)
	}
	for _, n := range lengths {
		count := 1 + n%3
		if n < 40 {
			count = n * 7 % 41
		}
		x := noise(n * count)
		want, wantReal := definition(x, n), firstColumns(definition(complexes(realParts(x)), n), n, n/2+1)
		for _, set := range isa.Usable() {
			checkPlan(t, set, n, x, want)
			checkRealPlan(t, set, n, realParts(x), wantReal)
		}
	}
}

func TestEmptyBatches(t *testing.T) {
	forEachSet(t, func(t *testing.T, set isa.Set) {
		for n := 1; n < 50; n++ {
			checkPlan(t, set, n, nil, nil)
		}
	})
}

func TestLongPlansAgreeWithGonum(t *testing.T) {
	for _, n := range []int{2187, 4096, 5005, 8192, 13 * 13 * 13 * 4, 19683, 1 << 15, 30030, 17 * 1024, 131 * 67} {
		x := noise(n)
		want, wantReal := fourier.NewCmplxFFT(n).Coefficients(nil, x), fourier.NewFFT(n).Coefficients(nil, realParts(x))
		for _, set := range isa.Usable() {
			checkPlan(t, set, n, slices.Repeat(x, 2), slices.Repeat(want, 2))
			checkRealPlan(t, set, n, realParts(x), wantReal)
		}
	}
}

// exactBin returns one element of the transform of x, with little error but that of the roots.
func exactBin(x []complex128, k int) complex128 {
	var sum, lost complex128
	for j, v := range x {
		// Within an eighth of a circle of an axis, an angle is accurate.
		turns := 4 * (j * k % len(x))
		quarter := (turns + len(x)/2) / len(x)
		root := cmplx.Rect(1, -math.Pi/2*float64(turns-quarter*len(x))/float64(len(x)))
		term := v*root*[...]complex128{1, -1i, -1, 1i, 1}[quarter] - lost
		next := sum + term
		sum, lost = next, next-sum-term
	}
	return sum
}

func TestErrorsStayNearRounding(t *testing.T) {
	forEachSet(t, func(t *testing.T, set isa.Set) {
		for n, limit := range map[int]float64{1000: 4e-16, 2187: 5e-16, 1 << 15: 5e-16, 1009: 8e-16, 12289: 9e-16, 10007: 9e-16} {
			p, err := newPlan(set, n)
			must(t, err)
			x, y := noise(n), poison(n)
			must(t, p.Forward(y, x))
			var got, want []complex128
			for k := 1; k < n; k += n/24 + 1 {
				got, want = append(got, y[k]), append(want, exactBin(x, k))
			}
			if e := cmplxs.Distance(got, want, 2) / cmplxs.Norm(want, 2); !(e < limit) {
				t.Errorf("length %d: the relative error is %.2g, want under %g", n, e, limit)
			}
		}
	})
}

func TestTransformsAllocateNothing(t *testing.T) {
	for _, n := range []int{12, 1000, 1009, 1094, 1 << 14} {
		p, err := NewPlan(n)
		must(t, err)
		r, err := NewRealPlan2D(nil, 4, n, Transposed)
		must(t, err)
		x, reals := make([]complex128, 4*n), make([]float64, 4*n)
		allocations := testing.AllocsPerRun(2, func() {
			must(t, errors.Join(p.Forward(x, x), p.Inverse(x, x), r.Forward(x[:4*halfLen(n)], reals), r.Inverse(reals, x[:4*halfLen(n)])))
		})
		if allocations > 0 {
			t.Errorf("length %d: %v allocations", n, allocations)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func expectError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %v, want %q, which is %v", err, text, kind)
	}
}

func TestLocalErrors(t *testing.T) {
	p, err := NewPlan(4)
	must(t, err)
	r, err := NewRealPlan(4)
	must(t, err)
	x := make([]complex128, 9)
	for text, err := range map[string]error{
		"fft: NewPlan: a length is 0: want at least 1":      errorOf(NewPlan(0)),
		"fft: NewRealPlan: a length is -1":                  errorOf(NewRealPlan(-1)),
		"the order is 2":                                    errorOf(NewPlan2D(nil, 1, 1, 2)),
		"Forward: src has 9 elements: want a multiple of 4": p.Forward(x, x),
		"Inverse: dst has 4 elements: want 8":               p.Inverse(x[:4], x[:8]),
		"dst and src overlap":                               p.Forward(x[:4], x[3:7]),
		"Forward: dst has 4 elements: want 3":               r.Forward(x[:4], make([]float64, 4)),
		"Inverse: src has 4 elements: want a multiple of 3": r.Inverse(make([]float64, 4), x[:4]),
	} {
		expectError(t, err, mpi.ErrArg, text)
	}
	for text, err := range map[string]error{
		"over the limit":                  errorOf(NewPlan(math.MaxInt)),
		"[4294967296 4294967296] is over": errorOf(NewPlan2D(nil, 1<<32, 1<<32, Natural)),
		"GB on a host":                    errorOf(NewPlan(1 << 43)),
		"has large prime factors":         errorOf(NewPlan(argcheck.Memory() / 32 / 131 * 131)),
	} {
		expectError(t, err, mpi.ErrSize, text)
	}
}

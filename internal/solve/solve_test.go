package solve

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
	"github.com/parley-mpi/parley/sparse/mtx"
)

type adder = func(i, j int, value float64)

// file returns the text of the matrix that fill adds up.
func file(rows, cols int, fill func(add adder)) string {
	var entries strings.Builder
	count := 0
	fill(func(i, j int, value float64) {
		fmt.Fprintln(&entries, i+1, j+1, value)
		count++
	})
	return fmt.Sprintf("%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n%s", rows, cols, count, &entries)
}

func square(n int, element func(i, j int) float64) string {
	return file(n, n, func(add adder) {
		for k := range n * n {
			add(k/n, k%n, element(k/n, k%n))
		}
	})
}

func elements(n int, values ...float64) string {
	return square(n, func(i, j int) float64 { return values[i*n+j] })
}

// mesh adds the Laplacian of a square grid with uneven edges, which is singular,
// with shift added to its diagonal. A wind makes it unsymmetric.
func mesh(add adder, side int, shift, wind float64) {
	for i := range side * side {
		add(i, i, shift)
		for _, j := range []int{i - side, i - min(1, i%side)} {
			if weight := 1 + 0.3*math.Sin(float64(i*j)); j >= 0 && j != i {
				add(i, i, weight+wind)
				add(i, j, -weight-wind)
				add(j, j, weight)
				add(j, i, -weight)
			}
		}
	}
}

const side = 48 // which makes a mesh too large to go straight to dense LU

func meshFile(shift, wind float64, change func(add adder) adder) string {
	return file(side*side, side*side, func(add adder) {
		if change != nil {
			add = change(add)
		}
		mesh(add, side, shift, wind)
	})
}

// Amounts of memory: tight leaves a mesh no room for dense LU.
const (
	plenty = 1 << 32
	tight  = 10 << 20
)

func solveTexts(t *testing.T, ranks, memory int, texts ...string) (x *mat.Dense, report string, err error) {
	t.Helper()
	var out strings.Builder
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
		task := Task{Report: &out, Next: func() (File, error) {
			if len(texts) == 0 {
				return File{}, io.EOF
			}
			text := texts[0]
			texts = texts[1:]
			return File{"a.mtx", strings.NewReader(text)}, nil
		}}
		mine, failure := runWithin(world, task, hostmem.Room{Here: memory, RanksHere: ranks, EachRank: memory / ranks})
		if world.Rank() == 0 {
			x, err = mine, failure
		} else if failure != nil {
			t.Error(failure)
		}
	})
	return x, out.String(), err
}

func TestEachKindOfMatrixFindsItsMethod(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	shuffled := r.Perm(side * side)
	for name, test := range map[string]struct {
		matrix, method string
		accuracy       float64
	}{
		"one":      {elements(1, -3), "dense", 0},
		"random":   {square(70, func(int, int) float64 { return r.NormFloat64() }), "dense", 1e-11},
		"Hilbert":  {square(10, func(i, j int) float64 { return 1 / float64(i+j+1) }), "no right digits", 1e-2},
		"extremes": {elements(2, 1e300, 2e300, 3e-300, 4e-300), "dense", 1e-14},
		"definite": {meshFile(0.01, 0, nil), "conjugate gradients", 1e-10},
		"negative definite": {meshFile(0.01, 0, func(add adder) adder {
			return func(i, j int, v float64) { add(i, j, -v) }
		}), "conjugate gradients", 1e-10},
		"renumbered": {meshFile(0.01, 0, func(add adder) adder {
			return func(i, j int, v float64) { add(shuffled[i], shuffled[j], v) }
		}), "conjugate gradients", 1e-10},
		"indefinite":  {meshFile(-0.02, 0, nil), "MINRES", 1e-9},
		"unsymmetric": {meshFile(0.01, 2, nil), "BiCGStab", 1e-10},
		"rows of any scale": {meshFile(0.01, 2, func(add adder) adder {
			return func(i, j int, v float64) { add(i, j, v*math.Pow(10, float64(i%200-100))) }
		}), "BiCGStab", 1e-10},
		"columns of any scale": {meshFile(0.01, 2, func(add adder) adder {
			return func(i, j int, v float64) { add(i, j, v*math.Pow(10, float64(shuffled[j]%60))) }
		}), "far smaller than others", math.Inf(1)},
		"no diagonal": {meshFile(-1, 0.5, func(add adder) adder {
			return func(i, j int, v float64) { add(shuffled[i], j, v) }
		}), "sparse: LU", 1e-4},
	} {
		t.Run(name, func(t *testing.T) {
			x, report, err := solveTexts(t, 1+len(name)%3, plenty, test.matrix)
			if err != nil {
				t.Fatalf("%v\n%s", err, report)
			}
			if last := report[strings.LastIndex(report, "method "):]; !strings.Contains(last, test.method) {
				t.Errorf("want %q in the end:\n%s", test.method, report)
			}
			if slices.ContainsFunc(x.RawMatrix().Data, func(v float64) bool { return !(math.Abs(v-1) <= test.accuracy) }) {
				t.Errorf("x is not ones:\n%s", report)
			}
		})
	}
}

// Scaling by the greatest entries leaves these singular to working precision.
func TestUnitsOfRowsAndColumnsTogether(t *testing.T) {
	const n = 144
	r := rand.New(rand.NewPCG(1, 2))
	units := func() (u []float64) {
		for range n {
			u = append(u, math.Pow(10, 120*r.Float64()-60))
		}
		return u
	}
	rows, cols := units(), units()
	for name, test := range map[string]struct {
		rows     []float64
		fill     func(add adder)
		singular bool
	}{
		"mesh":     {rows, func(add adder) { mesh(add, 12, 0.1, 1) }, false},
		"singular": {rows, func(add adder) { mesh(add, 12, 0, 1) }, true},
		"symmetric": {cols, func(add adder) {
			mesh(func(i, j int, v float64) { add(i, j, v*min(1, math.Abs(float64(i-j)))) }, 12, 0, 0)
		}, false},
	} {
		// The solution is ones in the columns' own units.
		b := make([]float64, n)
		a := file(n, n, func(add adder) {
			test.fill(func(i, j int, v float64) {
				add(i, j, v*(test.rows[i]*cols[j]))
				b[i] += v * test.rows[i]
			})
		})
		x, report, err := solveTexts(t, 2, plenty, a, file(n, 1, func(add adder) {
			for i, v := range b {
				add(i, 0, v)
			}
		}))
		if name == "mesh" && !strings.Contains(report, "scaled anew") {
			t.Errorf("the first scaling suffices:\n%s", report)
		}
		if (err != nil) != test.singular || err != nil && !errors.Is(err, errSingular) {
			t.Errorf("%s: got %v\n%s", name, err, report)
		}
		for j := 0; err == nil && j < n; j++ {
			if got := x.At(j, 0) * cols[j]; !(math.Abs(got-1) < 1e-6) {
				t.Fatalf("%s: element %d is %g times what it should be\n%s", name, j, got, report)
			}
		}
	}
}

func TestSeveralRightHandSides(t *testing.T) {
	const n = 30
	a, b := file(n, n, func(add adder) { mesh(add, 5, 0, 1); addDiagonal(add, n, 1) }), file(n, 3, func(add adder) { add(4, 0, 1); add(7, 2, -1e9) })
	read := func(text string) mat.Matrix { m, _ := mtx.Read(strings.NewReader(text)); return m }
	var want mat.Dense
	if err := want.Solve(read(a), read(b)); err != nil {
		t.Fatal(err)
	}
	for ranks := 1; ranks <= 9; ranks += 2 {
		if x, report, err := solveTexts(t, ranks, plenty, a, b); err != nil || !mat.EqualApprox(x, &want, 1e-10) {
			t.Errorf("%d ranks: %v\n%s", ranks, err, report)
		}
	}
}

func addDiagonal(add adder, n int, value float64) {
	for i := range n {
		add(i, i, value)
	}
}

func TestRefusalsGiveTheTrueReason(t *testing.T) {
	header := func(size string) string { return "%%MatrixMarket matrix " + size + "\n" }
	for name, test := range map[string]struct {
		memory int
		texts  []string
		want   string
	}{
		"zero row":    {plenty, []string{elements(2, 1, 2, 0, 0)}, "singular: row 2 is all zeros"},
		"zero column": {plenty, []string{elements(2, 1, 0, 2, 0)}, "singular: column 2"},
		"structure":   {plenty, []string{elements(3, 1, 1, 1, 1, 0, 0, 1, 0, 0)}, "rank of at most 2, of 3"},
		"equal rows":  {plenty, []string{elements(2, 1, 2, 1, 2)}, "singular"},
		"rounding":    {plenty, []string{elements(3, .1, .2, .3, .4, .5, .6, .7, .8, .9)}, "singular"},
		"Hilbert":     {plenty, []string{square(14, func(i, j int) float64 { return 1 / float64(i+j+1) })}, "singular to working precision"},
		"Laplacian":   {tight, []string{meshFile(0, 0, nil)}, "singular"},
		"windy":       {tight, []string{meshFile(0, 1, nil)}, "singular"},
		"not square":  {plenty, []string{header("coordinate real general\n2 3 0")}, "2 by 3, which is not square"},
		"empty":       {plenty, []string{header("coordinate real general\n0 0 0")}, "empty"},
		"huge array":  {plenty, []string{header("array real general\n1000000 1000000")}, "needs 28 TB of memory"},
		"huge order":  {plenty, []string{header("coordinate real general\n2000000000 2000000000 1")}, "memory"},
		"no room":     {700 << 10, []string{meshFile(0.01, 0, nil)}, "memory"},
		"no method":   {900 << 10, []string{meshFile(0.01, 0, nil)}, "dense LU needs"},
		"short b":     {plenty, []string{elements(1, 1), elements(2, 1, 1, 1, 1)}, "is 2 by 2, and the matrix has 1 rows"},
		"huge x":      {plenty, []string{elements(1, 1e-300), elements(1, 1e300)}, "beyond the range"},
		"huge sum":    {plenty, []string{elements(2, 1e308, 1e308, 0, 1)}, "beyond the range"},
	} {
		t.Run(name, func(t *testing.T) {
			if x, report, err := solveTexts(t, 2, test.memory, test.texts...); x != nil || err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q\n%s", err, test.want, report)
			}
		})
	}
}

// Rounding leaves such a matrix pivots that are tiny, and b = A·ones has solutions.
func TestEveryRankDeficientProductIsRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(rows, cols int) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, m)
		return m
	}
	for range 40 {
		n := 2 + r.IntN(1<<(1+r.IntN(6)))
		var m mat.Dense
		m.Mul(random(n, n-1), random(n-1, n))
		if _, report, err := solveTexts(t, 1, plenty, square(n, m.At)); err == nil || !strings.Contains(err.Error(), "is singular") {
			t.Errorf("order %d: got %v\n%s", n, err, report)
		}
	}
}

func TestAWrongAnswerFailsItsCheck(t *testing.T) {
	a, _ := mtx.Read(strings.NewReader(elements(2, 1, 0, 0, 1)))
	s := &session{system: &system{a: a, n: 2, norm: 1}}
	for _, planted := range []float64{5, 2 + 1e-12, math.NaN()} {
		first := true
		x, _, err := s.refine(method{view: unscaled(a)}, func([]float64, float64) ([]float64, error) {
			if first {
				first = false
				return []float64{1, planted}, nil
			}
			return []float64{0, 0}, nil
		}, []float64{1, 2})
		if x != nil || err == nil {
			t.Errorf("%v passes for 2", planted)
		}
	}
}

func TestMatchingAndSparseLUAgreeWithGonum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		n := 1 + r.IntN(40)
		a, _ := mtx.Read(strings.NewReader(file(n, n, func(add adder) {
			for i, j := range r.Perm(n) {
				add(i, j, r.NormFloat64()*float64(min(1, r.IntN(n))))
				for range r.IntN(4) {
					add(i, r.IntN(n), r.NormFloat64())
				}
			}
		})))
		var svd mat.SVD
		svd.Factorize(a, mat.SVDNone)
		v := unscaled(a)
		rows, rank := match(v)
		if want := svd.Rank(1e-14); rank != want {
			t.Fatalf("%d rows are matched, and the rank is %d", rank, want)
		}
		if rank < n {
			continue
		}
		v.rows = rows
		order := make([]int32, n)
		for k, i := range r.Perm(n) {
			order[k] = int32(i)
		}
		byRows, err := factorRows(v, order, math.Inf(1), math.Inf(1))
		if err != nil {
			t.Fatal(err)
		}
		expectOnes(t, v, byRows, 1e-12*svd.Cond())
		// Without the matching, most pivots must be put off.
		for _, v := range []*view{v, unscaled(a)} {
			byFronts, err := factorFronts(v, v.graph(), order, math.Inf(1), math.Inf(1))
			if err != nil {
				t.Fatal(err)
			}
			expectOnes(t, v, byFronts, 1e-9*svd.Cond())
		}
	}
}

func expectOnes(t *testing.T, v *view, lu factors, tolerance float64) {
	t.Helper()
	ones := slices.Repeat([]float64{1}, len(v.rows))
	if x := lu.solve(v.mul(ones)); !floats.EqualApprox(x, ones, tolerance) {
		t.Fatalf("%T: x is %v", lu, x)
	}
}

// The front of two equal rows is singular, and so is each that it joins along a band.
func TestASingularFrontDoesNotGrowThroughABand(t *testing.T) {
	const n = 2100
	_, report, err := solveTexts(t, 1, plenty, file(n, n, func(add adder) {
		for i := range n {
			if i < 2 || i >= n-2 {
				add(n-1-i, i&^1, 1)
				add(n-1-i, i|1, 1)
			} else {
				add(n-1-i, i-1, -1)
				add(n-1-i, i, 4)
				add(n-1-i, i+1, -1)
			}
		}
	}))
	if !errors.Is(err, errSingular) || !strings.Contains(report, errFill.Error()) {
		t.Errorf("got %v\n%s", err, report)
	}
}

// Two random blocks that share a few rows make fronts of several panels, with a border and without.
func TestLargeFronts(t *testing.T) {
	const half, shared, n = 260, 9, 529
	r := rand.New(rand.NewPCG(1, 2))
	a, _ := mtx.Read(strings.NewReader(file(n, n, func(add adder) {
		for i := range n {
			for range 40 {
				if j := r.IntN(n); i/half == j/half || max(i, j) >= n-shared {
					add(i, j, r.NormFloat64())
				}
			}
		}
	})))
	v := unscaled(a)
	lu, err := factorFronts(v, v.graph(), v.rows, math.Inf(1), math.Inf(1))
	if err != nil {
		t.Fatal(err)
	}
	expectOnes(t, v, lu, 1e-7)
	if _, err := factorFronts(v, v.graph(), v.rows, 8*200*200, math.Inf(1)); !errors.Is(err, errFill) {
		t.Errorf("in too little memory: got %v", err)
	}
}

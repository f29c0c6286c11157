package main

import (
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/sparse/mtx"
)

const coordinates = "%%MatrixMarket matrix coordinate real general\n"

// A solveDir has a tridiagonal matrix a.mtx, the same compressed, and b.mtx, for
// which x is 1, 2, 3 and so on.
type solveDir struct {
	t    *testing.T
	path string
}

const solveOrder = 5000 // whose files fill a pipe more than once

func newSolveDir(t *testing.T) solveDir {
	d := solveDir{t, t.TempDir()}
	var a, b, zipped strings.Builder
	fmt.Fprintf(&a, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n", solveOrder, solveOrder, 2*solveOrder-1)
	fmt.Fprintf(&b, "%%%%MatrixMarket matrix array real general\n%d 1\n", solveOrder)
	for i := 1; i < solveOrder; i++ {
		fmt.Fprintf(&a, "%d %d 5\n%d %d -1\n", i, i, i+1, i)
		fmt.Fprintln(&b, 3*i)
	}
	fmt.Fprintln(&a, solveOrder, solveOrder, 5)
	fmt.Fprintln(&b, 4*solveOrder+1)
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, &a)
	w.Close()
	d.write("a.mtx", a.String())
	d.write("a.mtx.gz", zipped.String())
	d.write("b.mtx", b.String())
	return d
}

func (d solveDir) write(name, text string) {
	if err := os.WriteFile(filepath.Join(d.path, name), []byte(text), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d solveDir) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(d.path, name))))
}

func (d solveDir) in(l *launched) *launched {
	l.Dir = d.path
	return l
}

func solveArgs(args string) []string {
	return append([]string{self(), "solve"}, strings.Fields(args)...)
}

func wantSolution(t *testing.T, text string, want func(i int) float64) {
	t.Helper()
	x := must(mtx.Read(strings.NewReader(text)))
	for i := range solveOrder {
		if !(math.Abs(x.At(i, 0)-want(i)) < 1e-8) {
			t.Fatalf("x[%d] is %v, want %v", i, x.At(i, 0), want(i))
		}
	}
}

func TestSolveInEveryKindOfJob(t *testing.T) {
	t.Parallel()
	const files = " a.mtx.gz --rhs b.mtx -o x.mtx"
	for name, args := range map[string][]string{
		"default":      solveArgs(files),
		"seven ranks":  solveArgs("-n 7 --label --strict" + files),
		"goroutines":   solveArgs("-n 3 --goroutines" + files),
		"hosts":        solveArgs("-H a,b" + files),
		"inside a job": runArgs("-n 3", solveArgs(files)...),
	} {
		t.Run(name, func(t *testing.T) {
			d := newSolveDir(t)
			report := d.in(newMockCluster(t).prepare(args)).succeeds().stdout.String()
			if strings.Count(report, "sparse: conjugate gradients") != 1 || !strings.Contains(report, "\nresidual ") {
				t.Error("want the method and the residual")
			}
			wantSolution(t, d.read("x.mtx"), func(i int) float64 { return float64(i + 1) })
		})
	}
}

func TestSolveInAPipeline(t *testing.T) {
	t.Parallel()
	l := newSolveDir(t).in(prepare(t, sh(`cat a.mtx | "$@"`, solveArgs("- -o -")...))).exits(0).complains("A times ones")
	wantSolution(t, l.stdout.String(), func(int) float64 { return 1 })
}

func TestSolveRefusesAndWritesNothing(t *testing.T) {
	t.Parallel()
	d := newSolveDir(t)
	whole := d.read("a.mtx")
	d.write("cut.mtx", whole[:len(whole)/2])
	d.write("cut.mtx.gz", d.read("a.mtx.gz")[:1000])
	d.write("singular.mtx", coordinates+"2 2 4\n1 1 1\n1 2 2\n2 1 2\n2 2 4\n")
	d.write("nan.mtx", coordinates+"1 1 1\n1 1 nan\n")
	d.write("wide.mtx", coordinates+"1 2 1\n1 1 1\n")
	d.write("complex.mtx", strings.Replace(whole, "real", "complex", 1))
	d.write("huge.mtx", "%%MatrixMarket matrix array real general\n9000000 9000000\n")
	before := must(filepath.Glob(d.path + "/*"))
	for _, test := range []struct {
		args []string
		want string
	}{
		{solveArgs("cut.mtx"), "cut.mtx: the file is cut off"},
		{solveArgs("cut.mtx.gz"), "cut off"},
		{solveArgs("singular.mtx"), "the matrix is singular"},
		{solveArgs("nan.mtx"), "line 3: the value is NaN"},
		{solveArgs("wide.mtx"), "not square"},
		{solveArgs("complex.mtx"), "is complex"},
		{solveArgs("huge.mtx"), "of memory"},
		{solveArgs("a.mtx --rhs wide.mtx"), "wide.mtx: the right-hand side is 1 by 2"},
		{solveArgs("a.mtx --rhs missing.mtx"), "no such file"},
		{solveArgs("a.mtx b.mtx"), "follows --rhs"},
		{solveArgs("a.mtx -o a.mtx"), "would replace the input"},
		{solveArgs("a.mtx -o missing/x.mtx"), "cannot write"},
		{runArgs("-n 2", solveArgs("singular.mtx")...), "the matrix is singular"},
	} {
		args := slices.Insert(test.args, slices.Index(test.args, "solve")+1, "-o", "x.mtx")
		d.in(prepare(t, args)).exits(1).complains(test.want)
	}
	if after := must(filepath.Glob(d.path + "/*")); !slices.Equal(after, before) {
		t.Errorf("the files are now %v", after)
	}
}

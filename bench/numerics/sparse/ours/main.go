// Ours compares the rates at which package sparse multiplies and substitutes
// with that of STREAM's triad, on the ranks that it is started with.
//
// Every timed call follows a triad. That gives the bandwidth of the same moment,
// and leaves nothing of the matrix or the vectors in any cache.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/probe"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse"
)

var (
	rows   = flag.Int("rows", 1_000_000, "the size of the matrices")
	only   = flag.String("matrix", "", "take only the matrices whose names have this `prefix`")
	rounds = flag.Int("rounds", 11, "how often to time each call")
	length = flag.Int("stream", 20_000_000, "the `elements` of each of STREAM's arrays, over all ranks; at least four times the caches")
)

func main() {
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		m := meter{Comm: world, kernels: probe.Fastest()}
		for i := range m.arrays {
			m.arrays[i] = huge.Make[float64](*length / world.Size()) // as the packed rows are
			floats.AddConst(1, m.arrays[i])
		}
		m.printf("%-10s %-18s %5s %9s %9s %8s %8s %6s\n", "matrix", "call", "ranks", "MB", "ms", "GB/s", "STREAM", "share")
		for _, k := range kinds() {
			if strings.HasPrefix(k.name, *only) {
				if err := m.matrix(k); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

type meter struct {
	*mpi.Comm
	arrays  [3][]float64
	kernels *probe.Kernels
}

// A call sets out from in. Keep says which entries of the matrix take part.
type call struct {
	name    string
	apply   func(out, in []float64) error
	traffic int
	keep    func(i, j int) bool
	solves  bool
}

func (m meter) matrix(k kind) error {
	n, row := k.make(*rows)
	a, err := sparse.FromRows(m.Comm, n, n, row)
	if err != nil {
		return err
	}
	defer a.Free()
	colors, err := a.Color()
	if err != nil {
		return err
	}
	lower, err1 := a.Lower(colors)
	upper, err2 := a.Upper(colors)
	plain, err3 := a.Lower(nil)
	color, err4 := whole(m.Comm, colors)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return err
	}
	for _, c := range []call{
		{"multiply", a.Mul, a.Traffic(), func(int, int) bool { return true }, false},
		{"forward", lower.Solve, lower.Traffic(), func(i, j int) bool { return j == i || color[j] < color[i] }, true},
		{"backward", upper.Solve, upper.Traffic(), func(i, j int) bool { return j == i || color[j] > color[i] }, true},
		{"forward, no colour", plain.Solve, plain.Traffic(), func(i, j int) bool { return j <= i }, true},
	} {
		in, out := make([]float64, len(colors)), make([]float64, len(colors))
		for i := range in {
			in[i] = random(i, m.Rank())
		}
		if err := cmp.Or(m.measure(k, c, out, in), m.check(a, c, out, in)); err != nil {
			return err
		}
	}
	return nil
}

// measure prints the best times of a call and of the triad, as STREAM does.
func (m meter) measure(k kind, c call, out, in []float64) error {
	steps := []func() error{
		func() error { m.kernels.Triad(m.arrays[0], m.arrays[1], m.arrays[2], 3); return nil },
		func() error { return c.apply(out, in) },
	}
	best := []float64{math.Inf(1), math.Inf(1)}
	for range *rounds {
		for i, step := range steps {
			if err := m.Barrier(); err != nil {
				return err
			}
			start := time.Now()
			if err := cmp.Or(step(), m.Barrier()); err != nil {
				return err
			}
			best[i] = min(best[i], time.Since(start).Seconds())
		}
	}
	bytes, err := mpi.AllreduceValue(m.Comm, float64(c.traffic), mpi.Sum)
	rate, stream := bytes/best[1], float64(24*len(m.arrays[0])*m.Size())/best[0]
	m.printf("%-10s %-18s %5d %9.1f %9.2f %8.1f %8.1f %5.0f%%\n", k.name, c.name, m.Size(), bytes/1e6, best[1]*1e3, rate/1e9, stream/1e9, 100*rate/stream)
	return err
}

// check multiplies entry by entry.
func (m meter) check(a *sparse.Matrix, c call, out, in []float64) error {
	x, want := in, out
	if c.solves {
		x, want = out, in
	}
	x, err := whole(m.Comm, x)
	if err != nil {
		return err
	}
	got, rows := make([]float64, len(want)), a.Rows()
	for e := range a.Entries() {
		if c.keep(e.Row, e.Col) {
			got[e.Row-rows[0]] += e.Value * x[e.Col]
		}
	}
	if !floats.EqualApprox(got, want, 1e-12) {
		return fmt.Errorf("%s gives a wrong result", c.name)
	}
	return nil
}

// whole joins the ranks' slices of a vector.
func whole[T any](c *mpi.Comm, x []T) ([]T, error) {
	parts, err := mpi.AllgatherSlices(c, x)
	return slices.Concat(parts...), err
}

func (m meter) printf(format string, args ...any) {
	if m.Rank() == 0 {
		fmt.Printf(format, args...)
	}
}

//go:build linux || darwin

package sell

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/internal/kernel/guard"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

// randomRows returns rows with some of a few diagonals, some scattered entries,
// and now and then all columns.
func randomRows(r *rand.Rand, m, n int) []Row {
	diagonals, scattered := r.IntN(4), r.IntN(3)*r.IntN(5)
	rows := make([]Row, m)
	for i := range rows {
		var cols []int32
		for d := range diagonals {
			if j := i + 5*d - 4; j >= 0 && j < n && r.IntN(10) > 0 {
				cols = append(cols, int32(j))
			}
		}
		extra := r.IntN(scattered + 1)
		if r.IntN(100) == 0 {
			extra = 3 * n
		}
		for range extra {
			cols = append(cols, r.Int32N(int32(n)))
		}
		slices.Sort(cols)
		cols = slices.Compact(cols)
		rows[i] = Row{int32(i), cols, fill(r, make([]float64, len(cols))), 1 + r.Float64()}
	}
	return rows
}

func fill(r *rand.Rand, x []float64) []float64 {
	for i := range x {
		x[i] = r.NormFloat64()
	}
	return x
}

func pack(rows []Row, width int, divide bool) Matrix {
	p := NewPacker(width, divide)
	for batch := range slices.Chunk(slices.Clone(rows), 128) {
		p.Add(batch)
	}
	return p.Matrix()
}

func TestSweepBetweenGuardPages(t *testing.T) {
	const most = 600
	r := rand.New(rand.NewPCG(1, 2))
	ys, bs, xs := guard.Make[float64](t, most), guard.Make[float64](t, most), guard.Make[float64](t, most)
	values, index := guard.Make[float64](t, pieceValues), guard.Make[int32](t, pieceValues)
	for trial := range 200 {
		m, n := 1+r.IntN(most>>r.IntN(6)), 1+r.IntN(most>>r.IntN(6))
		rows, divide := randomRows(r, m, n), trial%2 == 0
		a := pack(rows, n, divide)
		guard.AtEachEnd(func(cut func([]float64, int) []float64) {
			y, b, x := cut(ys, m), fill(r, cut(bs, m)), fill(r, cut(xs, n))
			if trial%3 == 0 {
				b = nil
			}
			x[r.IntN(n)] = math.Inf(1) // which padding must not spread
			s := &a.segments[r.IntN(len(a.segments))]
			s.values = append(cut(values, len(s.values))[:0], s.values...)
			s.index = append(index[len(index)-len(s.index):][:0], s.index...)

			var fastest []float64
			for _, set := range isa.Usable() {
				restore := Force(set)
				a.Sweep(fill(r, y), b, x)
				restore()
				if fastest == nil {
					fastest = slices.Clone(y)
				} else if !slices.Equal(y, fastest) {
					t.Fatalf("trial %d: %s differs from %s", trial, set, isa.Usable()[0])
				}
			}
			s.values, s.index = slices.Clone(s.values), slices.Clone(s.index)
			for i, row := range rows {
				want := 0.0
				if b != nil {
					want = b[i]
				}
				for k, j := range row.Cols {
					want += row.Values[k] * x[j]
				}
				if divide {
					want /= row.Divisor
				}
				if y[i] != want && !(math.Abs(y[i]-want) < 1e-12) {
					t.Fatalf("trial %d: row %d gives %v, want %v", trial, i, y[i], want)
				}
			}
		})
	}
}

func TestSize(t *testing.T) {
	const n = 4096
	band, arrow := make([]Row, n), make([]Row, n)
	for i := range int32(n) {
		band[i] = Row{Index: i, Cols: []int32{i, i + 1, i + 2, i + 3, i + 4}, Values: make([]float64, 5)}
		arrow[i] = Row{Index: i, Cols: []int32{0}, Values: []float64{1}}
	}
	arrow[100].Cols, arrow[100].Values = make([]int32, n), make([]float64, n)
	for j := range arrow[100].Cols {
		arrow[100].Cols[j] = int32(j)
	}
	if a := pack(band, n+4, false); a.Bytes() > 9*5*n {
		t.Errorf("a band takes %d bytes for %d entries", a.Bytes(), 5*n)
	}
	if a := pack(arrow, n, false); a.Bytes() > 14*2*n {
		t.Errorf("an arrow takes %d bytes for %d entries", a.Bytes(), 2*n)
	}
}

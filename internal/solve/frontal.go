package solve

import (
	"errors"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/graph"
	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/internal/kernel/linalg"
)

type block = linalg.Mat[float64]

// A frontalLU is a factorization on one rank by the multifrontal method of Duff and Reid, which
// does its arithmetic on dense matrices. Its unknowns are numbered by their places in order.
type frontalLU struct {
	kernels *linalg.Kernels[float64]
	order   []int32
	fronts  []front
}

// A front is the dense matrix of some pivots and of the border that they reach:
//
//	square  right
//	below   rest
//
// Eliminating it factors the square, divides right by that, and subtracts below times right from
// the rest, which a later front then adds to its own.
type front struct {
	indices              []int32 // of the pivots, and then of the border
	swaps                []int   // one for each pivot
	square, right, below block
}

// A remainder is the rest of a front. Its first few indices may be pivots that were put off.
type remainder struct {
	indices []int32
	putOff  int
	rest    block
}

type entry struct {
	row, col int32
	value    float64
}

// maxMultiplier is lax, since pivots that are put off add fill. Refinement makes up for the growth.
const maxMultiplier = 1e6

// factorFronts pivots within each square. If that is not enough, the whole front joins the next.
func factorFronts(v *view, g *graph.Graph, order []int32, maxBytes, maxFlops float64) (*frontalLU, error) {
	order, plans := g.Fronts(order)
	lu := &frontalLU{linalg.New[float64](isa.Usable()[0]), order, make([]front, 0, len(plans))}
	entries, starts := byPivot(v, graph.Invert(order))
	a := assembler{kernels: lu.kernels, local: make([]int32, len(order))}
	var waiting []remainder
	var bytes, flops float64
	for _, plan := range plans {
		first := len(waiting)
		for first > 0 && waiting[first-1].indices[waiting[first-1].putOff] < plan.End {
			first--
		}
		a.entries, a.children = entries[starts[plan.First]:starts[plan.End]], waiting[first:]
		indices := make([]int32, 0, int(plan.End-plan.First)+len(plan.Border))
		for _, child := range a.children {
			indices = append(indices, child.indices[:child.putOff]...)
		}
		for j := plan.First; j < plan.End; j++ {
			indices = append(indices, j)
		}
		pivots := len(indices)
		indices = append(indices, plan.Border...)

		p, size := float64(pivots), float64(len(indices))
		if flops += 2 * p * (size*(size-p) + p*p/3); bytes+8*size*size > maxBytes || flops > maxFlops {
			return nil, errFill
		}
		f, r := a.assemble(indices, pivots)
		switch {
		case lu.eliminate(&f, r.rest):
			lu.fronts = append(lu.fronts, f)
			bytes += 8 * float64(len(f.square.Data)+len(f.right.Data)+len(f.below.Data))
		case len(plan.Border) == 0:
			return nil, errors.New("it meets a zero pivot") // which growth may have caused
		default:
			_, r = a.assemble(indices, 0)
			r.putOff = pivots
		}
		for _, child := range a.children {
			bytes -= 8 * float64(len(child.rest.Data))
		}
		if waiting = slices.Delete(waiting, first, len(waiting)); len(plan.Border) > 0 {
			waiting, bytes = append(waiting, r), bytes+8*float64(len(r.rest.Data))
		}
	}
	return lu, nil
}

// byPivot returns the entries, renumbered, in the order of the lesser of their row and column, and where each of those starts.
func byPivot(v *view, places []int32) (entries []entry, starts []int) {
	// Each cursor starts one place on, and ends as the start of the next.
	starts = make([]int, len(places)+2)
	v.DoNonZero(func(i, j int, _ float64) { starts[int(min(places[i], places[j]))+2]++ })
	for j := range len(places) + 1 {
		starts[j+1] += starts[j]
	}
	entries = huge.List[entry](v.a.NonZeros())
	v.DoNonZero(func(i, j int, value float64) {
		cursor := &starts[int(min(places[i], places[j]))+1]
		entries[*cursor] = entry{places[i], places[j], value}
		*cursor++
	})
	return entries, starts
}

// An assembler adds up a front from entries of the matrix, and from the remainders of earlier fronts.
type assembler struct {
	kernels  *linalg.Kernels[float64]
	entries  []entry
	children []remainder
	local    []int32 // the place of each index in the front
	cols     []int32
}

func (a *assembler) assemble(indices []int32, pivots int) (front, remainder) {
	for k, j := range indices {
		a.local[j] = int32(k)
	}
	p, border := int32(pivots), len(indices)-pivots
	f := front{
		indices, make([]int, pivots),
		newBlock(pivots, a.kernels.Pad(pivots)), newBlock(pivots, a.kernels.Pad(border)), newBlock(border, pivots),
	}
	rest := newBlock(border, f.right.Cols)
	row := func(index int32) (left, right []float64) {
		i := int(a.local[index])
		if i < pivots {
			return f.square.Row(i), f.right.Row(i)
		}
		return f.below.Row(i - pivots), rest.Row(i - pivots)
	}
	for _, e := range a.entries {
		if left, right := row(e.row); a.local[e.col] < p {
			left[a.local[e.col]] += e.value
		} else {
			right[a.local[e.col]-p] += e.value
		}
	}
	for _, child := range a.children {
		split := 0 // the pivots come first in a child too
		a.cols = a.cols[:0]
		for _, index := range child.indices {
			if j := a.local[index]; j < p {
				a.cols, split = append(a.cols, j), split+1
			} else {
				a.cols = append(a.cols, j-p)
			}
		}
		for i, index := range child.indices {
			left, right := row(index)
			addAt(left, a.cols[:split], child.rest.Row(i))
			addAt(right, a.cols[split:], child.rest.Row(i)[split:])
		}
	}
	return f, remainder{indices: indices[pivots:], rest: rest}
}

func newBlock(rows, cols int) block {
	stride := cols
	if cols > 100 {
		stride = linalg.Stride[float64](cols)
	}
	return block{Data: huge.List[float64](rows * stride), Rows: rows, Cols: cols, Stride: stride}
}

func addAt(x []float64, places []int32, terms []float64) {
	terms = terms[:len(places)]
	for k, j := range places {
		x[j] += terms[k]
	}
}

// eliminate reports whether the front's own pivots were good enough.
func (lu *frontalLU) eliminate(f *front, rest block) bool {
	const panelCols = 240
	k, n := lu.kernels, len(f.swaps)
	for first := 0; first < n; first += panelCols {
		end, padded := min(first+panelCols, n), min(first+panelCols, f.square.Cols)
		panel, swaps := f.square.Slice(first, n, first, padded), f.swaps[first:end]
		k.Factor(panel, swaps, nil)
		k.Swap(f.square.Slice(first, n, 0, first), swaps)
		for _, other := range [...]block{f.square.Slice(0, n, padded, f.square.Cols), f.right} {
			k.Eliminate(panel, other.Slice(first, end, 0, other.Cols), other.Slice(end, n, 0, other.Cols), swaps)
		}
		for i := range swaps {
			swaps[i] += first
			if pivot := math.Abs(panel.Row(i)[i]); !(pivot >= 0x1p-1022 && pivot <= math.MaxFloat64) {
				return false
			}
		}
	}
	k.SolveUpper(f.square, f.right)
	if slices.ContainsFunc(f.right.Data, func(x float64) bool { return !(math.Abs(x) <= maxMultiplier) }) {
		return false
	}
	k.Update(rest, f.below, f.right)
	return true
}

func (lu *frontalLU) solve(b []float64) []float64 {
	k, x, local := lu.kernels, make([]float64, len(b)), make([]float64, len(b))
	for j, i := range lu.order {
		x[j] = b[i]
	}
	// step has do work on the elements of x that a front has.
	step := func(f *front, do func(pivots, border []float64)) {
		for k, j := range f.indices {
			local[k] = x[j]
		}
		do(local[:len(f.swaps)], local[len(f.swaps):len(f.indices)])
		for k, j := range f.indices {
			x[j] = local[k]
		}
	}
	for _, f := range lu.fronts {
		step(&f, func(pivots, border []float64) {
			for i, p := range f.swaps {
				pivots[i], pivots[p] = pivots[p], pivots[i]
			}
			k.SolveLowerVec(f.square, pivots)
			k.SolveUpperVec(f.square, pivots)
			k.UpdateVec(border, f.below, pivots)
		})
	}
	for _, f := range slices.Backward(lu.fronts) {
		step(&f, func(pivots, border []float64) {
			k.UpdateVec(pivots, f.right.Slice(0, len(pivots), 0, len(border)), border)
		})
	}
	for j, i := range lu.order {
		local[i] = x[j]
	}
	return local
}

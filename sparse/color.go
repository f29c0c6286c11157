package sparse

import (
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

// Color returns a colour, from 0 up, for each of this rank's rows of a square
// matrix. Rows i and j differ in colour if there is an entry at (i, j) or (j, i),
// so all rows of one colour can be substituted at once.
//
// The colouring is greedy and balanced: each row takes the lowest colour that its
// neighbours leave, and then rows move to rarer colours until every rank has
// about as many of one as of another, as far as the graph allows.
func (a *Matrix) Color() ([]int, error) {
	if err := a.checkSquare(); err != nil {
		return nil, err
	}
	g, err := newColoring(a)
	if err != nil {
		return nil, err
	}
	if err := g.inTurns(g.firstFit); err != nil {
		return nil, err
	}
	count, err := mpi.AllreduceValue(a.comm, int(slices.Max(append(g.colors, 0)))+1, mpi.Max)
	if err != nil {
		return nil, err
	}
	if err := g.inTurns(func() { g.balance(count) }); err != nil {
		return nil, err
	}
	colors := make([]int, len(g.colors))
	for i, color := range g.colors {
		colors[i] = int(color)
	}
	return colors, nil
}

// A coloring is the state of Color. Colours are floats, to go through a halo.
type coloring struct {
	out, in *block // the entries among this rank's rows, by row and by column
	border  *part  // those between ranks, in both directions

	// Neighbouring ranks never colour at the same time, so there are no conflicts.
	turn, turns int

	colors, ghosts []float64
	taken          []int // for each colour, the last visit that saw it on a neighbour
	visit          int
}

const uncolored = -1

func newColoring(a *Matrix) (*coloring, error) {
	b := newBuilder(a.comm, a.rows, a.cols)
	err := b.assemble(func(yield func(Entry) bool) {
		for i := range int32(a.rows.held()) {
			for _, ghost := range a.ghost.columns(i) {
				row, col := a.rows.index(a.rows.first+int(i)), a.cols.index(a.halo.positions[ghost])
				if !yield(Entry{row, col, 1}) || !yield(Entry{col, row, 1}) {
					return
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	in := a.own.users(a.rows.held())
	g := &coloring{out: &a.own, in: &in, colors: slices.Repeat([]float64{uncolored}, a.rows.held())}
	if g.border, err = b.finish(); err != nil {
		return nil, err
	}
	return g, g.chooseTurn()
}

// chooseTurn colours the graph of the ranks, greedily too.
func (g *coloring) chooseTurn() error {
	var mine []int
	for _, l := range g.border.halo.in {
		mine = append(mine, l.rank)
	}
	neighbors, err := mpi.AllgatherSlices(g.border.comm, mine)
	if err != nil {
		return err
	}
	turns := make([]int, len(neighbors))
	takenFor := make([]int, len(neighbors)+1)
	for rank := range turns {
		for _, other := range neighbors[rank] {
			if other < rank {
				takenFor[turns[other]] = rank + 1
			}
		}
		turns[rank] = slices.IndexFunc(takenFor, func(r int) bool { return r != rank+1 })
	}
	g.turn, g.turns = turns[g.border.comm.Rank()], slices.Max(turns)+1
	return nil
}

func (g *coloring) inTurns(work func()) (err error) {
	for turn := range g.turns {
		if g.ghosts, err = g.border.halo.fetch(g.colors); err != nil {
			return err
		}
		if turn == g.turn {
			work()
		}
	}
	return nil
}

// survey notes the colours of row i and its neighbours, for free to answer from.
func (g *coloring) survey(i int32) {
	g.visit++
	note := func(neighbors []int32, colors []float64) {
		for _, j := range neighbors {
			color := int(colors[j])
			for color >= len(g.taken) {
				g.taken = append(g.taken, 0)
			}
			if color != uncolored {
				g.taken[color] = g.visit
			}
		}
	}
	note(g.out.columns(i), g.colors)
	note(g.in.columns(i), g.colors)
	note(g.border.ghost.columns(i), g.ghosts)
}

func (g *coloring) free(color int) bool { return color >= len(g.taken) || g.taken[color] != g.visit }

func (g *coloring) firstFit() {
	for i := range int32(len(g.colors)) {
		g.survey(i)
		color := 0
		for !g.free(color) {
			color++
		}
		g.colors[i] = float64(color)
	}
}

// balance moves rows from colours with more than their share to the rarest that is free.
func (g *coloring) balance(count int) {
	sizes := make([]int, count)
	for _, color := range g.colors {
		sizes[int(color)]++
	}
	const maxTries = 64 // or one large clique would make every row slow
	share, next := len(g.colors)/count, count-1
	for i := range int32(len(g.colors)) {
		from := int(g.colors[i])
		if sizes[from] <= share {
			continue
		}
		g.survey(i)
		to := from
		for range min(count, maxTries) {
			if next++; next == count {
				next = 0
			}
			if sizes[next] < sizes[to] && g.free(next) {
				to = next
			}
		}
		if sizes[to]+1 < sizes[from] {
			sizes[from]--
			sizes[to]++
			g.colors[i] = float64(to)
		}
	}
}

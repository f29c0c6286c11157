package dense

// An axis deals the rows, or the columns, of a matrix to those of a grid.
type axis struct {
	n, block  int
	ranks, me int // along this side of the grid
}

// owner returns the row or column of ranks that holds index i.
func (x axis) owner(i int) int { return i / x.block % x.ranks }

func (x axis) owns(i int) bool { return x.owner(i) == x.me }

// before returns how many of the indices below i are held here. If i is too, that is its local index.
func (x axis) before(i int) int {
	if x.ranks == 1 {
		return i
	}
	cycle := x.block * x.ranks
	return i/cycle*x.block + min(max(i%cycle-x.me*x.block, 0), x.block)
}

// count returns how many indices are held here.
func (x axis) count() int { return x.before(x.n) }

// end returns the end of the block that starts at i.
func (x axis) end(i int) int { return min(i+x.block, x.n) }

// runs yields the start and the end of each run of the indices that are held here.
func (x axis) runs(yield func(start, end int) bool) {
	if x.ranks == 1 {
		yield(0, x.n)
		return
	}
	for start := x.me * x.block; start < x.n && yield(start, x.end(start)); {
		start += x.block * x.ranks
	}
}

// indices returns those that are held here, in order.
func (x axis) indices() []int {
	indices := make([]int, 0, x.count())
	for start, end := range x.runs {
		for i := start; i < end; i++ {
			indices = append(indices, i)
		}
	}
	return indices
}

// take sets own to the elements of whole that are held here.
func (x axis) take(own, whole []float64) {
	for start, end := range x.runs {
		own = own[copy(own, whole[start:end]):]
	}
}

// put undoes take.
func (x axis) put(whole, own []float64) {
	for start, end := range x.runs {
		own = own[copy(whole[start:end], own):]
	}
}

// at returns the axis as another row or column of ranks sees it.
func (x axis) at(rank int) axis {
	x.me = rank
	return x
}

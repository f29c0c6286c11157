package analysis

import (
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

const (
	mostRows    = 64
	mostColumns = 500
	mostCells   = 12800

	// closeUpCalls is about how many calls of one rank a timeline can tell apart.
	closeUpCalls = 40
)

// A Timeline is a stretch of the run, in a bounded number of cells.
type Timeline struct {
	Begin, End  time.Duration
	RanksPerRow int
	Cells       [][]Times // by row and then column

	width time.Duration     // of a column
	path  [][]time.Duration // the critical path's time in each cell
}

func ceilDiv[T int | time.Duration](x, y T) T { return (x + y - 1) / y }

func newTimeline(ranks int, begin, end time.Duration) *Timeline {
	if ranks == 0 || end <= begin {
		return nil
	}
	t := &Timeline{Begin: begin, RanksPerRow: ceilDiv(ranks, mostRows)}
	rows := ceilDiv(ranks, t.RanksPerRow)
	t.width = ceilDiv(end-begin, time.Duration(min(mostColumns, mostCells/rows)))
	columns := ceilDiv(end-begin, t.width)
	t.End = begin + columns*t.width
	for range rows {
		t.Cells, t.path = append(t.Cells, make([]Times, columns)), append(t.path, make([]time.Duration, columns))
	}
	return t
}

// closeUp returns a timeline of the middle calls of the rank that has the most, if it has many.
func closeUp(t *trace.Trace, duration time.Duration) *Timeline {
	calls := busiest(t)
	if len(calls) < 4*closeUpCalls {
		return nil
	}
	begin, end := calls[len(calls)/2].Begin, calls[len(calls)/2+closeUpCalls].Begin
	if end-begin > duration/2 {
		return nil
	}
	return newTimeline(len(t.Ranks), begin, end)
}

// columns calls f with each column that the time from begin to end falls in, and how much does.
func (t *Timeline) columns(begin, end time.Duration, f func(column int, d time.Duration)) {
	begin, end = max(begin, t.Begin)-t.Begin, min(end, t.End)-t.Begin
	if begin >= end {
		return
	}
	for column := begin / t.width; begin < end; column++ {
		next := min(end, (column+1)*t.width)
		f(int(column), next-begin)
		begin = next
	}
}

func (t *Timeline) add(rank int32, activity Activity, begin, end time.Duration) {
	if t != nil {
		t.columns(begin, end, func(column int, d time.Duration) { t.Cells[int(rank)/t.RanksPerRow][column][activity] += d })
	}
}

func (t *Timeline) addStep(s *Step) {
	if t != nil {
		t.columns(s.Begin, s.End, func(column int, d time.Duration) { t.path[int(s.Rank)/t.RanksPerRow][column] += d })
	}
}

// Path returns, for each column, the row that has the most of the critical path.
func (t *Timeline) Path() []int {
	rows := make([]int, len(t.path[0]))
	for row, times := range t.path {
		for column, d := range times {
			if d > t.path[rows[column]][column] {
				rows[column] = row
			}
		}
	}
	return rows
}

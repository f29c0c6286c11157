package sell

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/huge"
)

const (
	// The streams are made in pieces of up to this many values, so that they
	// need not be copied as they grow.
	pieceValues = 1 << 18

	runBytes    = 8*lanes + 4
	gatherBytes = (8 + 4) * lanes
)

// A Row is what a Packer takes. Its columns ascend.
type Row struct {
	Index   int32
	Cols    []int32
	Values  []float64
	Divisor float64
}

// A Packer makes a Matrix.
type Packer struct {
	m      Matrix
	width  int
	packed int // about how many values so far
	// The unfinished segment, whose streams have the rest of their pieces as capacity.
	open segment
	// Scratch space: the steps of a slice, and what its runs leave of each row.
	runs   []int32
	values []float64
	rest   [lanes]Row
}

// NewPacker returns a Packer for rows whose columns are below width. Unless
// divide is set, it ignores their divisors.
func NewPacker(width int, divide bool) *Packer {
	return &Packer{m: Matrix{divide: divide}, width: width}
}

// Add appends rows, in an order of its choice: none may need the result of
// another. It reorders the slice and keeps no part of it.
func (p *Packer) Add(rows []Row) {
	entries, padded := 0, 0
	for group := range slices.Chunk(rows, lanes) {
		longest, total := measure(group)
		entries, padded = entries+total, padded+lanes*len(group[longest].Cols)
	}
	// Sorting saves padding, but costs a list of rows and breaks up runs.
	if padded-entries > len(rows)/2+entries/8 {
		slices.SortFunc(rows, func(a, b Row) int {
			return cmp.Or(len(b.Cols)-len(a.Cols), int(a.Index-b.Index))
		})
	}
	for len(rows) > 0 {
		group := rows[:min(lanes, len(rows))]
		longest, total := measure(group)
		if lanes*(len(group[longest].Cols)+1) > 2*(total+len(group)) {
			group = group[:1]
			p.addSingle(&group[0])
		} else {
			p.addSlice(group, longest)
		}
		rows = rows[len(group):]
	}
}

// Matrix returns the rows that have been added since the last call.
func (p *Packer) Matrix() Matrix {
	p.closeSegment()
	m := p.m
	p.m = Matrix{divide: m.divide}
	join(m.segments, func(s *segment) *[]int32 { return &s.index })
	join(m.segments, func(s *segment) *[]float64 { return &s.values })
	return m
}

// join moves the pieces of a stream into one run of huge pages.
func join[T int32 | float64](segments []segment, stream func(*segment) *[]T) {
	total := 0
	for i := range segments {
		total += len(*stream(&segments[i]))
	}
	rest := huge.Make[T](total)
	for i := range segments {
		piece := stream(&segments[i])
		n := copy(rest, *piece)
		*piece, rest = rest[:n:n], rest[n:]
	}
}

// measure returns which of the rows is longest, and their total length.
func measure(rows []Row) (longest, total int) {
	for i := range rows {
		total += len(rows[i].Cols)
		if len(rows[i].Cols) > len(rows[longest].Cols) {
			longest = i
		}
	}
	return longest, total
}

func (p *Packer) addSingle(row *Row) {
	s := p.reserve(true, 2+len(row.Cols), len(row.Cols)+1)
	s.index = append(append(s.index, row.Index, int32(len(row.Cols))), row.Cols...)
	s.values = append(s.values, row.Values...)
	if p.m.divide {
		s.values = append(s.values, row.Divisor)
	}
	p.cover(row)
}

func (p *Packer) addSlice(group []Row, longest int) {
	// A spare lane repeats the last row, and so stores the same result again.
	var rows [lanes]Row
	consecutive := true
	for l := range rows {
		rows[l] = group[min(l, len(group)-1)]
		consecutive = consecutive && rows[l].Index == rows[0].Index+int32(l)
		p.cover(&rows[l])
	}
	rest := rows[:]
	p.runs, p.values = p.runs[:0], p.values[:0]
	if consecutive && p.findRuns(&rows, longest) {
		rest = p.rest[:]
		longest, _ = measure(rest)
	}
	gathers := len(rest[longest].Cols)

	s := p.reserve(false, 3+lanes+len(p.runs)+lanes*gathers, len(p.values)+lanes*(gathers+1))
	s.index = append(s.index, int32(len(p.runs)), int32(gathers), rows[0].Index)
	if !consecutive {
		s.index[len(s.index)-1] = -1
		for l := range rows {
			s.index = append(s.index, rows[l].Index)
		}
	}
	s.index, s.values = append(s.index, p.runs...), append(s.values, p.values...)
	for k, spare := range rest[longest].Cols {
		for l := range rest {
			col, value := spare, 0.0
			if row := &rest[l]; k < len(row.Cols) {
				col, value = row.Cols[k], row.Values[k]
			}
			s.index, s.values = append(s.index, col), append(s.values, value)
		}
	}
	if p.m.divide {
		for l := range rows {
			s.values = append(s.values, rows[l].Divisor)
		}
	}
}

// findRuns tries each entry of the longest row as part of a run. If the runs
// make the slice smaller, it leaves them and the other entries in p's scratch
// space, and returns true.
func (p *Packer) findRuns(rows *[lanes]Row, longest int) bool {
	var next [lanes]int // the first entry of each row that has not been placed
	for l := range p.rest {
		p.rest[l].Cols, p.rest[l].Values = p.rest[l].Cols[:0], p.rest[l].Values[:0]
	}
	setAside := func(l, below int) {
		for row, rest := &rows[l], &p.rest[l]; next[l] < len(row.Cols) && int(row.Cols[next[l]]) < below; next[l]++ {
			rest.Cols, rest.Values = append(rest.Cols, row.Cols[next[l]]), append(rest.Values, row.Values[next[l]])
		}
	}
	for _, col := range rows[longest].Cols {
		start := int(col) - longest
		if start < 0 || start+lanes > p.width {
			continue
		}
		var has [lanes]bool
		found := 0
		for l := range rows {
			setAside(l, start+l)
			if has[l] = next[l] < len(rows[l].Cols) && int(rows[l].Cols[next[l]]) == start+l; has[l] {
				found++
			}
		}
		if found < lanes/2 {
			continue
		}
		p.runs, p.m.cols = append(p.runs, int32(start)), max(p.m.cols, start+lanes)
		for l := range rows {
			value := 0.0
			if has[l] {
				value = rows[l].Values[next[l]]
				next[l]++
			}
			p.values = append(p.values, value)
		}
	}
	gathers := 0
	for l := range rows {
		setAside(l, p.width)
		gathers = max(gathers, len(p.rest[l].Cols))
	}
	if len(p.runs)*runBytes+gathers*gatherBytes < len(rows[longest].Cols)*gatherBytes {
		return true
	}
	p.runs, p.values = p.runs[:0], p.values[:0]
	return false
}

// cover notes how long the vectors must be for a row.
func (p *Packer) cover(row *Row) {
	p.m.rows = max(p.m.rows, int(row.Index)+1)
	if n := len(row.Cols); n > 0 {
		p.m.cols = max(p.m.cols, int(row.Cols[n-1])+1)
	}
}

// reserve returns a segment with room for one more slice or single row, which it counts.
func (p *Packer) reserve(single bool, index, values int) *segment {
	s := &p.open
	if single != s.single || cap(s.index)-len(s.index) < index || cap(s.values)-len(s.values) < values {
		p.closeSegment()
		size := min(p.packed, pieceValues)
		if cap(s.index) < index {
			s.index = make([]int32, 0, max(index, size))
		}
		if cap(s.values) < values {
			s.values = make([]float64, 0, max(values, size))
		}
	}
	p.packed += values
	s.single = single
	s.count++
	return s
}

func (p *Packer) closeSegment() {
	s := &p.open
	if s.count > 0 {
		p.m.segments = append(p.m.segments, *s)
	}
	*s = segment{index: s.index[len(s.index):], values: s.values[len(s.values):]}
}

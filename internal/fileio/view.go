// Package fileio moves data between memory and the strided parts of a file,
// in few and large system calls: by data sieving for one rank, and in two phases
// for several.
package fileio

import (
	"sort"

	"github.com/parley-mpi/parley/internal/layout"
)

// A View is the bytes of a file that instances of a plan select, from Disp on.
// A position counts those bytes, and an offset all the file's.
type View struct {
	Disp int
	Plan *layout.Plan
}

// Offset returns where a position lies. The view must not be empty.
func (v View) Offset(position int) int { return v.Disp + v.Plan.Locate(position) }

// Reaches reports whether the first n positions all have offsets.
func (v View) Reaches(n int) bool {
	if n == 0 || v.Plan.Size == 0 {
		return n == 0
	}
	low, _, err := v.Plan.Span((n-1)/v.Plan.Size + 1)
	return err == nil && low >= 0
}

// Below returns the first position that lies at offset or after it.
func (v View) Below(offset int) int {
	p, instances := v.Plan, 1
	if p.Size == 0 {
		return 0
	} else if p.Extent > 0 {
		instances = min(max(offset-v.Disp, 0)/p.Extent+1, layout.MaxBytes/p.Size)
	}
	return v.search(0, instances*p.Size, offset)
}

// search returns how many of the n positions from first on lie before offset.
func (v View) search(first, n, offset int) int {
	if n == 0 || v.Offset(first+n-1) < offset {
		return n
	}
	return sort.Search(n, func(i int) bool { return v.Offset(first+i) >= offset })
}

// An Access pairs data with as many positions of a view, which reaches them.
type Access struct {
	View
	Position int
	Data     layout.Data
	Write    bool

	// Exclusive means that nobody writes to the file but through the caller's
	// File, or in a collective access, through the ranks' Files. A write may then
	// read the gaps between its pieces and write them back.
	Exclusive bool
}

func (a *Access) ascends() bool { return a.Plan.Ascends(a.Position + a.Data.Len()) }

// span returns the offsets between which an ascending access with data lies.
func (a *Access) span() (low, high int) {
	return a.Offset(a.Position), a.Offset(a.Position+a.Data.Len()-1) + 1
}

// take splits off the first n bytes.
func (a *Access) take(n int) Access {
	first := *a
	first.Data = a.Data.Slice(0, n)
	a.Position, a.Data = a.Position+n, a.Data.Slice(n, a.Data.Len()-n)
	return first
}

// takeBelow splits off what an ascending access has before offset.
func (a *Access) takeBelow(offset int) Access {
	return a.take(a.search(a.Position, a.Data.Len(), offset))
}

// eachStrip visits the pieces of the file, at offsets that count from origin.
func (a *Access) eachStrip(origin int, visit func(layout.Strip)) {
	for s := range a.Plan.Strips(a.Position, a.Data.Len()) {
		if s.At += a.Disp - origin; s.Count == 1 {
			s.Stride = 0
		}
		visit(s)
	}
}

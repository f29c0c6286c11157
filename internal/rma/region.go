package rma

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// ErrAttach is the class of memory that cannot be attached or detached.
var ErrAttach = errors.New("cannot attach or detach")

// An Extent describes contiguous memory of a target.
type Extent struct {
	Start     int // the offset by which accesses name its first byte
	Size      int
	Address   transport.Address
	Signature layout.Signature
}

// Holds reports whether e includes the n bytes at offset.
func (e *Extent) Holds(offset, n int) bool {
	return offset >= e.Start && uint(n) <= uint(e.Size) && offset-e.Start <= e.Size-n
}

// A Region is an Extent and the way to it.
type Region struct {
	Extent
	Mapped []byte // nil unless loads and stores reach it
	copier transport.Copier
}

func (w *Window) reach(peer int, e Extent) Region {
	r := Region{Extent: e}
	if e.Size > 0 {
		r.Mapped, r.copier = w.Engine.Reach(peer, e.Address, e.Size)
	}
	return r
}

// attachments are the caller's memory in a dynamic window, in the order of
// their addresses. The guard of its control block covers them.
type attachments struct {
	table    []Extent // which peers read
	memories [][]byte
	empty    []int // the starts of those without bytes, which only Detach cares for
}

// Attach adds memory to a dynamic window, and returns its offset there, which is
// its address.
func (w *Window) Attach(memory []byte, signature layout.Signature) (int, error) {
	e := Extent{addressOf(memory), len(memory), w.expose(memory), signature}
	a, c := &w.attached, w.self.control
	if err := w.lock(&c.guard); err != nil {
		return 0, err
	}
	defer w.unlock(&c.guard)
	if e.Size == 0 {
		a.empty = append(a.empty, e.Start)
		return e.Start, nil
	}
	i := firstAfter(a.table, e.Start)
	if i < len(a.table) && a.table[i].Start < e.Start+e.Size {
		return 0, fmt.Errorf("%w: %d bytes at %#x overlap the %d that are attached at %#x", ErrAttach, e.Size, e.Start, a.table[i].Size, a.table[i].Start)
	}
	if len(a.table) == cap(a.table) {
		block := w.own(max(2*len(a.table), 128) * sizeOf[Extent]())
		a.table, c.table = append(layout.As[Extent](block)[:0], a.table...), w.expose(block)
	}
	a.table, a.memories = slices.Insert(a.table, i, e), slices.Insert(a.memories, i, memory)
	c.extents++
	return e.Start, nil
}

// Detach removes what Attach added at an offset.
func (w *Window) Detach(start int) error {
	a, c := &w.attached, w.self.control
	if err := w.lock(&c.guard); err != nil {
		return err
	}
	defer w.unlock(&c.guard)
	if i := slices.Index(a.empty, start); i >= 0 {
		a.empty = slices.Delete(a.empty, i, i+1)
		return nil
	}
	i := firstAfter(a.table, start)
	if i == len(a.table) || a.table[i].Start != start {
		return fmt.Errorf("%w: no attached memory starts at %#x", ErrAttach, start)
	}
	a.table, a.memories = slices.Delete(a.table, i, i+1), slices.Delete(a.memories, i, i+1)
	c.extents--
	return nil
}

func addressOf(memory []byte) int { return int(reflect.ValueOf(memory).Pointer()) }

// firstAfter returns the index of the first extent that ends after offset.
func firstAfter(table []Extent, offset int) int {
	return sort.Search(len(table), func(i int) bool { return table[i].Start+table[i].Size > offset })
}

// Locate returns the region that holds the byte at offset. If there is none, it
// returns one that does not hold it.
func (t *Target) Locate(offset int) (Region, error) {
	if !t.window.Dynamic {
		return t.Region, nil
	}
	if t.control != nil {
		if r, known, err := t.lookUp(offset); known || err != nil {
			return r, err
		}
	}
	e, err := t.locate(offset)
	return Region{Extent: e}, err
}

// lookUp is Locate in the target's own table, if that can be mapped.
func (t *Target) lookUp(offset int) (r Region, known bool, err error) {
	w, c := t.window, t.control
	if err := w.lock(&c.guard); err != nil {
		return r, false, err
	}
	defer w.unlock(&c.guard)
	var table []Extent
	if t == w.self {
		table = w.attached.table
	} else if c.extents > 0 {
		block, _ := w.Engine.Reach(t.peer, c.table, c.extents*sizeOf[Extent]())
		if table = layout.As[Extent](block); block == nil {
			return r, false, nil
		}
	}
	switch i := firstAfter(table, offset); {
	case i == len(table):
	case t == w.self:
		r = Region{Extent: table[i], Mapped: w.attached.memories[i]}
	default:
		r = w.reach(t.peer, table[i])
	}
	return r, true, nil
}

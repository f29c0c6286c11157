package capi

import (
	"cmp"
	"errors"
	"sort"
	"sync/atomic"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type datatype struct {
	holder
	shape
	committed bool
	foreign   bool // it is predefined, and Go cannot compute with it
	name      atomic.Pointer[string]
}

// A shape is what a datatype shares with its duplicates.
type shape struct {
	mpi.Measures
	typed mpi.Layout // with its basic types, for reductions and external32
	wire  mpi.Layout // for messages: untyped, unless the job is strict and there is one basic type
	unit  int        // the bytes in an element of wire
	basic *datatype  // the predefined type of all its data, if there is one

	recipe *recipe // nil if it is named
}

var datatypes = table[datatype, *datatype]{kind: kind{abi.DATATYPE_NULL, abi.ERR_TYPE}}

// newDatatype measures a layout, all of whose data is of one basic type unless that is nil.
func newDatatype(typed mpi.Layout, basic *datatype, r *recipe) (*datatype, error) {
	measures, err := typed.Measure()
	if err != nil {
		return nil, err
	}
	t := &datatype{shape: shape{measures, typed, typed.Untyped(), 1, basic, r}}
	if basic != nil && basic.unit > 1 {
		t.wire, t.unit = typed, basic.unit
	}
	return t, nil
}

// clone returns a datatype that the program can free without harm to t.
func (t *datatype) clone() *datatype {
	if t.predefined() {
		return t
	}
	return &datatype{shape: t.shape, committed: t.committed}
}

func (t *datatype) predefined() bool { return t.recipe == nil || t.recipe.permanent }

var (
	noDatatype    = mpi.Invalid(errorf(abi.ERR_TYPE, "the handle is null, freed or no handle at all"))
	uncommitted   = mpi.Invalid(errorf(abi.ERR_TYPE, "it has not been committed"))
	negativeCount = mpi.Invalid(errorf(abi.ERR_COUNT, "it is negative"))
	noMemory      = mpi.Invalid(errors.New("it is null"))
)

// buffer returns count instances at base, as a message. Faults make it invalid, and
// so do no harm where a call does not use it. T may be nil.
func (t *datatype) buffer(base address, count int) mpi.Buffer {
	if t.plain(base, count) {
		return mpi.UnsafeView(base.pointer(), count, t.wire)
	}
	return t.view(base, count, false)
}

// element returns the bytes in an element of a buffer. T may be nil.
func (t *datatype) element() int {
	if t == nil {
		return 0
	}
	return t.unit
}

// operand is buffer with the basic types, for a call that computes or converts.
func (t *datatype) operand(base address, count int) mpi.Buffer {
	if t.plain(base, count) {
		return mpi.UnsafeView(base.pointer(), count, t.typed)
	}
	return t.view(base, count, true)
}

// plain is the quick form of the checks in view.
func (t *datatype) plain(base address, count int) bool {
	return t != nil && t.committed && base >= firstHandle && count >= 0
}

func (t *datatype) view(base address, count int, typed bool) mpi.Buffer {
	switch {
	case base == abi.IN_PLACE:
		return mpi.InPlace
	case count < 0:
		return negativeCount
	case t == nil && count == 0:
		return mpi.Buffer{}
	case t == nil:
		return noDatatype
	case !t.committed:
		return uncommitted
	case base < firstHandle:
		if base = 0; count > 0 && t.Size > 0 && uint(t.TrueLB) < firstHandle {
			return noMemory
		}
	}
	if typed {
		return mpi.UnsafeView(base.pointer(), count, t.typed)
	}
	return mpi.UnsafeView(base.pointer(), count, t.wire)
}

// IsDatatype reports whether h is the handle of a datatype.
func IsDatatype(h uintptr) bool { return datatypes.get(handle(h)) != nil }

func mpiTypeCommit(t *datatype) (*datatype, error) {
	if !t.committed { // other threads may be using one that is
		t.committed = true
	}
	return t, nil
}

func mpiTypeFree(t *datatype) (*datatype, error) {
	if t.predefined() {
		return t, errorf(abi.ERR_TYPE, "a predefined one cannot be freed")
	}
	if err := mpi.DeleteAttributes(&t.holder); err != nil {
		return t, err
	}
	t.forget()
	return nil, nil
}

func (t *datatype) forget() {
	host.answers.typeSizes.forget(t.handle)
	datatypes.free(t)
}

func mpiTypeDup(t *datatype) (*datatype, error) {
	d := &datatype{shape: t.shape, committed: t.committed}
	d.recipe = &recipe{combiner: abi.COMBINER_DUP, types: []*datatype{t}}
	datatypes.handleOf(d) // for the callbacks
	if err := mpi.CopyAttributes(&d.holder, &t.holder); err != nil {
		d.forget()
		return nil, err
	}
	return d, nil
}

func mpiTypeSize(t *datatype) (int, error) {
	if t.handle == abi.REAL2 || t.handle == abi.COMPLEX4 { // so the ABI marks those that the Fortran compiler lacks
		return mpi.Undefined, nil
	}
	return host.answers.typeSizes.tell(t.handle, t.Size), nil
}

func mpiTypeGetExtent(t *datatype) (lb, extent int, err error) { return t.LB, t.Extent, nil }
func mpiTypeGetTrueExtent(t *datatype) (lb, extent int, err error) {
	return t.TrueLB, t.TrueExtent, nil
}

func mpiTypeSetName(t *datatype, name string) error {
	t.name.Store(new(objectName(name)))
	return nil
}

func mpiTypeGetName(t *datatype, out text) (int, error) {
	if t == nil {
		return out.put("MPI_DATATYPE_NULL", abi.MAX_OBJECT_NAME), nil
	}
	return out.put(*cmp.Or(t.name.Load(), new("")), abi.MAX_OBJECT_NAME), nil
}

// bytesOf is the inverse of [mpi.Layout.Elements].
func (t *datatype) bytesOf(elements int) int {
	each := t.typed.Elements(t.Size)
	if each <= 0 {
		return 0
	}
	// boundary returns the first offset from n on at which a value ends.
	boundary := func(n int) int {
		for t.typed.Elements(n) == mpi.Undefined {
			n++
		}
		return n
	}
	return elements/each*t.Size + boundary(sort.Search(t.Size, func(n int) bool { return t.typed.Elements(boundary(n)) >= elements%each }))
}

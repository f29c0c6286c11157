package capi

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// pairs has the value and the index of each predefined pair.
var pairs = map[handle][2]handle{
	abi.FLOAT_INT: {abi.FLOAT, abi.INT}, abi.DOUBLE_INT: {abi.DOUBLE, abi.INT}, abi.LONG_INT: {abi.LONG, abi.INT},
	abi.TWO_INT: {abi.INT, abi.INT}, abi.SHORT_INT: {abi.SHORT, abi.INT}, abi.LONG_DOUBLE_INT: {abi.LONG_DOUBLE, abi.INT},
	abi.TWO_REAL: {abi.REAL, abi.REAL}, abi.TWO_INTEGER: {abi.INTEGER, abi.INTEGER},
	abi.TWO_DOUBLE_PRECISION: {abi.DOUBLE_PRECISION, abi.DOUBLE_PRECISION},
}

// foreignTypes are the predefined datatypes that Go cannot compute with.
var foreignTypes = []handle{
	abi.LONG_DOUBLE, abi.C_LONG_DOUBLE_COMPLEX, abi.CXX_LONG_DOUBLE_COMPLEX, abi.LONG_DOUBLE_INT,
	abi.REAL2, abi.COMPLEX4, abi.REAL16, abi.COMPLEX32, abi.INTEGER16, abi.LOGICAL16,
}

// defineDatatypes defines the predefined ones, with the sizes of 64-bit Linux and gfortran.
func defineDatatypes() {
	basic := func(l mpi.Layout, hs ...handle) { defineAs(l, world.Strict(), hs...) }
	basic(mpi.TypeOf[int8](), abi.SIGNED_CHAR, abi.INT8_T, abi.INTEGER1, abi.LOGICAL1)
	basic(mpi.TypeOf[int16](), abi.SHORT, abi.INT16_T, abi.INTEGER2, abi.LOGICAL2)
	basic(mpi.TypeOf[int32](), abi.INT, abi.INT32_T, abi.INTEGER, abi.INTEGER4, abi.LOGICAL, abi.LOGICAL4)
	basic(mpi.TypeOf[int64](), abi.LONG_LONG, abi.INT64_T, abi.AINT, abi.COUNT, abi.OFFSET, abi.INTEGER8, abi.LOGICAL8)
	basic(mpi.TypeOf[uint8](), abi.UNSIGNED_CHAR, abi.UINT8_T, abi.CHARACTER, abi.BYTE)
	basic(mpi.TypeOf[uint16](), abi.UNSIGNED_SHORT, abi.UINT16_T, abi.REAL2)
	basic(mpi.TypeOf[uint32](), abi.UNSIGNED, abi.UINT32_T)
	basic(mpi.TypeOf[uint64](), abi.UNSIGNED_LONG_LONG, abi.UINT64_T)
	basic(mpi.TypeOf[mpi.Long](), abi.LONG)
	basic(mpi.TypeOf[mpi.UnsignedLong](), abi.UNSIGNED_LONG)
	basic(mpi.TypeOf[mpi.WideChar](), abi.WCHAR)
	basic(mpi.TypeOf[bool](), abi.C_BOOL, abi.CXX_BOOL)
	basic(mpi.TypeOf[float32](), abi.FLOAT, abi.REAL, abi.REAL4)
	basic(mpi.TypeOf[float64](), abi.DOUBLE, abi.DOUBLE_PRECISION, abi.REAL8)
	basic(mpi.TypeOf[complex64](), abi.C_FLOAT_COMPLEX, abi.CXX_FLOAT_COMPLEX, abi.COMPLEX, abi.COMPLEX8)
	basic(mpi.TypeOf[complex128](), abi.C_DOUBLE_COMPLEX, abi.CXX_DOUBLE_COMPLEX, abi.DOUBLE_COMPLEX, abi.COMPLEX16)
	basic(mpi.TypeOf[mpi.LongDouble](), abi.LONG_DOUBLE)
	basic(mpi.TypeOf[mpi.Quad](), abi.REAL16, abi.INTEGER16, abi.LOGICAL16)
	basic(mpi.TypeOf[mpi.ComplexLongDouble](), abi.C_LONG_DOUBLE_COMPLEX, abi.CXX_LONG_DOUBLE_COMPLEX)
	basic(mpi.TypeOf[mpi.ComplexQuad](), abi.COMPLEX32)
	basic(mpi.TypeOf[[2]uint16](), abi.COMPLEX4)
	basic(mpi.TypeOf[mpi.Packed](), abi.PACKED)
	if runtime.GOARCH == "amd64" {
		basic(mpi.TypeOf[int8](), abi.CHAR)
	} else {
		basic(mpi.TypeOf[uint8](), abi.CHAR)
	}
	defineAs(mpi.TypeOf[uint8]().Contiguous(0), false, abi.LB, abi.UB)

	// A pair of one type must be a struct, or it would pass for two values.
	defineAs(mpi.TypeOf[struct{ value, index int32 }](), false, abi.TWO_INT, abi.TWO_INTEGER)
	defineAs(mpi.TypeOf[struct{ value, index float32 }](), false, abi.TWO_REAL)
	defineAs(mpi.TypeOf[struct{ value, index float64 }](), false, abi.TWO_DOUBLE_PRECISION)
	for h, pair := range pairs {
		if value, index := datatypes.get(pair[0]), datatypes.get(pair[1]); value != index {
			defineAs(mpi.Struct([]int{1, 1}, []int{0, max(value.Size, index.Size)}, []mpi.Layout{value.typed, index.typed}), false, h)
		}
	}
	for _, h := range foreignTypes {
		datatypes.get(h).foreign = true
	}
}

// defineAs defines datatypes of one layout. Messages of bytes are never checked.
func defineAs(l mpi.Layout, checked bool, hs ...handle) {
	model, _ := newDatatype(l, nil, nil) // the layouts above are valid
	if checked && model.Size > 1 && hs[0] != abi.COMPLEX4 {
		model.wire, model.unit = l, model.Size
	}
	for _, h := range hs {
		t := &datatype{shape: model.shape, committed: true}
		t.basic = t
		t.name.Store(&abi.TypeNames[h-abi.DATATYPE_NULL])
		datatypes.define(h, t)
	}
}

// deletePredefinedAttributes is a step of finalizing.
func deletePredefinedAttributes() (err error) {
	for i := range abi.TypeNames {
		if t := datatypes.get(abi.DATATYPE_NULL + handle(i)); t != nil {
			err = cmp.Or(err, mpi.DeleteAttributes(&t.holder))
		}
	}
	return err
}

func mpiTypeGetValueIndex(value, index *datatype) (*datatype, error) {
	for h, pair := range pairs {
		if pair == [2]handle{value.handle, index.handle} {
			return datatypes.get(h), nil
		}
	}
	return nil, nil
}

// A fortranKind is a datatype with the decimal precision and range of its numbers.
type fortranKind struct {
	handle              handle
	precision, exponent int
}

// fortranKinds lists each class's, narrowest first.
var fortranKinds = map[int][]fortranKind{
	abi.TYPECLASS_INTEGER: {{abi.INTEGER1, 0, 2}, {abi.INTEGER2, 0, 4}, {abi.INTEGER4, 0, 9}, {abi.INTEGER8, 0, 18}, {abi.INTEGER16, 0, 38}},
	abi.TYPECLASS_REAL:    {{abi.REAL4, 6, 37}, {abi.REAL8, 15, 307}, {abi.LONG_DOUBLE, 18, 4931}, {abi.REAL16, 33, 4931}},
	abi.TYPECLASS_COMPLEX: {{abi.COMPLEX8, 6, 37}, {abi.COMPLEX16, 15, 307}, {abi.C_LONG_DOUBLE_COMPLEX, 18, 4931}, {abi.COMPLEX32, 33, 4931}},
}

func mpiTypeMatchSize(class, size int) (*datatype, error) {
	for _, k := range slices.Backward(fortranKinds[class]) {
		if t := datatypes.get(k.handle); t != nil && t.Size == size {
			return t, nil
		}
	}
	return nil, errorf(abi.ERR_ARG, "the class %d has no type of %d bytes", class, size)
}

func mpiTypeCreateF90Integer(r int) (*datatype, error) {
	return selectKind(abi.TYPECLASS_INTEGER, abi.COMBINER_F90_INTEGER, 0, r, r)
}

func mpiTypeCreateF90Real(p, r int) (*datatype, error) {
	return selectKind(abi.TYPECLASS_REAL, abi.COMBINER_F90_REAL, p, r, p, r)
}

func mpiTypeCreateF90Complex(p, r int) (*datatype, error) {
	return selectKind(abi.TYPECLASS_COMPLEX, abi.COMBINER_F90_COMPLEX, p, r, p, r)
}

// selected has the results of selectKind, since a program cannot free them.
var selected sync.Map

func selectKind(class, combiner, precision, exponent int, arguments ...int) (*datatype, error) {
	for _, k := range fortranKinds[class] {
		if basic := datatypes.get(k.handle); basic != nil && precision <= k.precision && exponent <= k.exponent {
			t := &datatype{shape: basic.shape, committed: true}
			t.recipe = &recipe{combiner: combiner, integers: arguments, permanent: true}
			datatypes.handleOf(t)
			first, known := selected.LoadOrStore([3]int{class, precision, exponent}, t)
			if known {
				datatypes.free(t)
			}
			return first.(*datatype), nil
		}
	}
	return nil, errorf(abi.ERR_ARG, "no type has the precision %d and the range %d", precision, exponent)
}

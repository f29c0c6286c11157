package mpi

import (
	"cmp"
	"reflect"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// A Loc is a value and where it was found. [MinLoc] and [MaxLoc] keep the pair
// with the least or greatest value, and among equal values the lowest index.
// As with [Min] and [Max], a NaN wins.
//
// They also take any other struct of two such fields, whose index is an int32,
// an int64, or a float like the value. That covers the pairs of C and Fortran.
// A [Struct] layout of such a value and index does too.
type Loc[T cmp.Ordered] struct {
	Value T
	Index int
}

// pairOf returns the kinds of the two fields of t, or zeros if it is no pair.
func pairOf(t reflect.Type) (value, index reflect.Kind) {
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.NumField() != 2 {
		return 0, 0
	}
	return sized(t.Field(0).Type), sized(t.Field(1).Type)
}

// packedPairOf is pairOf for the type of a layout that mixes types.
func packedPairOf(elem *layout.Type) (value, index reflect.Kind) {
	first, second := elem.Pair()
	if first == nil {
		return 0, 0
	}
	return sized(first), sized(second)
}

// sized returns the kind of t, with int and its like replaced by their sizes.
func sized(t reflect.Type) reflect.Kind {
	wide := reflect.Kind(t.Size() / 8)
	switch t.Kind() {
	case reflect.Int:
		return reflect.Int32 + wide
	case reflect.Uint, reflect.Uintptr:
		return reflect.Uint32 + wide
	}
	return t.Kind()
}

// locator returns MinLoc or MaxLoc for such pairs, and the size of one, or nil.
// Those of a layout are packed: they travel without padding.
func locator(op kernel.Op, value, index reflect.Kind, packed bool) (kernel.ReduceFunc, int) {
	return kernel.Locator(op, kernel.Pair{Value: orderedKind(value), Index: orderedKind(index), Packed: packed})
}

// orderedKind returns the kernel's name for a sized integer or float, or else 0.
func orderedKind(k reflect.Kind) kernel.Kind {
	switch {
	case reflect.Int8 <= k && k <= reflect.Int64:
		return kernel.Int8 + kernel.Kind(k-reflect.Int8)
	case reflect.Uint8 <= k && k <= reflect.Uint64:
		return kernel.Uint8 + kernel.Kind(k-reflect.Uint8)
	case k == reflect.Float32 || k == reflect.Float64:
		return kernel.Float32 + kernel.Kind(k-reflect.Float32)
	}
	return 0
}

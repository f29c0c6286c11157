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
type Loc[T cmp.Ordered] struct {
	Value T
	Index int
}

// locator returns MinLoc or MaxLoc for t, and the size of a pair, or nil.
func locator(t reflect.Type, greatest bool) (kernel.ReduceFunc, int) {
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.NumField() != 2 {
		return nil, 0
	}
	var least, most kernel.ReduceFunc
	switch value, index := t.Field(0).Type, t.Field(1).Type; sized(index) {
	case reflect.Int32:
		least, most = locatorsFor[int32](value)
	case reflect.Int64:
		least, most = locatorsFor[int64](value)
	case reflect.Float32:
		if value.Kind() == reflect.Float32 {
			least, most = minLoc[float32, float32], maxLoc[float32, float32]
		}
	case reflect.Float64:
		if value.Kind() == reflect.Float64 {
			least, most = minLoc[float64, float64], maxLoc[float64, float64]
		}
	}
	if greatest {
		return most, int(t.Size())
	}
	return least, int(t.Size())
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

func locatorsFor[I int32 | int64](value reflect.Type) (least, most kernel.ReduceFunc) {
	switch sized(value) {
	case reflect.Int8:
		return minLoc[int8, I], maxLoc[int8, I]
	case reflect.Int16:
		return minLoc[int16, I], maxLoc[int16, I]
	case reflect.Int32:
		return minLoc[int32, I], maxLoc[int32, I]
	case reflect.Int64:
		return minLoc[int64, I], maxLoc[int64, I]
	case reflect.Uint8:
		return minLoc[uint8, I], maxLoc[uint8, I]
	case reflect.Uint16:
		return minLoc[uint16, I], maxLoc[uint16, I]
	case reflect.Uint32:
		return minLoc[uint32, I], maxLoc[uint32, I]
	case reflect.Uint64:
		return minLoc[uint64, I], maxLoc[uint64, I]
	case reflect.Float32:
		return minLoc[float32, I], maxLoc[float32, I]
	case reflect.Float64:
		return minLoc[float64, I], maxLoc[float64, I]
	}
	return nil, nil
}

func minLoc[V, I cmp.Ordered](dst, a, b []byte) { locate[V, I](dst, a, b, false) }
func maxLoc[V, I cmp.Ordered](dst, a, b []byte) { locate[V, I](dst, a, b, true) }

func locate[V, I cmp.Ordered](dst, a, b []byte, greatest bool) {
	type pair struct {
		value V
		index I
	}
	result, left, right := layout.As[pair](dst), layout.As[pair](a), layout.As[pair](b)
	for i := range result {
		x, y := left[i], right[i]
		order := cmp.Compare(y.value, x.value)                                        // which puts NaN first
		if numbers := x.value == x.value && y.value == y.value; greatest && numbers { //nolint:staticcheck // NaN
			order = -order
		}
		if order < 0 || order == 0 && y.index < x.index {
			x = y
		}
		result[i] = x
	}
}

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

// locator returns MinLoc or MaxLoc for such pairs, and the size of one, or nil.
func locator(value, index reflect.Kind, greatest bool) (kernel.ReduceFunc, int) {
	switch {
	case index == reflect.Int32:
		return locatorFor[int32](value, greatest)
	case index == reflect.Int64:
		return locatorFor[int64](value, greatest)
	case index == reflect.Float32 && value == index:
		return pairLocator[float32, float32](greatest)
	case index == reflect.Float64 && value == index:
		return pairLocator[float64, float64](greatest)
	}
	return nil, 0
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

func locatorFor[I int32 | int64](value reflect.Kind, greatest bool) (kernel.ReduceFunc, int) {
	switch value {
	case reflect.Int8:
		return pairLocator[int8, I](greatest)
	case reflect.Int16:
		return pairLocator[int16, I](greatest)
	case reflect.Int32:
		return pairLocator[int32, I](greatest)
	case reflect.Int64:
		return pairLocator[int64, I](greatest)
	case reflect.Uint8:
		return pairLocator[uint8, I](greatest)
	case reflect.Uint16:
		return pairLocator[uint16, I](greatest)
	case reflect.Uint32:
		return pairLocator[uint32, I](greatest)
	case reflect.Uint64:
		return pairLocator[uint64, I](greatest)
	case reflect.Float32:
		return pairLocator[float32, I](greatest)
	case reflect.Float64:
		return pairLocator[float64, I](greatest)
	}
	return nil, 0
}

type pair[V, I cmp.Ordered] struct {
	value V
	index I
}

func pairLocator[V, I cmp.Ordered](greatest bool) (kernel.ReduceFunc, int) {
	size := int(reflect.TypeFor[pair[V, I]]().Size())
	if greatest {
		return maxLoc[V, I], size
	}
	return minLoc[V, I], size
}

func minLoc[V, I cmp.Ordered](dst, a, b []byte) { locate[V, I](dst, a, b, false) }
func maxLoc[V, I cmp.Ordered](dst, a, b []byte) { locate[V, I](dst, a, b, true) }

func locate[V, I cmp.Ordered](dst, a, b []byte, greatest bool) {
	result, left, right := layout.As[pair[V, I]](dst), layout.As[pair[V, I]](a), layout.As[pair[V, I]](b)
	for i := range result {
		x, y := left[i], right[i]
		order := cmp.Compare(y.value, x.value) // which puts NaN first
		if numbers := x.value == x.value && y.value == y.value; greatest && numbers {
			order = -order
		}
		if order < 0 || order == 0 && y.index < x.index {
			x = y
		}
		result[i] = x
	}
}

// packedPairOf is pairOf for the type of a layout that mixes types.
func packedPairOf(elem *layout.Type) (value, index reflect.Kind) {
	first, second := elem.Pair()
	if first == nil {
		return 0, 0
	}
	return sized(first), sized(second)
}

// widthOf returns the size of a kind that locator takes.
func widthOf(k reflect.Kind) int {
	switch k {
	case reflect.Int8, reflect.Uint8:
		return 1
	case reflect.Int16, reflect.Uint16:
		return 2
	case reflect.Int32, reflect.Uint32, reflect.Float32:
		return 4
	}
	return 8
}

// packedLocator is locator for the pairs of a layout, which travel without padding.
func packedLocator(value, index reflect.Kind, greatest bool) (kernel.ReduceFunc, int) {
	combine, padded := locator(value, index, greatest)
	if combine == nil {
		return nil, 0
	}
	split := widthOf(value)
	size, indexAt := split+widthOf(index), max(split, widthOf(index))
	return func(dst, a, b []byte) {
		operands := contiguous(2 * padded).Bytes()
		x, y := operands[:padded], operands[padded:]
		for at := 0; at < len(dst); at += size {
			copy(x, a[at:at+split])
			copy(x[indexAt:], a[at+split:at+size])
			copy(y, b[at:at+split])
			copy(y[indexAt:], b[at+split:at+size])
			combine(x, x, y)
			copy(dst[at:at+split], x)
			copy(dst[at+split:at+size], x[indexAt:])
		}
	}, size
}

package kernel

import (
	"bytes"
	"math"
	"testing"
)

// checkExample applies op to a and b, as single elements and as long vectors.
func checkExample[T any](t *testing.T, op Op, kind Kind, a, b, want T) {
	t.Helper()
	for _, n := range []int{1, 129} {
		got := bytes.Repeat(encode(a), n)
		Reducer(op, kind)(got, got, bytes.Repeat(encode(b), n))
		if !bytes.Equal(got, bytes.Repeat(encode(want), n)) {
			t.Errorf("%v of %d %T %v and %v starts %x, want %x", op, n, a, a, b, got[:len(got)/n], encode(want))
		}
	}
}

func checkIntegers[T integer](t *testing.T, kind Kind) {
	t.Helper()
	for op, want := range map[Op]T{
		Sum: 22, Prod: 120, Min: 10, Max: 12, And: 1, Or: 1, Xor: 0, BitAnd: 8, BitOr: 14, BitXor: 6,
	} {
		checkExample(t, op, kind, 12, 10, want)
	}
	ones := ^T(0)
	top := ones << (8*kindInfo[kind].size - 1)
	checkExample(t, Sum, kind, ones, 2, 1)
	checkExample(t, Prod, kind, ones, ones, 1)
	checkExample(t, Min, kind, top, 1, min(top, 1))
	checkExample(t, Max, kind, top, 1, max(top, 1))
	checkExample(t, And, kind, top, 0, 0)
	checkExample(t, Or, kind, top, 0, 1)
	checkExample(t, Xor, kind, 0, top, 1)
}

func TestIntegers(t *testing.T) {
	checkIntegers[int8](t, Int8)
	checkIntegers[int16](t, Int16)
	checkIntegers[int32](t, Int32)
	checkIntegers[int64](t, Int64)
	checkIntegers[uint8](t, Uint8)
	checkIntegers[uint16](t, Uint16)
	checkIntegers[uint32](t, Uint32)
	checkIntegers[uint64](t, Uint64)
}

func TestBools(t *testing.T) {
	for _, a := range []bool{false, true} {
		for _, b := range []bool{false, true} {
			checkExample(t, And, Bool, a, b, a && b)
			checkExample(t, Or, Bool, a, b, a || b)
			checkExample(t, Xor, Bool, a, b, a != b)
		}
	}
}

func checkFloats[T float](t *testing.T, kind Kind, nan, otherNaN T) {
	t.Helper()
	inf, minusZero := T(math.Inf(1)), T(math.Copysign(0, -1))
	for op, want := range map[Op]T{Sum: -2.5, Prod: -6, Min: -4, Max: 1.5} {
		checkExample(t, op, kind, 1.5, -4, want)
		checkExample(t, op, kind, 1, otherNaN, nan)
	}
	checkExample(t, Sum, kind, inf, -inf, nan)
	checkExample(t, Prod, kind, inf, 0, nan)
	checkExample(t, Min, kind, 0, minusZero, minusZero)
	checkExample(t, Max, kind, minusZero, 0, 0)
}

func TestFloats(t *testing.T) {
	checkFloats(t, Float32, math.Float32frombits(0x7fc00000), math.Float32frombits(0xffc00123))
	checkFloats(t, Float64, math.Float64frombits(0x7ff8<<48), math.Float64frombits(0xfff8<<48|0x123))
}

func TestComplex(t *testing.T) {
	checkExample[complex64](t, Sum, Complex64, 1+2i, 3-5i, 4-3i)
	checkExample[complex64](t, Prod, Complex64, 1+2i, 3-5i, 13+1i)
	checkExample(t, Sum, Complex128, 1+2i, 3-5i, 4-3i)
	checkExample(t, Prod, Complex128, 1+2i, 3-5i, 13+1i)

	// Products of float32 parts are exact: in float32 the real part would be 0x1p-12.
	const x = 1 + 0x1p-13 + 1i
	checkExample[complex64](t, Prod, Complex64, x, x, x*x)

	// Products of float64 parts are rounded: fusing either would leave a real part.
	const y = 1 + 0x1p-30
	checkExample(t, Prod, Complex128, y+y*1i, y+y*1i, (2+0x1p-28)*1i)
}

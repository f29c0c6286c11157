package kernel

import "math"

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float interface{ float32 | float64 }
)

// twins returns the reductions in Go, which define what the assembly computes.
func twins() reducerTable {
	return reducerTable{
		Bool:       {And: and[uint8], Or: or[uint8], Xor: xor[uint8]},
		Int8:       integerTwins[int8](),
		Int16:      integerTwins[int16](),
		Int32:      integerTwins[int32](),
		Int64:      integerTwins[int64](),
		Uint8:      integerTwins[uint8](),
		Uint16:     integerTwins[uint16](),
		Uint32:     integerTwins[uint32](),
		Uint64:     integerTwins[uint64](),
		Float32:    floatTwins[float32](),
		Float64:    floatTwins[float64](),
		Complex64:  {Sum: sumFloats[float32], Prod: prodComplex[float32]},
		Complex128: {Sum: sumFloats[float64], Prod: prodComplex[float64]},
	}
}

func integerTwins[T integer]() [opLimit]ReduceFunc {
	return [opLimit]ReduceFunc{
		Sum: sum[T], Prod: prod[T], Min: minimum[T], Max: maximum[T],
		And: and[T], Or: or[T], Xor: xor[T],
		BitAnd: bitAnd[T], BitOr: bitOr[T], BitXor: bitXor[T],
	}
}

func floatTwins[T float]() [opLimit]ReduceFunc {
	return [opLimit]ReduceFunc{Sum: sumFloats[T], Prod: prodFloats[T], Min: minFloats[T], Max: maxFloats[T]}
}

func sum[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = x[i] + y[i]
	}
}

func prod[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = x[i] * y[i]
	}
}

func minimum[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = min(x[i], y[i])
	}
}

func maximum[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = max(x[i], y[i])
	}
}

func and[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = truth(x[i]) & truth(y[i])
	}
}

func or[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = truth(x[i]) | truth(y[i])
	}
}

func xor[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = truth(x[i]) ^ truth(y[i])
	}
}

func bitAnd[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = x[i] & y[i]
	}
}

func bitOr[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = x[i] | y[i]
	}
}

func bitXor[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = x[i] ^ y[i]
	}
}

func sumFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = canonical(x[i] + y[i])
	}
}

func prodFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = canonical(x[i] * y[i])
	}
}

func minFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = canonical(min(x[i], y[i]))
	}
}

func maxFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	for i := range d {
		d[i] = canonical(max(x[i], y[i]))
	}
}

// prodComplex multiplies complex numbers whose parts have type T. Like Go, it
// works in float64 whatever T is. The conversions round each product, which
// keeps the compiler from fusing it with the addition.
func prodComplex[T float](dst, a, b []byte) {
	d, x, y := operands[struct{ re, im T }](dst, a, b)
	for i := range d {
		xr, xi := float64(x[i].re), float64(x[i].im)
		yr, yi := float64(y[i].re), float64(y[i].im)
		d[i].re = canonical(T(float64(xr*yr) - float64(xi*yi)))
		d[i].im = canonical(T(float64(xr*yi) + float64(xi*yr)))
	}
}

// operands returns the elements of dst, and as many of a and of b.
func operands[T any](dst, a, b []byte) (d, x, y []T) {
	d = elements[T](dst)
	return d, elements[T](a)[:len(d)], elements[T](b)[:len(d)]
}

func truth[T integer](x T) T {
	if x != 0 {
		return 1
	}
	return 0
}

// canonical replaces any NaN by the one that ReduceFunc promises.
func canonical[T float](x T) T {
	if x != x {
		return T(math.Float64frombits(0x7ff8 << 48))
	}
	return x
}

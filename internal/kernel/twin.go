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

func sum[T integer](dst, a, b []byte)     { zip(dst, a, b, func(x, y T) T { return x + y }) }
func prod[T integer](dst, a, b []byte)    { zip(dst, a, b, func(x, y T) T { return x * y }) }
func minimum[T integer](dst, a, b []byte) { zip(dst, a, b, func(x, y T) T { return min(x, y) }) }
func maximum[T integer](dst, a, b []byte) { zip(dst, a, b, func(x, y T) T { return max(x, y) }) }
func bitAnd[T integer](dst, a, b []byte)  { zip(dst, a, b, func(x, y T) T { return x & y }) }
func bitOr[T integer](dst, a, b []byte)   { zip(dst, a, b, func(x, y T) T { return x | y }) }
func bitXor[T integer](dst, a, b []byte)  { zip(dst, a, b, func(x, y T) T { return x ^ y }) }

func and[T integer](dst, a, b []byte) { zip(dst, a, b, func(x, y T) T { return truth(x) & truth(y) }) }
func or[T integer](dst, a, b []byte)  { zip(dst, a, b, func(x, y T) T { return truth(x) | truth(y) }) }
func xor[T integer](dst, a, b []byte) { zip(dst, a, b, func(x, y T) T { return truth(x) ^ truth(y) }) }

func sumFloats[T float](dst, a, b []byte) { zip(dst, a, b, func(x, y T) T { return canonical(x + y) }) }
func prodFloats[T float](dst, a, b []byte) {
	zip(dst, a, b, func(x, y T) T { return canonical(x * y) })
}
func minFloats[T float](dst, a, b []byte) {
	zip(dst, a, b, func(x, y T) T { return canonical(min(x, y)) })
}
func maxFloats[T float](dst, a, b []byte) {
	zip(dst, a, b, func(x, y T) T { return canonical(max(x, y)) })
}

// prodComplex multiplies complex numbers whose parts have type T. Like Go, it
// works in float64 whatever T is. The conversions round each product, which
// keeps the compiler from fusing it with the addition.
func prodComplex[T float](dst, a, b []byte) {
	type number struct{ re, im T }
	zip(dst, a, b, func(x, y number) number {
		xr, xi, yr, yi := float64(x.re), float64(x.im), float64(y.re), float64(y.im)
		return number{
			re: canonical(T(float64(xr*yr) - float64(xi*yi))),
			im: canonical(T(float64(xr*yi) + float64(xi*yr))),
		}
	})
}

// zip is small enough to be inlined, and op with it, so each twin is a plain loop.
func zip[T any](dst, a, b []byte, op func(x, y T) T) {
	d, x, y := elements[T](dst), elements[T](a), elements[T](b)
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = op(x[i], y[i])
	}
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

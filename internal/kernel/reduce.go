package kernel

// A ReduceFunc sets dst[i] = a[i] op b[i] for each element of dst, whose length
// is a multiple of the element's size. It panics if a or b is shorter than dst.
// The slices may have any alignment. Dst may be exactly a or exactly b, and must
// not overlap them otherwise.
//
// Processors disagree on the sign and payload of a NaN, so every NaN in a result
// is the positive quiet NaN without payload. The result therefore has the same
// bits on every processor, and with a and b exchanged.
type ReduceFunc func(dst, a, b []byte)

// Reducer returns the function that applies op to elements of the given kind,
// or nil if op is not defined on them.
func Reducer(op Op, kind Kind) ReduceFunc {
	if op >= opLimit || kind >= kindLimit {
		return nil
	}
	return reducers[kind][op]
}

type reducerTable [kindLimit][opLimit]ReduceFunc

var reducers = twins()

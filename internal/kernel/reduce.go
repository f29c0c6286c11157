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

// reducers is never written after initialization.
var reducers = instructionSets()[0].reducers()

// An instructionSet is one way to compute reductions. The one named Go has no
// loops, so the twins do all its work.
type instructionSet struct {
	name      string
	step      int // the bytes that one turn of a loop consumes, a power of two
	loops     *loopTable
	pairLoops map[pairKeys]pairLoop
}

type loopTable [kindLimit][opLimit]vectorLoop

// A vectorLoop reduces n bytes, a positive multiple of its step.
type vectorLoop func(dst, a, b *byte, n int)

// instructionSets returns those that can run here, the fastest first.
func instructionSets() []instructionSet {
	return append(vectorSets(), instructionSet{name: "Go", loops: new(loopTable)})
}

func (s instructionSet) reducers() reducerTable {
	table := twins()
	for kind := range s.loops {
		for op, loop := range s.loops[kind] {
			if loop != nil {
				table[kind][op] = vectorize(table[kind][op], loop, s.step)
			}
		}
	}
	return table
}

// vectorize gives the whole steps to loop and the rest to twin.
func vectorize(twin ReduceFunc, loop vectorLoop, step int) ReduceFunc {
	return func(dst, a, b []byte) {
		if n := len(dst) &^ (step - 1); n > 0 {
			_, _ = a[len(dst)-1], b[len(dst)-1]
			loop(&dst[0], &a[0], &b[0], n)
			if n == len(dst) {
				return
			}
			dst, a, b = dst[n:], a[n:], b[n:]
		}
		twin(dst, a, b)
	}
}

package kernel

import "sync"

// A Pair is the type of the elements of MinLoc and MaxLoc. Value is an integer
// or a float. Index is Int32, Int64, or a float like the value.
type Pair struct {
	Value, Index Kind
	Packed       bool // without the padding of a Go struct
}

// Locator returns the function that applies MinLoc or MaxLoc to pairs, and the
// size of one, or nil if op is not defined on them.
//
// The function keeps the pair with the least or greatest value, or with a NaN.
// Among equal values it keeps the lower index, and among equal indices a's pair.
// Unlike other reductions it copies that pair bit for bit. The padding in dst
// keeps its contents.
func Locator(op Op, p Pair) (ReduceFunc, int) {
	if op != MinLoc && op != MaxLoc || p.Value >= kindLimit || p.Index >= kindLimit {
		return nil, 0
	}
	l := locators().at(op, p)
	return l.reduce, l.size
}

type locator struct {
	reduce ReduceFunc
	size   int
}

type locatorTable [kindLimit][kindLimit][2][2]locator

func (t *locatorTable) at(op Op, p Pair) *locator {
	forms := &t[p.Value][p.Index][op-MinLoc]
	if p.Packed {
		return &forms[1]
	}
	return &forms[0]
}

// locators is made on demand, since most programs never need it.
var locators = sync.OnceValue(func() *locatorTable { return instructionSets()[0].locators() })

func (s instructionSet) locators() *locatorTable {
	table := new(locatorTable)
	for _, l := range locations() {
		reduce := l.twin
		if loop := s.pairLoops[l.keys()]; loop != nil {
			reduce = l.vectorize(loop, s.step/window)
		}
		*table.at(l.op, l.Pair) = locator{reduce, l.size}
	}
	return table
}

// A location is MinLoc or MaxLoc on one type of pair.
type location struct {
	op Op
	Pair
	indexAt, size int
	twin          ReduceFunc
}

// locations returns all that are defined.
func locations() []location {
	all := withIntegerIndex[int32](nil, Int32)
	all = withIntegerIndex[int64](all, Int64)
	all = withPair[float32, float32](all, Float32, Float32)
	return withPair[float64, float64](all, Float64, Float64)
}

func withIntegerIndex[I integer](all []location, index Kind) []location {
	all = withPair[int8, I](all, Int8, index)
	all = withPair[int16, I](all, Int16, index)
	all = withPair[int32, I](all, Int32, index)
	all = withPair[int64, I](all, Int64, index)
	all = withPair[uint8, I](all, Uint8, index)
	all = withPair[uint16, I](all, Uint16, index)
	all = withPair[uint32, I](all, Uint32, index)
	all = withPair[uint64, I](all, Uint64, index)
	all = withPair[float32, I](all, Float32, index)
	return withPair[float64, I](all, Float64, index)
}

func withPair[V, I integer | float](all []location, value, index Kind) []location {
	for _, packed := range []bool{false, true} {
		indexAt, size := structOf[V, I]()
		if packed {
			indexAt, size = value.Size(), value.Size()+index.Size()
		}
		for _, op := range []Op{MinLoc, MaxLoc} {
			twin := func(dst, a, b []byte) { locate[V, I](dst, a, b, indexAt, size, op == MaxLoc) }
			all = append(all, location{op, Pair{value, index, packed}, indexAt, size, twin})
		}
	}
	return all
}

package kernel

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"testing"
)

// A pairReduction is one location in one instruction set.
type pairReduction struct {
	location
	set    string
	reduce ReduceFunc
}

func (r pairReduction) String() string {
	return fmt.Sprintf("%s/%v/%s,%s,%d", r.set, r.op, kindInfo[r.Value].name, kindInfo[r.Index].name, r.size)
}

func pairReductions() iter.Seq[pairReduction] {
	return func(yield func(pairReduction) bool) {
		for _, set := range instructionSets() {
			table := set.locators()
			for _, l := range locations() {
				if !yield(pairReduction{l, set.name, table.at(l.op, l.Pair).reduce}) {
					return
				}
			}
		}
	}
}

// longestPairs is more than two turns of the widest loop take.
const longestPairs = 2*16 + 3

// operands returns every pair of special values, each with several pairs of
// special indices, and then random bits. The padding is random.
func (l location) operands() (a, b []byte) {
	const repeats = 16
	values, indices := specialValues(l.Value), specialValues(l.Index)
	special := repeats * len(values) * len(values)
	a, b = randomBytes(1, (special+256)*l.size), randomBytes(2, (special+256)*l.size)
	rng := rand.New(rand.NewPCG(6, 7))
	for i := range special {
		x, y := a[i*l.size:], b[i*l.size:]
		copy(x, values[i%len(values)])
		copy(y, values[i/len(values)%len(values)])
		copy(x[l.indexAt:], indices[rng.IntN(len(indices))])
		copy(y[l.indexAt:], indices[rng.IntN(len(indices))])
	}
	return a, b
}

func TestLocatorIsDefinedWhereDocumented(t *testing.T) {
	for op := range opLimit + 2 {
		for value := range kindLimit + 2 {
			for index := range kindLimit + 2 {
				want := (op == MinLoc || op == MaxLoc) && Int8 <= value && value <= Float64 &&
					(index == Int32 || index == Int64 || index == value && value >= Float32)
				for _, packed := range []bool{false, true} {
					if reduce, size := Locator(op, Pair{value, index, packed}); (reduce != nil) != want || (size > 0) != want {
						t.Errorf("%v on kinds %d and %d: defined = %t, want %t", op, value, index, !want, want)
					}
				}
			}
		}
	}
}

func TestLocatorChooses(t *testing.T) {
	type pair struct {
		Value          float64
		Index, Padding int32
	}
	nan, otherNaN, minusZero := math.Float64frombits(0x7ff<<52|1), math.Float64frombits(0xfff8<<48|2), math.Copysign(0, -1)
	for _, c := range []struct {
		x, y            float64
		i, j            int32
		least, greatest rune
	}{
		{1, 2, 5, 4, 'a', 'b'}, {2, 1, 4, 5, 'b', 'a'},
		{1, 1, 4, 5, 'a', 'a'}, {1, 1, 4, -5, 'b', 'b'},
		{0, minusZero, 4, 4, 'a', 'a'}, {minusZero, 0, 4, 4, 'a', 'a'}, {minusZero, 0, 5, 4, 'b', 'b'},
		{nan, 1, 5, 4, 'a', 'a'}, {1, nan, 4, 5, 'b', 'b'},
		{nan, otherNaN, 4, 4, 'a', 'a'}, {nan, otherNaN, 5, 4, 'b', 'b'},
	} {
		many := func(p pair) []byte { return bytes.Repeat(encode(p), longestPairs) }
		for op, winner := range map[Op]rune{MinLoc: c.least, MaxLoc: c.greatest} {
			got, want := many(pair{Padding: 3}), pair{c.x, c.i, 3}
			if winner == 'b' {
				want = pair{c.y, c.j, 3}
			}
			reduce, _ := Locator(op, Pair{Value: Float64, Index: Int32})
			if reduce(got, many(pair{c.x, c.i, 1}), many(pair{c.y, c.j, 2})); !bytes.Equal(got, many(want)) {
				t.Errorf("%v of (%v, %d) and (%v, %d) = %x, want %v", op, c.x, c.i, c.y, c.j, got, want)
			}
		}
	}
}

func TestLocateMatchesTwin(t *testing.T) {
	for r := range pairReductions() {
		a, b := r.operands()
		got, want := randomBytes(3, len(a)), randomBytes(3, len(a))
		r.reduce(got, a, b)
		r.twin(want, a, b)
		for i := 0; i < len(a); i += r.size {
			if j := i + r.size; !bytes.Equal(got[i:j], want[i:j]) {
				t.Errorf("%v of %x and %x = %x, want %x", r, a[i:j], b[i:j], got[i:j], want[i:j])
				break
			}
		}
	}
}

func TestLocateLengthsAlignmentsAndAliases(t *testing.T) {
	for r := range pairReductions() {
		checkPlacements(t, r, r.reduce, r.twin, r.size, longestPairs*r.size)
	}
}

func TestLocateRefusesShortOperands(t *testing.T) {
	for r := range pairReductions() {
		checkShortOperands(t, r, r.reduce, r.size, 16*r.size)
	}
}

func TestLocateDoesNotAllocate(t *testing.T) {
	x := make([]byte, 12*longestPairs)
	if n := testing.AllocsPerRun(100, func() {
		reduce, _ := Locator(MaxLoc, Pair{Float64, Int32, true})
		reduce(x, x, x)
	}); n != 0 {
		t.Errorf("%v allocations, want 0", n)
	}
}

func BenchmarkLocate(b *testing.B) {
	for r := range pairReductions() {
		for _, pairs := range []int{1, 512, 16 << 10} {
			b.Run(fmt.Sprintf("%v/%d", r, pairs), func(b *testing.B) {
				n := pairs * r.size
				x, y, dst := randomBytes(1, n), randomBytes(2, n), make([]byte, n)
				b.SetBytes(int64(n))
				for b.Loop() {
					r.reduce(dst, x, y)
				}
			})
		}
	}
}

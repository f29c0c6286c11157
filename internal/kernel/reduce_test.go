package kernel

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var kindInfo = [kindLimit]struct {
	name string
	size int
}{
	Bool: {"Bool", 1},
	Int8: {"Int8", 1}, Int16: {"Int16", 2}, Int32: {"Int32", 4}, Int64: {"Int64", 8},
	Uint8: {"Uint8", 1}, Uint16: {"Uint16", 2}, Uint32: {"Uint32", 4}, Uint64: {"Uint64", 8},
	Float32: {"Float32", 4}, Float64: {"Float64", 8},
	Complex64: {"Complex64", 8}, Complex128: {"Complex128", 16},
}

// A reduction is one entry of one instruction set's table.
type reduction struct {
	set    string
	op     Op
	kind   Kind
	size   int
	reduce ReduceFunc
	twin   ReduceFunc
}

func (r reduction) String() string {
	return fmt.Sprintf("%s/%v/%s", r.set, r.op, kindInfo[r.kind].name)
}

// reductions yields every reduction of every instruction set that can run here.
func reductions() iter.Seq[reduction] {
	return func(yield func(reduction) bool) {
		twins := twins()
		for _, set := range instructionSets() {
			table := set.reducers()
			for kind := range kindLimit {
				for op := range opLimit {
					r := reduction{set.name, op, kind, kindInfo[kind].size, table[kind][op], twins[kind][op]}
					if r.reduce != nil && !yield(r) {
						return
					}
				}
			}
		}
	}
}

// want returns the twin's answer.
func (r reduction) want(a, b []byte) []byte {
	dst := make([]byte, len(a))
	r.twin(dst, a, b)
	return dst
}

func encode(data any) []byte {
	b, err := binary.Append(nil, binary.NativeEndian, data)
	if err != nil {
		panic(err)
	}
	return b
}

func randomBytes(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}

// specialValues returns the elements at which implementations tend to differ.
func specialValues(kind Kind) [][]byte {
	size := kindInfo[kind].size
	var all []byte
	switch kind {
	case Float32:
		all = append(encode([]uint32{0x7fc00123, 0xffc00000, 0x7f800001, 0x7f800000, 0xff800000, 1 << 31}),
			encode([]float32{0, 1, -1, 0.1, 1 + 0x1p-23, math.MaxFloat32, math.SmallestNonzeroFloat32})...)
	case Float64:
		all = append(encode([]uint64{0x7ff8<<48 | 0x123, 0xfff8 << 48, 0x7ff<<52 | 1, 0x7ff << 52, 0xfff << 52, 1 << 63}),
			encode([]float64{0, 1, -1, 0.1, 1 + 0x1p-52, math.MaxFloat64, math.SmallestNonzeroFloat64})...)
	case Complex64, Complex128:
		parts := specialValues(Float32 + kind - Complex64)
		for _, re := range parts {
			for _, im := range parts {
				all = append(append(all, re...), im...)
			}
		}
	default:
		top := uint64(1) << (8*size - 1)
		for _, v := range []uint64{0, 1, 2, 3, 1 << (4 * size), 1<<(4*size) - 1, top - 1, top, top + 1, math.MaxUint64} {
			all = append(all, binary.LittleEndian.AppendUint64(nil, v)[:size]...)
		}
	}
	return slices.Collect(slices.Chunk(all, size))
}

// operandsFor returns every pair of special values, and then random bits.
func operandsFor(kind Kind) (a, b []byte) {
	values := specialValues(kind)
	for _, x := range values {
		for _, y := range values {
			a, b = append(a, x...), append(b, y...)
		}
	}
	return append(a, randomBytes(1, 4096)...), append(b, randomBytes(2, 4096)...)
}

func TestReducerIsDefinedWhereDocumented(t *testing.T) {
	for op := range opLimit + 2 {
		for kind := range kindLimit + 2 {
			integer := Int8 <= kind && kind <= Uint64
			ordered := integer || kind == Float32 || kind == Float64
			var want bool
			switch op {
			case Sum, Prod:
				want = ordered || kind == Complex64 || kind == Complex128
			case Min, Max:
				want = ordered
			case And, Or, Xor:
				want = integer || kind == Bool
			case BitAnd, BitOr, BitXor:
				want = integer
			}
			if got := Reducer(op, kind) != nil; got != want {
				t.Errorf("%v on kind %d: defined = %t, want %t", op, kind, got, want)
			}
		}
	}
}

func TestReduceMatchesTwinInEitherOrder(t *testing.T) {
	for r := range reductions() {
		a, b := operandsFor(r.kind)
		want, got := r.want(a, b), make([]byte, len(a))
		for range 2 {
			r.reduce(got, a, b)
			for i := 0; i < len(a); i += r.size {
				if j := i + r.size; !bytes.Equal(got[i:j], want[i:j]) {
					t.Errorf("%v of %x and %x = %x, want %x", r, a[i:j], b[i:j], got[i:j], want[i:j])
					break
				}
			}
			a, b = b, a
		}
	}
}

func TestEveryReductionHasAVectorLoop(t *testing.T) {
	for _, set := range vectorSets() {
		for kind, ops := range twins() {
			for op, twin := range ops {
				if twin != nil && set.loops[kind][op] == nil {
					t.Errorf("%s has no loop for %v on %s", set.name, Op(op), kindInfo[kind].name)
				}
			}
		}
		for _, l := range locations() {
			if set.pairLoops[l.keys()] == nil {
				t.Errorf("%s has no loop for %v on %+v", set.name, l.op, l.Pair)
			}
		}
	}
}

func TestReduceLengthsAlignmentsAndAliases(t *testing.T) {
	for r := range reductions() {
		checkPlacements(t, r, r.reduce, r.twin, r.size, 3*64+16)
	}
}

// checkPlacements compares reduce with twin on every length up to the longest,
// at random alignments, in place and not.
func checkPlacements(t *testing.T, name fmt.Stringer, reduce, twin ReduceFunc, size, longest int) {
	t.Helper()
	const margin = 64
	span := longest + 2*margin
	original := randomBytes(3, 3*span)
	rng := rand.New(rand.NewPCG(4, 5))
	got, want := make([]byte, len(original)), make([]byte, len(original))
	for n := 0; n <= longest; n += size {
		a, b := rng.IntN(margin), span+rng.IntN(margin)
		for _, dst := range []int{a, b, 2*span + rng.IntN(margin)} {
			copy(got, original)
			copy(want, original)
			twin(want[dst:][:n], original[a:][:n], original[b:][:n])
			reduce(got[dst:][:n], got[a:][:n], got[b:][:n])
			if !bytes.Equal(got, want) {
				t.Fatalf("%v of %d bytes at %d and %d into %d: wrong result or stray write", name, n, a, b, dst)
			}
		}
	}
}

func TestReduceRefusesShortOperands(t *testing.T) {
	for r := range reductions() {
		checkShortOperands(t, r, r.reduce, r.size, 128)
	}
}

func checkShortOperands(t *testing.T, name fmt.Stringer, reduce ReduceFunc, lengths ...int) {
	t.Helper()
	for _, n := range lengths {
		full, short := make([]byte, n), make([]byte, n-1, n)
		if !panics(func() { reduce(full, short, full) }) || !panics(func() { reduce(full, full, short) }) {
			t.Errorf("%v of %d bytes accepted a short operand", name, n)
		}
	}
}

func TestReduceDoesNotAllocate(t *testing.T) {
	x := make([]byte, 200)
	if n := testing.AllocsPerRun(100, func() { Reducer(Sum, Float64)(x, x, x) }); n != 0 {
		t.Errorf("%v allocations, want 0", n)
	}
}

func TestOpString(t *testing.T) {
	got := fmt.Sprint(Op(0), Sum, Prod, Min, Max, And, Or, Xor, BitAnd, BitOr, BitXor, Op(11))
	if want := "Op(0) Sum Prod Min Max And Or Xor BitAnd BitOr BitXor MinLoc"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkReduce(b *testing.B) {
	for r := range reductions() {
		for _, n := range []int{r.size, 8 << 10, 256 << 10, 64 << 20} {
			b.Run(fmt.Sprintf("%v/%d", r, n), func(b *testing.B) {
				// These bytes make ordinary floats: subnormal ones are slow.
				x, y, dst := bytes.Repeat([]byte{0x3f}, n), bytes.Repeat([]byte{0x41}, n), bytes.Repeat([]byte{0xff}, n)
				b.SetBytes(int64(n))
				for b.Loop() {
					r.reduce(dst, x, y)
				}
				if !bytes.Equal(dst, r.want(x, y)) {
					b.Fatal("wrong result")
				}
			})
		}
	}
}

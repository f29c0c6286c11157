package mpi_test

import (
	"encoding/hex"
	"errors"
	"math"
	"runtime"
	"testing"
	"unsafe"

	"github.com/parley-mpi/parley/mpi"
)

// roundTrip checks the external form of x, and that x comes back from it.
func roundTrip[T comparable](x []T, external string) {
	packed, back := value(mpi.PackExternal(nil, mpi.Slice(x))), make([]T, len(x))
	equal(hex.EncodeToString(packed), external)
	equal(len(value(mpi.UnpackExternal(packed, mpi.Slice(back)))), 0)
	equalSlices(back, x)
}

func TestCTypesHaveTheStandardsExternalForms(t *testing.T) {
	roundTrip([]mpi.Long{1, -2}, "00000001fffffffe")
	roundTrip([]mpi.UnsignedLong{0xfffffffe}, "fffffffe")
	roundTrip([]mpi.WideChar{0xfffd}, "fffd")
	roundTrip([]mpi.Quad{{1, 0x3fff << 48}}, "3fff0000000000000000000000000001")
	roundTrip([]struct {
		A mpi.Long
		B int64
	}{{-1, 2}}, "ffffffff0000000000000002")
	if runtime.GOARCH == "amd64" {
		roundTrip([]mpi.LongDouble{{3 << 62, 0xbfff}, {}}, "bfff8000000000000000000000000000"+"00000000000000000000000000000000") // -1.5 and 0
	}
	long := make([]mpi.Long, 3000)
	long[2999] = -7
	equal(hex.EncodeToString(value(mpi.PackExternal(nil, mpi.Slice(long)))[4*2999:]), "fffffff9")
}

func TestAQuadIsOneAlignedValue(t *testing.T) {
	l := mpi.Struct([]int{1, 1}, []int{0, 16}, []mpi.Layout{mpi.TypeOf[mpi.LongDouble](), mpi.TypeOf[byte]()})
	equal(value(l.Measure()).Extent, 32)
	equal(l.Elements(17), 2)
	equal(l.Elements(8), mpi.Undefined)
	fails(mpi.ReduceLocal(mpi.Slice(make([]mpi.Quad, 1)), mpi.Slice(make([]mpi.Quad, 1)), mpi.Sum), mpi.ErrOp)
}

func TestAnUntypedLayoutMatchesAnyType(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		typed := mpi.TypeOf[float32]().Vector(2, 1, 2).Resized(-4, 40)
		equal(value(typed.Untyped().Measure()), value(typed.Measure()))
		in := make([]float32, 3)
		status := value(world.Sendrecv(mpi.Slice([]uint32{math.Float32bits(1), math.Float32bits(2)}), 0, 0, mpi.View(in, typed.Untyped()), 0, 0))
		equal(status.Count, 8)
		equalSlices(in, []float32{1, 0, 2})
		return nil
	})
}

func TestAnEmptyBlockMayBeAnywhere(t *testing.T) {
	l := mpi.TypeOf[int32]().Hindexed([]int{0, 2}, []int{math.MaxInt, 8})
	equal(value(l.Measure()), mpi.Measures{Size: 8, LB: 8, Extent: 8, TrueLB: 8, TrueExtent: 8})
}

func TestUnsafeViewIsTheSameOnEveryUse(t *testing.T) {
	x := []int32{1, 2, 3, 4}
	for _, l := range []mpi.Layout{mpi.TypeOf[int32]().Contiguous(1), mpi.TypeOf[int32]().Indexed([]int{1}, []int{1}), mpi.TypeOf[int32]().Resized(0, 8)} {
		first := value(mpi.Pack(nil, mpi.UnsafeView(unsafe.Pointer(&x[0]), 2, l)))
		equalSlices(value(mpi.Pack(nil, mpi.UnsafeView(unsafe.Pointer(&x[0]), 2, l))), first)
		equal(mpi.UnsafeView(unsafe.Pointer(&x[0]), 2, l).Len(), 2)
		fails(errorOf(mpi.Pack(nil, mpi.UnsafeView(unsafe.Pointer(&x[0]), -1, l))), mpi.ErrBuffer)
	}
}

func TestAnInvalidBufferFailsEveryRank(t *testing.T) {
	cause := errors.New("no such array")
	run(3, func(world *mpi.Comm) error {
		buf := mpi.Slice([]int{1})
		if world.Rank() == 1 {
			fails(world.Allreduce(mpi.InPlace, mpi.Invalid(cause), mpi.Sum), cause)
		} else if world.Allreduce(mpi.InPlace, buf, mpi.Sum) == nil {
			t.Error("Allreduce succeeded without rank 1")
		}
		return nil
	})
}

func TestPartsOfAViewMayInterleave(t *testing.T) {
	run(4, func(world *mpi.Comm) error {
		// Tiles of 2x2 in a matrix of 4x4, whose displacements count elements of the matrix.
		tile, matrix, r := mpi.TypeOf[int]().Vector(2, 2, 4).Resized(0, 8), make([]int, 16), world.Rank()
		must(world.Allgatherv(mpi.Slice([]int{r, r, r, r}), mpi.ViewN(matrix, 11, tile), []int{4, 4, 4, 4}, []int{0, 8, 32, 40}))
		equalSlices(matrix, []int{0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3})
		fails(world.Self().Allgatherv(mpi.Slice(make([]int, 44)), mpi.ViewN(matrix, 11, tile), []int{44}, nil), mpi.ErrBuffer, "overlap")
		return nil
	})
}

func TestReductionsOnALayoutThatMixesTypes(t *testing.T) {
	type record struct {
		Value float64
		Index int32
	}
	l := mpi.Struct([]int{1, 1}, []int{0, 8}, []mpi.Layout{mpi.TypeOf[float64](), mpi.TypeOf[int32]()})
	digits := mpi.OpView(l, func(in, inout []byte, origin, count int) {
		a := unsafe.Slice((*record)(unsafe.Pointer(&in[origin])), count)
		b := unsafe.Slice((*record)(unsafe.Pointer(&inout[origin])), count)
		for i := range b {
			b[i] = record{a[i].Value*math.Pow10(int(b[i].Index)) + b[i].Value, a[i].Index + b[i].Index}
		}
	}, false)
	for _, n := range []int{1, 5000} {
		run(5, func(world *mpi.Comm) error {
			in, out := make([]record, n), make([]record, n)
			for i := range in {
				in[i] = record{float64((world.Rank() + i) % 5), int32(world.Rank())}
			}
			must(world.Allreduce(mpi.ViewN(in, n, l), mpi.ViewN(out, n, l), mpi.MaxLoc))
			for i := range in {
				equal(out[i], record{4, int32(4 - i%5)})
				in[i] = record{float64(world.Rank() + 1), 1}
			}
			must(world.Allreduce(mpi.InPlace, mpi.ViewN(in, n, l), digits))
			equal(in[0], record{12345, 5})
			equal(in[n-1], in[0])
			fails(world.Allreduce(mpi.InPlace, mpi.Slice([]float64{1}), digits), mpi.ErrOp)
			return nil
		})
	}
}

package mpi_test

import (
	"testing"
	"unsafe"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("Faces", faces, 2)
	conform("MixedTypes", mixedTypes, 2)
}

// faces sends each face of a cube, some in one piece and some in many frames.
func faces(r rank) {
	for _, sizes := range [][]int{{5, 4, 3}, {3, 100, 100}, {100, 100, 3}} {
		x := r.buffer(sizes[0]*sizes[1]*sizes[2], r.Rank())
		for dim := range sizes {
			subsizes, starts := []int{sizes[0] - 2, sizes[1] - 2, sizes[2] - 2}, []int{1, 1, 1}
			subsizes[dim] = 1
			inner := mpi.View(x, mpi.Subarray(sizes, subsizes, starts, mpi.RowMajor))
			starts[dim] = 0
			outer := mpi.View(x, mpi.Subarray(sizes, subsizes, starts, mpi.RowMajor))
			status := value(r.Sendrecv(inner, 1-r.Rank(), 0, outer, 1-r.Rank(), 0))
			equal(status.Count, subsizes[0]*subsizes[1]*subsizes[2])
		}
		strides := []int{sizes[1] * sizes[2], sizes[2], 1}
		for at := range x {
			want, edges := element(r.Rank(), at), 0
			for dim, stride := range strides {
				if i := at / stride % sizes[dim]; i == 0 {
					want, edges = element(1-r.Rank(), at+stride), edges+1
				} else if i == sizes[dim]-1 {
					edges += 2
				}
			}
			if edges != 1 {
				want = element(r.Rank(), at)
			}
			equal(x[at], want)
		}
	}
}

// A sample has padding, in the middle and at the end.
type sample struct {
	ID    int16
	Value float64
	Valid bool
}

func sampleFields(n int) mpi.Layout {
	return mpi.Struct([]int{1, 1, 1}[:n], []int{0, 8, 16}[:n],
		[]mpi.Layout{mpi.TypeOf[int16](), mpi.TypeOf[float64](), mpi.TypeOf[bool]()}[:n]).Resized(0, 24)
}

func mixedTypes(r rank) {
	sent, fields := make([]sample, 10_000), sampleFields(3)
	for i := range sent {
		sent[i] = sample{int16(i + 1), float64(i) / 2, true}
	}
	if r.Rank() == 0 {
		for _, buf := range []mpi.Buffer{
			mpi.View(sent, fields.Contiguous(len(sent))),
			mpi.View(sent, mpi.Struct([]int{2, 1}, []int{0, 48}, []mpi.Layout{fields, sampleFields(2)})),
			mpi.Slice([]int16{7}),
			mpi.Slice([]int16{7, 8}),
			mpi.Slice(value(mpi.Pack(nil, mpi.ViewN(sent, 2, fields)))),
			mpi.ViewN(sent, 2, fields),
		} {
			must(r.Send(buf, 1, 0))
		}
		return
	}
	got := make([]sample, len(sent))
	receive := func() (mpi.Status, error) {
		clear(got)
		return r.Irecv(mpi.ViewN(got, len(got), fields), 0, 0).Wait()
	}
	equal(value(receive()), mpi.Status{Count: len(sent)})
	equalSlices(got, sent)
	equal(value(receive()), mpi.Status{Count: mpi.Undefined})
	equalSlices(got[:4], []sample{sent[0], sent[1], {3, 1, false}, {}})
	equal(fields.Elements(2*11+10), 8)
	equal(fields.Elements(3), mpi.Undefined)
	equal(value(receive()), mpi.Status{Count: mpi.Undefined})
	fails(errorOf(receive()), mpi.ErrType, "the message holds int16")
	equal(value(receive()), mpi.Status{Count: 2})
	equalSlices(got[:2], sent[:2])

	packed := make([]mpi.Packed, 100)
	equal(value(mpi.Recv(r.Comm, packed, 0, 0)).Count, 22)
	equal(len(value(mpi.Unpack(packed, mpi.ViewN(got[2:], 2, fields)))), 78)
	equalSlices(got[2:4], sent[:2])
}

func TestExternalForm(t *testing.T) {
	const want = "\x01\x02\x3f\xf0\x00\x00\x00\x00\x00\x00\x01" + "\x3f\x80\x00\x00\xc0\x00\x00\x00"
	x, z := []sample{{0x0102, 1, true}}, []complex64{1 - 2i}
	for _, l := range []mpi.Layout{sampleFields(3), mpi.TypeOf[sample]()} {
		packed := value(mpi.PackExternal(value(mpi.PackExternal(nil, mpi.View(x, l))), mpi.Slice(z)))
		equal(string(packed), want)
		y, w := make([]sample, 1), make([]complex64, 1)
		equal(len(value(mpi.UnpackExternal(value(mpi.UnpackExternal(packed, mpi.View(y, l))), mpi.Slice(w)))), 0)
		equalSlices(y, x)
		equalSlices(w, z)
	}
	long, back := rank{}.buffer(1000, 1), make([]int64, 1000)
	value(mpi.UnpackExternal(value(mpi.PackExternal(nil, mpi.Slice(long))), mpi.Slice(back)))
	holds(back, 1)
}

func TestViewsReachBackwardsAndByAddress(t *testing.T) {
	x, got := []int64{1, 2, 3}, make([]int64, 3)
	for _, buf := range []mpi.Buffer{
		mpi.ViewAt(x, 2, 1, mpi.Vector(3, 1, -1)),
		mpi.ViewAt(x, 2, 3, int64s.Resized(0, -8)),
		mpi.UnsafeView(unsafe.Pointer(&x[1]), 1, int64s.HindexedBlock(1, []int{8, 0, -8})),
	} {
		value(mpi.Unpack(value(mpi.Pack(nil, buf)), mpi.Slice(got)))
		equalSlices(got, []int64{3, 2, 1})
	}
	equal(value(sampleFields(2).Hvector(2, 1, -48).Measure()), mpi.Measures{Size: 20, LB: -48, Extent: 72, TrueLB: -48, TrueExtent: 64})
}

func TestBadViewsAreRefused(t *testing.T) {
	x := make([]int64, 4)
	for text, buf := range map[string]mpi.Buffer{
		"starts 8 bytes before the slice":       mpi.View(x, mpi.Vector(2, 1, -1)),
		"spans 5 elements, but the slice has 4": mpi.ViewAt(x, 1, 2, mpi.Contiguous(2)),
		"origin 5 is outside":                   mpi.ViewAt(x, 5, 0, int64s),
		"negative count":                        mpi.ViewN(x, -1, int64s),
		"larger than any memory":                mpi.UnsafeView(nil, 1<<62, int64s),
		"selects float64 from a slice of int64": mpi.View(x, mpi.TypeOf[float64]()),
		"must not overlap":                      mpi.View(x, mpi.IndexedBlock(1, []int{0, 3, 0})),
		"only 24 are left":                      mpi.Slice(x),
	} {
		fails(errorOf(mpi.Unpack(make([]mpi.Packed, 24), buf)), mpi.ErrBuffer, text)
	}
	fails(errorOf(mpi.PackExternal(nil, mpi.View([]*int{nil}, int64s))), mpi.ErrType, "pointer")
	fails(errorOf(mpi.Contiguous(-1).Measure()), mpi.ErrArg, "Contiguous(-1)")
}

func TestAReusedLayoutDoesNotAllocate(t *testing.T) {
	x, y, packed := make([]int64, 1000), make([]sample, 1000), make([]mpi.Packed, 0, 4096)
	face, fields := mpi.Subarray([]int{10, 10, 10}, []int{8, 8, 1}, []int{1, 1, 1}, mpi.RowMajor), sampleFields(3)
	if n := testing.AllocsPerRun(10, func() {
		for _, buf := range [...]mpi.Buffer{mpi.View(x, face), mpi.View(y, face), mpi.ViewN(y, 9, fields)} {
			value(mpi.Unpack(value(mpi.Pack(packed, buf)), buf))
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

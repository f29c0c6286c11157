package mpi_test

import (
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("WinPairs", winPairs, 3)
	conform("WinRegisteredOps", winRegisteredOps, 3)
}

// winPairs accumulates pairs with a gap between value and index, as C has them.
func winPairs(r rank) {
	type pair struct {
		value, gap int16
		index      int32
	}
	const n = 100 // whose runs do not fit in one message
	l := mpi.Struct([]int{1, 1}, []int{0, 4}, []mpi.Layout{mpi.TypeOf[int16](), mpi.TypeOf[int32]()})
	memory := slices.Repeat([]pair{{gap: -1}}, n)
	w := value(r.WinCreateDynamic())
	bytes := mpi.ViewN(memory, 8*n, mpi.TypeOf[byte]())
	starts := make([]int, r.Size())
	must(mpi.Allgather(r.Comm, []int{value(w.Attach(bytes))}, starts))

	mine, got := make([]pair, n), make([]pair, n)
	for i := range mine {
		mine[i] = pair{value: int16(1 + (i+r.Rank())%r.Size()), index: int32(r.Rank())}
	}
	must(w.Fence(0))
	must(w.Accumulate(mpi.ViewN(mine, n, l), 0, starts[0], n, l, mpi.MaxLoc))
	fails(w.Accumulate(mpi.ViewN(mine, n, l), 0, starts[0], n, l, mpi.Sum), mpi.ErrOp)
	fails(w.Accumulate(mpi.ViewN(mine, n, l), 0, starts[0]+8, n, l, mpi.Replace), mpi.ErrRMARange)
	must(w.Fence(0))
	must(w.GetAccumulate(mpi.Buffer{}, mpi.ViewN(got, n, l), 0, starts[0], n, l, mpi.NoOp))
	must(w.Fence(0))
	for i, p := range got {
		equal(p, pair{value: 3, index: int32(2 - i%3)})
		equal(memory[i].gap, -1)
	}
	must(w.Free())
}

// winRegisteredOps has operations of three elements at a time, with gaps between them at the target.
func winRegisteredOps(r rank) {
	const n = 150
	add := mpi.OpFunc(func(a, b [3]int64) [3]int64 { return [3]int64{a[0] + b[0], max(a[1], b[1]), a[2] + 1} }, true)
	long := r.RegisterOp(mpi.OpFunc(func(a, _ [9]int64) [9]int64 { return a }, true))
	registered := r.RegisterOp(add)
	equal(r.RegisterOp(mpi.Sum), mpi.Sum)
	r.eachWindow(2*n, func(w window) {
		mine, spread := mpi.Slice(slices.Repeat([]int64{int64(1 + r.Rank())}, n)), mpi.Vector(n, 1, 2)
		must(w.Fence(0))
		must(w.Accumulate(mine, 0, w.at(0, 0), 1, spread, registered))
		fails(w.Accumulate(mine, 0, w.at(0, 0), 1, spread, add), mpi.ErrOp, "cannot accumulate")
		fails(w.Accumulate(mine, 0, w.at(0, 0), 1, spread, long), mpi.ErrOp, "72 bytes")
		fails(mpi.Accumulate(w.Win, []int64{1}, 0, w.at(0, 0), registered), mpi.ErrType)
		must(w.Fence(0))
		if r.Rank() == 0 {
			equalSlices(w.memory, slices.Repeat([]int64{6, 0, 3, 0, 3, 0}, n/3))
		}
	})
}

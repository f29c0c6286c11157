package capi

import (
	"sync"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// foreignOps returns the built-in operations on the foreign datatypes, by their handles, in
// the form that a target can carry out. All ranks register them in one order.
var foreignOps = sync.OnceValue(func() map[[2]handle]mpi.Op {
	all := make(map[[2]handle]mpi.Op)
	for _, t := range foreignTypes {
		for h := handle(abi.SUM); h < abi.REPLACE; h++ {
			if o := ops.get(h); o != nil {
				all[[2]handle{h, t}] = world.RegisterOp(o.bind(datatypes.get(t)))
			}
		}
	}
	return all
})

// accumulating is [op.on] for a window.
func (o *op) accumulating(t *datatype) mpi.Op {
	if t.basic != nil && t.basic.foreign && o.handle < abi.REPLACE {
		return foreignOps()[[2]handle{o.handle, t.basic.handle}]
	}
	return o.on(t)
}

// aimed returns the origin's buffer b, or an invalid one unless count of t can describe the target.
func (t *datatype) aimed(b mpi.Buffer, count int) mpi.Buffer {
	switch {
	case count < 0:
		return negativeCount
	case !t.committed:
		return uncommitted
	}
	return b
}

// In these, n instances of t are at the origin, and count of there at the target.

func mpiPut(origin address, n int, t *datatype, rank, disp, count int, there *datatype, w *win) error {
	return w.accessed(rank, w.Put(there.aimed(t.buffer(origin, n), count), rank, disp, count, there.wire))
}

func mpiGet(origin address, n int, t *datatype, rank, disp, count int, there *datatype, w *win) error {
	return w.accessed(rank, w.Get(there.aimed(t.buffer(origin, n), count), rank, disp, count, there.wire))
}

func mpiAccumulate(origin address, n int, t *datatype, rank, disp, count int, there *datatype, o *op, w *win) error {
	return w.accessed(rank, w.Accumulate(there.aimed(t.operand(origin, n), count), rank, disp, count, there.typed, o.accumulating(there)))
}

func mpiGetAccumulate(origin address, n int, t *datatype, result address, room int, fetched *datatype, rank, disp, count int, there *datatype, o *op, w *win) error {
	return w.accessed(rank, w.GetAccumulate(t.operand(origin, n), there.aimed(fetched.operand(result, room), count), rank, disp, count, there.typed, o.accumulating(there)))
}

func mpiFetchAndOp(origin, result address, t *datatype, rank, disp int, o *op, w *win) error {
	if t.recipe != nil || abi.FLOAT_INT <= t.handle && t.handle <= abi.LONG_DOUBLE_INT { // the target needs its layout
		return mpiGetAccumulate(origin, 1, t, result, 1, t, rank, disp, 1, t, o, w)
	}
	return w.accessed(rank, w.FetchAndOp(t.operand(origin, 1), t.operand(result, 1), rank, disp, o.accumulating(t)))
}

func mpiCompareAndSwap(origin, compare, result address, t *datatype, rank, disp int, w *win) error {
	if !t.predefined() {
		return errorf(abi.ERR_TYPE, "it is not predefined")
	}
	return w.accessed(rank, w.CompareAndSwap(t.operand(origin, 1), t.operand(compare, 1), t.operand(result, 1), rank, disp))
}

func mpiRput(origin address, n int, t *datatype, rank, disp, count int, there *datatype, w *win) (*request, error) {
	return launched(w, w.Rput(there.aimed(t.buffer(origin, n), count), rank, disp, count, there.wire), 0)
}

func mpiRget(origin address, n int, t *datatype, rank, disp, count int, there *datatype, w *win) (*request, error) {
	return launched(w, w.Rget(there.aimed(t.buffer(origin, n), count), rank, disp, count, there.wire), 0)
}

func mpiRaccumulate(origin address, n int, t *datatype, rank, disp, count int, there *datatype, o *op, w *win) (*request, error) {
	return launched(w, w.Raccumulate(there.aimed(t.operand(origin, n), count), rank, disp, count, there.typed, o.accumulating(there)), 0)
}

func mpiRgetAccumulate(origin address, n int, t *datatype, result address, room int, fetched *datatype, rank, disp, count int, there *datatype, o *op, w *win) (*request, error) {
	return launched(w, w.RgetAccumulate(t.operand(origin, n), there.aimed(fetched.operand(result, room), count), rank, disp, count, there.typed, o.accumulating(there)), 0)
}

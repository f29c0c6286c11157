package capi

import (
	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/mpi"
)

// pairKinds describes the predefined pairs that Go can compare, from MPI_FLOAT_INT on.
var pairKinds = [...]kernel.Pair{
	0:                                        {Value: kernel.Float32, Index: kernel.Int32}, // MPI_FLOAT_INT
	abi.DOUBLE_INT - abi.FLOAT_INT:           {Value: kernel.Float64, Index: kernel.Int32},
	abi.LONG_INT - abi.FLOAT_INT:             {Value: kernel.Int64, Index: kernel.Int32},
	abi.TWO_INT - abi.FLOAT_INT:              {Value: kernel.Int32, Index: kernel.Int32},
	abi.SHORT_INT - abi.FLOAT_INT:            {Value: kernel.Int16, Index: kernel.Int32},
	abi.TWO_REAL - abi.FLOAT_INT:             {Value: kernel.Float32, Index: kernel.Float32},
	abi.TWO_DOUBLE_PRECISION - abi.FLOAT_INT: {Value: kernel.Float64, Index: kernel.Float64},
	abi.TWO_INTEGER - abi.FLOAT_INT:          {Value: kernel.Int32, Index: kernel.Int32},
}

func mpiReduceLocal(in, inout address, count int, t *datatype, o *op) error {
	if locatePairs(in, inout, count, t, o) {
		return nil
	}
	return mpi.ReduceLocal(t.operand(in, count), t.operand(inout, count), o.on(t))
}

// locatePairs does a valid MPI_MINLOC or MPI_MAXLOC on predefined pairs, and reports whether the
// call is one. The kernels keep a struct's padding, so the pairs need not be packed for them.
func locatePairs(in, inout address, count int, t *datatype, o *op) bool {
	i, op := t.handle-abi.FLOAT_INT, kernel.MinLoc
	if o.handle == abi.MAXLOC {
		op = kernel.MaxLoc
	} else if o.handle != abi.MINLOC {
		return false
	}
	low, high := min(in, inout), max(in, inout)
	if i >= handle(len(pairKinds)) || !t.plain(low, count) || count == 0 || count > int(high-low)/t.Extent {
		return false
	}
	pair := pairKinds[i]
	locate, _ := kernel.Locator(op, pair)
	if locate == nil {
		return false
	}
	span := (count-1)*t.Extent + t.TrueExtent
	a, b, whole := array[byte](in, span), array[byte](inout, span), span/t.Extent*t.Extent
	locate(b[:whole], a[:whole], b[:whole])
	if whole < span { // the last one's padding is outside the buffer
		pair.Packed = true
		locate, _ = kernel.Locator(op, pair)
		locate(b[whole:], a[whole:], b[whole:])
	}
	return true
}

package capi

import (
	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type structPair[V any] struct {
	Value V
	Index int32
}

// pairStructs has the predefined pairs of two types as the structs that C keeps them in.
var pairStructs = map[handle]mpi.Layout{
	abi.FLOAT_INT: mpi.TypeOf[structPair[float32]](), abi.DOUBLE_INT: mpi.TypeOf[structPair[float64]](),
	abi.SHORT_INT: mpi.TypeOf[structPair[int16]](), abi.LONG_INT: mpi.TypeOf[structPair[int64]](),
}

// manyPairs is the count from which packing costs more than a second call.
const manyPairs = 32

func mpiReduceLocal(in, inout address, count int, t *datatype, o *op) error {
	if count >= manyPairs && (o.handle == abi.MINLOC || o.handle == abi.MAXLOC) && t.plain(min(in, inout), count) {
		// These operations keep a struct's padding, so pairs can stay where they lie.
		// Only the last one's padding may be outside the buffer.
		if l, ok := pairStructs[t.handle]; ok {
			n := count - 1
			if err := mpi.ReduceLocal(mpi.UnsafeView(in.pointer(), n, l), mpi.UnsafeView(inout.pointer(), n, l), o.builtin); err != nil {
				return err
			}
			in, inout, count = in+address(n*t.Extent), inout+address(n*t.Extent), 1
		}
	}
	return mpi.ReduceLocal(t.operand(in, count), t.operand(inout, count), o.on(t))
}

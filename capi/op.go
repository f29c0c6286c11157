package capi

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type op struct {
	object
	builtin     mpi.Op
	function    function // 0 if it is built in
	commutative bool
	last        atomic.Pointer[boundOp]
}

// A boundOp is an operation that C carries out, for one datatype.
type boundOp struct {
	datatype *datatype
	op       mpi.Op
}

var ops = table[op, *op]{kind: kind{abi.OP_NULL, abi.ERR_OP}}

func init() {
	for h, builtin := range map[handle]mpi.Op{
		abi.SUM: mpi.Sum, abi.PROD: mpi.Prod, abi.MIN: mpi.Min, abi.MAX: mpi.Max, abi.MINLOC: mpi.MinLoc, abi.MAXLOC: mpi.MaxLoc,
		abi.LAND: mpi.And, abi.LOR: mpi.Or, abi.LXOR: mpi.Xor, abi.BAND: mpi.BitAnd, abi.BOR: mpi.BitOr, abi.BXOR: mpi.BitXor,
		abi.REPLACE: mpi.Replace, abi.NO_OP: mpi.NoOp,
	} {
		ops.define(h, &op{builtin: builtin, commutative: builtin.Commutative()})
	}
}

// on returns the operation for operands of type t.
func (o *op) on(t *datatype) mpi.Op {
	if o.function == 0 && (t.basic == nil || !t.basic.foreign) {
		return o.builtin
	}
	return o.inC(t)
}

func (o *op) inC(t *datatype) mpi.Op {
	if o.handle == abi.REPLACE || o.handle == abi.NO_OP {
		return o.builtin
	}
	b := o.last.Load()
	if b == nil || b.datatype != t {
		b = &boundOp{t, o.bind(t)}
		o.last.Store(b)
	}
	return b.op
}

func (o *op) bind(t *datatype) mpi.Op {
	if o.function != 0 {
		return mpi.OpView(t.typed, func(in, inout []byte, origin, count int) {
			s := scratches.Get().(*scratch)
			defer scratches.Put(s)
			s[0], s[1] = address(count), address(t.handle) // an int is the low half of a word
			o.function.run(addressOf(in)+address(origin), addressOf(inout)+address(origin), s.at(0), s.at(1))
		}, o.commutative).InForeground()
	}
	basic := t.basic
	if host.reduce.run(address(o.handle), address(basic.handle)) == 0 {
		return mpi.OpView(basic.typed, nil, true)
	}
	return mpi.OpView(basic.typed, func(in, inout []byte, _, count int) {
		host.reduce.run(address(o.handle), address(basic.handle), addressOf(in), addressOf(inout), address(count))
	}, true)
}

func mpiOpCreate(f function, commutative bool) (*op, error) {
	if f == 0 {
		return nil, errorf(abi.ERR_ARG, "the function is null")
	}
	return &op{function: f, commutative: commutative}, nil
}

func mpiOpCommutative(o *op) (bool, error) { return o.commutative, nil }

func mpiOpFree(o *op) (*op, error) {
	if o.function == 0 {
		return o, errorf(abi.ERR_OP, "a predefined one cannot be freed")
	}
	ops.free(o)
	return nil, nil
}

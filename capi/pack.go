package capi

import (
	"cmp"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// room returns the n bytes at a position in packed memory, and the position after them.
func room[B ~byte](base address, size, position, n int) (memory []B, next int, err error) {
	switch {
	case position < 0 || size < 0:
		return nil, position, errorf(abi.ERR_ARG, "the position is %d and the size %d", position, size)
	case n > size-position:
		return nil, position, errorf(abi.ERR_TRUNCATE, "the data takes %d bytes, but only %d are left", n, size-position)
	case n > 0 && base == 0:
		return nil, position, errorf(abi.ERR_BUFFER, "it is null")
	}
	return array[B](base+address(position), n), position + n, nil
}

func mpiPack(in address, count int, t *datatype, out address, size, position int, _ *comm) (int, error) {
	buf := t.buffer(in, count)
	memory, next, err := room[mpi.Packed](out, size, position, mpi.PackSize(buf))
	if err == nil {
		_, err = mpi.Pack(memory[:0], buf)
	}
	return next, err
}

func mpiUnpack(in address, size, position int, out address, count int, t *datatype, _ *comm) (int, error) {
	buf := t.buffer(out, count)
	memory, next, err := room[mpi.Packed](in, size, position, mpi.PackSize(buf))
	if err == nil {
		_, err = mpi.Unpack(memory, buf)
	}
	return next, err
}

func mpiPackSize(count int, t *datatype, _ *comm) (int, error) {
	if count < 0 {
		return 0, errorf(abi.ERR_COUNT, "it is %d", count)
	}
	return count * t.Size, nil
}

func checkRepresentation(name string) error {
	if name != "external32" {
		return errorf(abi.ERR_UNSUPPORTED_DATAREP, "%q", name)
	}
	return nil
}

func mpiPackExternal(representation string, in address, count int, t *datatype, out address, size, position int) (int, error) {
	buf := t.operand(in, count)
	memory, next, err := room[byte](out, size, position, mpi.PackExternalSize(buf))
	if err = cmp.Or(checkRepresentation(representation), err); err == nil {
		_, err = mpi.PackExternal(memory[:0], buf)
	}
	return next, err
}

func mpiUnpackExternal(representation string, in address, size, position int, out address, count int, t *datatype) (int, error) {
	buf := t.operand(out, count)
	memory, next, err := room[byte](in, size, position, mpi.PackExternalSize(buf))
	if err = cmp.Or(checkRepresentation(representation), err); err == nil {
		_, err = mpi.UnpackExternal(memory, buf)
	}
	return next, err
}

func mpiPackExternalSize(representation string, count int, t *datatype) (int, error) {
	_, err := mpiPackSize(count, t, nil)
	return count * mpi.PackExternalSize(mpi.UnsafeView(address(firstHandle).pointer(), 1, t.typed)), cmp.Or(checkRepresentation(representation), err)
}

package argcheck

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/mpi"
)

// Memory returns the bytes that this host has, or a tebibyte if that is unknown.
func Memory() int { return cmp.Or(shm.HostMemory(), 1<<40) }

// fits reports whether this host has so many bytes. Asking it takes longer than making a small matrix does.
func fits(bytes float64) bool { return bytes <= 16<<20 || bytes <= float64(Memory()) }

// Room returns [mpi.ErrSize] if on some host the bytes that its ranks give add up to more than it has.
// Go cannot recover from an allocation that fails. The format and the sizes say what the bytes are for.
func Room(c *mpi.Comm, bytes float64, format string, sizes ...int) error {
	// The hosts are found only if one of them could not hold all ranks.
	ample, err := mpi.AllreduceValue(c, fits(bytes*float64(c.Size())), mpi.And)
	if err != nil || ample {
		return err
	}
	host, err := c.SplitType(mpi.CommTypeShared, 0)
	if err != nil {
		return err
	}
	bytes, err = mpi.AllreduceValue(host, bytes, mpi.Sum)
	if err := cmp.Or(err, host.Free()); err != nil {
		return err
	}
	return Agree(c, RoomHere(bytes, format, sizes...))
}

// RoomHere is [Room] for the caller alone.
func RoomHere(bytes float64, format string, sizes ...int) error {
	if fits(bytes) {
		return nil
	}
	var args []any
	for _, n := range sizes {
		args = append(args, n)
	}
	return fmt.Errorf("%w: %s needs %.3g GB on a host that has %.3g GB", mpi.ErrSize, fmt.Sprintf(format, args...), bytes/1e9, float64(Memory())/1e9)
}

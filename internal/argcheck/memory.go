package argcheck

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/mpi"
)

// Memory returns the bytes that this host has, or a tebibyte if that is unknown.
func Memory() int { return cmp.Or(shm.HostMemory(), 1<<40) }

// Room returns [mpi.ErrSize] if on some host the bytes that its ranks give, for what is named,
// add up to more than it has. Go cannot recover from an allocation that fails.
func Room(c *mpi.Comm, what string, bytes float64) error {
	// Finding the hosts costs more than making a small matrix does.
	tight, err := mpi.AllreduceValue(c, bytes*float64(c.Size())/float64(Memory()), mpi.Max)
	if err != nil || tight <= 1 {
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
	return Agree(c, RoomHere(what, bytes))
}

// RoomHere is [Room] for the caller alone.
func RoomHere(what string, bytes float64) error {
	if have := float64(Memory()); bytes > have {
		return fmt.Errorf("%w: %s needs %.3g GB on a host that has %.3g GB", mpi.ErrSize, what, bytes/1e9, have/1e9)
	}
	return nil
}

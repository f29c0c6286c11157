package hostmem

import (
	"errors"
	"hash/crc32"

	"github.com/parley-mpi/parley/mpi"
)

// A Room is the memory that a job can take, as one rank sees it.
type Room struct {
	Here      int // bytes on this host
	RanksHere int // that draw on them
	EachRank  int // the bytes that a rank can take on the tightest host
}

// Survey is collective.
func Survey(world *mpi.Comm) (Room, error) {
	name, err := world.ProcessorName()
	if err != nil {
		return Room{}, err
	}
	if _, simulated := world.Simulation(); simulated {
		name = "" // all its hosts are in this process
	}
	// Hosts go by name, since ranks that talk over TCP may still draw on one memory.
	host, err := world.Split(int(crc32.ChecksumIEEE([]byte(name))>>1), 0)
	if err != nil {
		return Room{}, err
	}
	room := Room{RanksHere: host.Size()}
	room.Here, err = Available()
	if err := errors.Join(err, host.Free()); err != nil {
		return Room{}, err
	}
	room.EachRank, err = mpi.AllreduceValue(world, room.Here/room.RanksHere, mpi.Min)
	return room, err
}

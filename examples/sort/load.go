package main

import (
	"math/rand/v2"

	"github.com/parley-mpi/parley/mpi"
)

// An input stands for a set of files.
type input struct{ keys, chunks int }

// appendChunk appends the keys of chunk i. The first chunks are the longest, and small keys the commonest.
func (in input) appendChunk(keys []uint64, i int) []uint64 {
	from := func(i int) int {
		left := float64(in.chunks-i) / float64(in.chunks)
		return int(float64(in.keys) * left * left)
	}
	random := rand.New(rand.NewPCG(1, uint64(i)))
	for range from(i) - from(i+1) {
		keys = append(keys, random.Uint64()>>random.IntN(32))
	}
	return keys
}

const (
	master           = 0
	tagAsk, tagChunk = 1, 2
)

// load returns the keys of the chunks that this rank was dealt. The master is a goroutine, so its rank
// is a worker too.
func load(world *mpi.Comm, in input) ([]uint64, error) {
	dealt := make(chan error, 1)
	if world.Rank() == master {
		go func() { dealt <- deal(world, in.chunks) }()
	} else {
		dealt <- nil
	}
	keys, err := work(world, in)
	if err != nil {
		return nil, err
	}
	return keys, <-dealt
}

// deal answers each request with the next chunk's number, until every worker has had one past the end.
func deal(world *mpi.Comm, chunks int) error {
	for next := range chunks + world.Size() {
		status, err := mpi.Recv[int](world, nil, mpi.AnySource, tagAsk)
		if err != nil {
			return err
		}
		if err := mpi.Send(world, []int{next}, status.Source, tagChunk); err != nil {
			return err
		}
	}
	return nil
}

// work reads chunks until the master has no more.
func work(world *mpi.Comm, in input) (keys []uint64, err error) {
	chunk := make([]int, 1)
	for {
		if _, err := mpi.Sendrecv(world, nil, master, tagAsk, chunk, master, tagChunk); err != nil {
			return nil, err
		}
		if chunk[0] >= in.chunks {
			return keys, nil
		}
		keys = in.appendChunk(keys, chunk[0])
	}
}

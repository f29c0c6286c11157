package collective

import "github.com/parley-mpi/parley/mpi"

// All returns the calls, with room for blocks of the given size. The communicator must be a
// periodic Cartesian one of one dimension, with at least two ranks.
func All(c *mpi.Comm, largest int) []*Call {
	p, me := c.Size(), c.Rank()
	d := &data{
		ranks: p, rank: me,
		send: make([]int64, p*largest/WordSize), recv: make([]int64, p*largest/WordSize),
		counts: make([]int, p), displs: make([]int, p),
		sendBlocks: make([]mpi.Buffer, p), recvBlocks: make([]mpi.Buffer, p),
	}
	neighbors := [2]int{(me + p - 1) % p, (me + 1) % p}

	broadcast := func(_, i int) int64 { return d.word(0, 0, i) }
	gathered := func(block, i int) int64 { return d.word(block, 0, i) }
	scattered := func(_, i int) int64 { return d.word(d.root, me, i) }
	transposed := func(block, i int) int64 { return d.word(block, me, i) }
	total := func(_, i int) int64 { return d.sum(p, 0, i) }
	ownTotal := func(_, i int) int64 { return d.sum(p, me, i) }
	inclusive := func(_, i int) int64 { return d.sum(me+1, 0, i) }
	exclusive := func(_, i int) int64 { return d.sum(me, 0, i) }
	neighborsOwn := func(side, i int) int64 { return d.word(neighbors[side], 0, i) }
	neighborsFacing := func(side, i int) int64 { return d.word(neighbors[side], 1-side, i) }

	var calls []*Call
	add := func(name string, sends, receives int, want func(block, i int) int64, run func(root int) error) *Call {
		call := &Call{Name: name, data: d, sends: sends, receives: receives, want: want, run: run}
		calls = append(calls, call)
		return call
	}
	add("barrier", 0, 0, nil, func(int) error { return c.Barrier() })
	add("bcast", 1, 1, broadcast, func(root int) error {
		if me == 0 && d.recv[0] == 0 { // the first root; each later one passes on what it got
			copy(d.recv, d.send)
		}
		return mpi.Bcast(c, d.recv, root)
	})
	add("gather", 1, p, gathered, func(root int) error { return mpi.Gather(c, d.send, d.recv, root) }).toRoot = true
	add("gatherv", 1, p, gathered, func(root int) error { return mpi.Gatherv(c, d.send, d.recv, d.counts, d.displs, root) }).toRoot = true
	add("scatter", p, 1, scattered, func(root int) error { return mpi.Scatter(c, d.send, d.recv, root) })
	add("scatterv", p, 1, scattered, func(root int) error { return mpi.Scatterv(c, d.send, d.counts, d.displs, d.recv, root) })
	add("allgather", 1, p, gathered, func(int) error { return mpi.Allgather(c, d.send, d.recv) })
	add("allgatherv", 1, p, gathered, func(int) error { return mpi.Allgatherv(c, d.send, d.recv, d.counts, d.displs) })
	add("alltoall", p, p, transposed, func(int) error { return mpi.Alltoall(c, d.send, d.recv) })
	add("alltoallv", p, p, transposed, func(int) error { return mpi.Alltoallv(c, d.send, d.counts, d.displs, d.recv, d.counts, d.displs) })
	add("alltoallw", p, p, transposed, func(int) error { return c.Alltoallw(d.sendBlocks, d.recvBlocks) })
	add("reduce", 1, 1, total, func(root int) error { return mpi.Reduce(c, d.send, d.recv, mpi.Sum, root) }).toRoot = true
	add("allreduce", 1, 1, total, func(int) error { return mpi.Allreduce(c, d.send, d.recv, mpi.Sum) })
	add("reduce_scatter", p, 1, ownTotal, func(int) error { return mpi.ReduceScatter(c, d.send, d.recv, d.counts, mpi.Sum) })
	add("reduce_scatter_block", p, 1, ownTotal, func(int) error { return c.ReduceScatterBlock(mpi.Slice(d.send), mpi.Slice(d.recv), mpi.Sum) })
	add("scan", 1, 1, inclusive, func(int) error { return mpi.Scan(c, d.send, d.recv, mpi.Sum) })
	add("exscan", 1, 1, exclusive, func(int) error { return mpi.Exscan(c, d.send, d.recv, mpi.Sum) })
	add("neighbor_allgather", 1, 2, neighborsOwn, func(int) error { return c.NeighborAllgather(mpi.Slice(d.send), mpi.Slice(d.recv)) })
	add("neighbor_allgatherv", 1, 2, neighborsOwn, func(int) error {
		return c.NeighborAllgatherv(mpi.Slice(d.send), mpi.Slice(d.recv), d.counts[:2], d.displs[:2])
	})
	add("neighbor_alltoall", 2, 2, neighborsFacing, func(int) error { return c.NeighborAlltoall(mpi.Slice(d.send), mpi.Slice(d.recv)) })
	add("neighbor_alltoallv", 2, 2, neighborsFacing, func(int) error {
		return c.NeighborAlltoallv(mpi.Slice(d.send), d.counts[:2], d.displs[:2], mpi.Slice(d.recv), d.counts[:2], d.displs[:2])
	})
	add("neighbor_alltoallw", 2, 2, neighborsFacing, func(int) error { return c.NeighborAlltoallw(d.sendBlocks[:2], d.recvBlocks[:2]) })
	return calls
}

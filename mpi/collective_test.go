package mpi_test

import (
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("Collectives", collectives, 1, 2, 3, 6)
	conform("Mismatches", mismatches, 2)
}

func collectives(r rank) {
	for i, n := range []int{0, 1, 7, 2500, 140_001} {
		root := i % r.Size()
		movement(r, min(n, 20_001), root)
		reductions(r, n, root)
	}
	operations(r.Comm)
	collectiveViews(r)
}

// table returns count elements, made by f.
func table(count int, f func(i int) int64) []int64 {
	x := make([]int64, count)
	for i := range x {
		x[i] = f(i)
	}
	return x
}

func movement(r rank, n, root int) {
	c, me, all := r.Comm, r.Rank(), r.Size()*n
	gathered := table(all, func(i int) int64 { return element(i/n, i%n) })
	transposed := table(all, func(i int) int64 { return element(i/n, me*n+i%n) })

	x := r.buffer(n, me)
	must(mpi.Bcast(c, x, root))
	holds(x, root)

	mine, many := r.buffer(n, me), r.buffer(all, 99)
	if me == root {
		must(mpi.Gather(c, mine, many, root))
		equalSlices(many, gathered)
		must(mpi.Scatter(c, many, x, root))
	} else {
		must(mpi.Gather(c, mine, nil, root))
		must(mpi.Scatter(c, nil, x, root))
	}
	holds(x, me)

	clear(many)
	must(mpi.Allgather(c, mine, many))
	equalSlices(many, gathered)
	for _, send := range [][]int64{many, many[me*n:][:n], many[:n]} {
		clear(many)
		if copy(many[me*n:], mine); len(send) == n {
			copy(send, mine)
		}
		must(mpi.Allgather(c, send, many))
		equalSlices(many, gathered)
	}

	send := r.buffer(all, me)
	must(mpi.Alltoall(c, send, many))
	equalSlices(many, transposed)
	holds(send, me)
	must(mpi.Alltoall(c, send, send))
	equalSlices(send, transposed)
}

// sums returns element i of the sum of all ranks' buffers.
func sums(c *mpi.Comm) func(i int) int64 {
	return func(i int) int64 { return element(c.Size()*(c.Size()-1)/2, c.Size()*i) }
}

func reductions(r rank, n, root int) {
	c, want := r.Comm, table(n, sums(r.Comm))
	for _, shift := range []int{n + 1, 0, 1} { // apart, in place, overlapping
		memory := r.buffer(2*n+1, c.Rank())
		must(mpi.Allreduce(c, memory[:n], memory[shift:][:n], mpi.Sum))
		equalSlices(memory[shift:][:n], want)

		memory = r.buffer(2*n+1, c.Rank())
		must(mpi.Reduce(c, memory[:n], memory[shift:][:n], mpi.Sum, root))
		if c.Rank() == root {
			equalSlices(memory[shift:][:n], want)
		} else {
			holds(memory, c.Rank())
		}
	}
}

func operations(c *mpi.Comm) {
	me, size := c.Rank(), c.Size()
	equal(value(mpi.AllreduceValue(c, float32(me), mpi.Max)), float32(size-1))
	equal(value(mpi.AllreduceValue(c, int8(-me), mpi.Min)), int8(1-size))
	equal(value(mpi.AllreduceValue(c, uint16(2), mpi.Prod)), 1<<size)
	equal(value(mpi.AllreduceValue(c, 1i, mpi.Sum)), complex(0, float64(size)))
	equal(value(mpi.AllreduceValue(c, me == 0, mpi.Or)), true)
	equal(value(mpi.AllreduceValue(c, me == 0, mpi.And)), size == 1)
	equal(value(mpi.AllreduceValue(c, true, mpi.Xor)), size%2 == 1)
	equal(value(mpi.AllreduceValue(c, uint(1)<<me, mpi.BitOr)), 1<<size-1)
	equal(value(mpi.AllreduceValue(c, ^(1<<me), mpi.BitAnd)), -1<<size)
	equal(value(mpi.AllreduceValue(c, 5, mpi.BitXor)), size%2*5)
	type point struct{ X, Y, Z float64 }
	equal(value(mpi.AllreduceValue(c, point{1, 2, 0}, mpi.Sum)), point{float64(size), float64(2 * size), 0})
}

// collectiveViews works on the even and the odd elements of one slice.
func collectiveViews(r rank) {
	const n = 3000
	c, all := r.Comm, n*r.Size()
	check := func(count int, run func(even, odd []int64) error, want func(i int) int64) {
		x := r.buffer(2*all, c.Rank())
		expected := slices.Clone(x)
		for i := range count {
			expected[2*i+1] = want(i)
		}
		must(run(x, x[1:]))
		equalSlices(x, expected)
	}
	block, whole := mpi.Vector(n, 1, 2), mpi.Vector(all, 1, 2)
	check(n, func(_, odd []int64) error { return c.Bcast(mpi.View(odd, block), 0) },
		func(i int) int64 { return element(0, 2*i+1) })
	check(n, func(even, odd []int64) error {
		return c.Allreduce(mpi.View(even, block), mpi.View(odd, block), mpi.Sum)
	},
		func(i int) int64 { return sums(c)(2 * i) })
	check(n, func(_, odd []int64) error { return c.Allreduce(mpi.View(odd, block), mpi.View(odd, block), mpi.Sum) },
		func(i int) int64 { return sums(c)(2*i + 1) })
	check(all, func(even, odd []int64) error { return c.Allgather(mpi.View(even, block), mpi.View(odd, whole)) },
		func(i int) int64 { return element(i/n, i%n*2) })
	check(all, func(even, odd []int64) error { return c.Alltoall(mpi.View(even, whole), mpi.View(odd, whole)) },
		func(i int) int64 { return element(i/n, 2*(c.Rank()*n+i%n)) })
}

func mismatches(r rank) {
	c, me := r.Comm, r.Rank()
	x := r.buffer(4, me)
	fails(mpi.Allreduce(c, x[:2+me], x[:2+me], mpi.Sum), mpi.ErrMismatch, "Allreduce", "rank 0 gave 16 bytes", "rank 1 gave 24 bytes")
	fails(mpi.Allreduce(c, x, x, []mpi.Op{mpi.Sum, mpi.Max}[me]), mpi.ErrMismatch, "rank 0 gave operation Sum", "rank 1 gave operation Max")
	if me == 0 {
		fails(c.Barrier(), mpi.ErrMismatch, "rank 1 called Alltoall, but rank 0 called Barrier")
		fails(errorOf(mpi.AllreduceValue(c, 1.0, mpi.Sum)), mpi.ErrMismatch, "int64", "float64")
		fails(mpi.Gather(c, x, slices.Clone(x), 0), mpi.ErrTruncate, "Gather", "holds 4 int64", "receives 8 int64")
	} else {
		fails(mpi.Alltoall(c, x, x), mpi.ErrMismatch, "rank 0 called Barrier, but rank 1 called Alltoall")
		fails(errorOf(mpi.AllreduceValue(c, int64(1), mpi.Sum)), mpi.ErrMismatch, "int64", "float64")
		must(mpi.Gather(c, x, nil, 0))
	}
	equal(value(mpi.AllreduceValue(c, 1, mpi.Sum)), 2) // the communicator still works
}

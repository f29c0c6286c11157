//go:build unix

package main

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/mpi"
)

// messages go to the next rank of a ring.
func (r *runner) messages() []test {
	c, passed := r.world, from(r.previous, inBlock)
	out := func(n int) mpi.Buffer { return mpi.Slice(r.out[:n]) }
	in := func(n int) mpi.Buffer { return mpi.Slice(r.in[:n]) }
	posted := func(send func(buf mpi.Buffer, dest, tag int) error) func(int) {
		return func(n int) {
			request := c.Irecv(in(n), r.previous, 0)
			check(send(out(n), r.next, 0))
			must(request.Wait())
		}
	}
	sent := func(receive func(buf mpi.Buffer)) func(int) {
		return func(n int) {
			request := c.Isend(out(n), r.next, 0)
			receive(in(n))
			must(request.Wait())
		}
	}
	pending := make([]mpi.Request, many)
	each := func(complete func(requests []mpi.Request) (completed int)) func(int) {
		return func(n int) {
			for i := range n {
				pending[i] = mpi.Irecv(c, r.in[i:i+1], r.previous, i)
			}
			for i := range n {
				check(mpi.Send(c, r.out[i:i+1], r.next, i))
			}
			for left := n; left > 0; {
				left -= complete(pending[:n])
			}
		}
	}
	var receive, send *mpi.Persistent
	return []test{
		{"send", blocks, posted(c.Send), passed, nil},
		{"send-sync", blocks, posted(c.Ssend), passed, nil},
		{"send-buffered", blocks, posted(c.Bsend), passed, nil},
		{"send-ready", blocks, posted(func(buf mpi.Buffer, dest, tag int) error {
			check(c.Barrier())
			return c.Rsend(buf, dest, tag)
		}), passed, nil},
		{"send-replace", blocks, func(n int) { must(c.SendrecvReplace(in(n), r.next, 0, r.previous, 0)) }, passed.negated(), nil},
		{"send-persistent", blocks, func(int) {
			check(mpi.Startall(receive, send))
			check(mpi.Waitall(receive.Request(), send.Request()))
		}, passed, func(n int) {
			receive, send = must(c.RecvInit(in(n), r.previous, 0)), must(c.SendInit(out(n), r.next, 0))
		}},
		{"send-isendrecv", blocks, func(n int) { must(c.Isendrecv(out(n), r.next, 0, in(n), r.previous, 0).Wait()) }, passed, nil},
		{"recv-wildcard", blocks, sent(func(buf mpi.Buffer) { must(c.Recv(buf, mpi.AnySource, mpi.AnyTag)) }), passed, nil},
		{"recv-probe", blocks, sent(func(buf mpi.Buffer) {
			must(c.Probe(r.previous, 0))
			must(c.Recv(buf, r.previous, 0))
		}), passed, nil},
		{"recv-iprobe", blocks, sent(func(buf mpi.Buffer) {
			for found, err := false, error(nil); !found; check(err) {
				_, found, err = c.Iprobe(r.previous, 0)
			}
			must(c.Recv(buf, r.previous, 0))
		}), passed, nil},
		{"recv-mprobe", blocks, sent(func(buf mpi.Buffer) { must(must(c.Mprobe(r.previous, 0)).Recv(buf)) }), passed, nil},
		{"recv-cancel", once, func(n int) {
			request := c.Irecv(in(n), r.previous, 0)
			request.Cancel()
			if _, err := request.Wait(); err == nil {
				panic("not cancelled")
			}
		}, answer{}, nil},
		{"many-waitany", requests, each(func(all []mpi.Request) int {
			_, _, err := mpi.Waitany(all...)
			return must(1, err)
		}), passed, nil},
		{"many-waitsome", requests, each(func(all []mpi.Request) int { return len(must(mpi.Waitsome(all...))) }), passed, nil},
		{"many-testall", requests, each(func(all []mpi.Request) int {
			if must(mpi.Testall(all...)) {
				return len(all)
			}
			return 0
		}), passed, nil},
		{"many-early", requests, func(n int) {
			for i := range n {
				pending[i] = mpi.Isend(c, r.out[i:i+1], r.next, i)
			}
			check(c.Barrier())
			for i := range n {
				must(mpi.Recv(c, r.in[i:i+1], r.previous, i))
			}
			check(mpi.Waitall(pending[:n]...))
		}, passed, nil},
	}
}

func (r *runner) collectives() []test {
	c, rank, size := r.world, r.rank, r.size
	out := func(n int) mpi.Buffer { return mpi.Slice(r.out[:n]) }
	in := func(n int) mpi.Buffer { return mpi.Slice(r.in[:n]) }
	block := func(i, n int) mpi.Buffer { return mpi.Slice(r.in[i*n:][:n]) }
	// The root takes turns, so that one call cannot hide behind the next.
	rooted := func(call func(n, root int) error) func(int) {
		return func(n int) {
			for root := range size {
				check(call(n, root))
			}
		}
	}
	var (
		ring, inter  = r.ring(), r.inter(must(c.Split(rank%2, rank)))
		sends, recvs = make([]mpi.Buffer, size), make([]mpi.Buffer, size)
		kept         *mpi.Persistent
	)
	start := func(int) {
		check(kept.Start())
		must(kept.Wait())
	}
	adding := mpi.OpCreate(func(in, inout []float64) {
		for i, x := range in {
			inout[i] += x
		}
	}, true)

	first := func(int) int { return 0 }
	all, allV := answer{r.inAll, gathered}, answer{func(n, i int) bool { return i < size*n && i%n < share(n, i/n) }, gathered}
	dealt, dealtV := answer{r.inAll, r.dealt}, answer{func(n, i int) bool { return i < size*n && i%n < share(n, rank) }, r.dealt}
	summed, scanned := sumOf(size, inBlock, first), sumOf(rank+1, inBlock, first)
	summedV := sumOf(size, func(n, i int) bool { return i < share(n, rank) }, func(int) (before int) {
		for _, count := range r.counts[:rank] {
			before += count
		}
		return before
	})
	neighbours := [2]int{r.previous, r.next}
	return []test{
		{"gather", roots, rooted(func(n, root int) error { return c.Gather(out(n), in(size*n), root) }), all, nil},
		{"gatherv", roots, rooted(func(n, root int) error { return c.Gatherv(out(r.counts[rank]), in(size*n), r.counts, r.displs, root) }), allV, nil},
		{"scatter", roots, rooted(func(n, root int) error { return c.Scatter(out(size*n), block(root, n), root) }), dealt, nil},
		{"scatterv", roots, rooted(func(n, root int) error {
			return mpi.Scatterv(c, r.out, r.counts, r.displs, r.in[root*n:][:r.counts[rank]], root)
		}), dealtV, nil},
		{"allgather", blocks, func(n int) { check(c.Allgather(out(n), in(size*n))) }, all, nil},
		{"allgatherv", blocks, func(n int) { check(c.Allgatherv(out(r.counts[rank]), in(size*n), r.counts, r.displs)) }, allV, nil},
		{"alltoall", blocks, func(n int) { check(c.Alltoall(out(size*n), in(size*n))) }, dealt, nil},
		{"alltoallw", blocks, func(n int) {
			for i, count := range r.counts {
				sends[i], recvs[i] = mpi.Slice(r.out[i*n:][:count]), mpi.Slice(r.in[i*n:][:r.counts[rank]])
			}
			check(c.Alltoallw(sends, recvs))
		}, dealtV, nil},
		{"reduce", roots, rooted(func(n, root int) error { return c.Reduce(out(n), in(n), mpi.Sum, root) }), summed, nil},
		{"reduce-scatter", blocks, func(n int) { check(c.ReduceScatter(out(size*n), in(n), r.counts, mpi.Sum)) }, summedV, nil},
		{"reduce-block", blocks, func(n int) { check(c.ReduceScatterBlock(out(size*n), in(n), mpi.Sum)) }, sumOf(size, inBlock, func(n int) int { return rank * n }), nil},
		{"reduce-user", blocks, func(n int) { check(c.Allreduce(out(n), in(n), adding)) }, summed, nil},
		{"reduce-local", blocks, func(n int) { check(mpi.ReduceLocal(out(n), in(n), mpi.Sum)) }, sumOf(0, inBlock, first), nil},
		{"scan", blocks, func(n int) { check(c.Scan(out(n), in(n), mpi.Sum)) }, scanned, nil},
		{"exscan", blocks, func(n int) { check(c.Exscan(out(n), in(n), mpi.Sum)) }, sumOf(rank, func(n, i int) bool { return i < n && rank > 0 }, first), nil},
		{"inplace-allreduce", blocks, func(n int) { check(c.Allreduce(mpi.InPlace, in(n), mpi.Max)) }, from(0, inBlock).negated(), nil},
		{"inplace-allgather", blocks, func(n int) { check(c.Allgather(mpi.InPlace, in(size*n))) }, answer{r.inAll, func(n, i int) float64 { return -value(i/n, i) }}, nil},
		{"inplace-alltoall", blocks, func(n int) { check(c.Alltoall(mpi.InPlace, in(size*n))) }, dealt.negated(), nil},
		{"neighbor-allgather", blocks, func(n int) { check(ring.NeighborAllgather(out(n), in(2*n))) }, answer{inTwo, func(n, i int) float64 { return value(neighbours[i/n], i%n) }}, nil},
		{"neighbor-alltoall", blocks, func(n int) { check(ring.NeighborAlltoall(out(2*n), in(2*n))) }, answer{inTwo, func(n, i int) float64 { return value(neighbours[i/n], (i+n)%(2*n)) }}, nil},
		{"ibarrier", once, func(int) { must(c.Ibarrier().Wait()) }, answer{}, nil},
		{"ibcast", roots, rooted(func(n, root int) error {
			if root == rank {
				return mpi.Waitall(c.Ibcast(out(n), root))
			}
			return mpi.Waitall(c.Ibcast(block(root, n), root))
		}), answer{func(n, i int) bool { return i < size*n && i/n != rank }, gathered}, nil},
		{"igather", roots, rooted(func(n, root int) error { return mpi.Waitall(c.Igather(out(n), in(size*n), root)) }), all, nil},
		{"ireduce", roots, rooted(func(n, root int) error { return mpi.Waitall(c.Ireduce(out(n), in(n), mpi.Sum, root)) }), summed, nil},
		{"iallgather", blocks, func(n int) { must(c.Iallgather(out(n), in(size*n)).Wait()) }, all, nil},
		{"ialltoall", blocks, func(n int) { must(c.Ialltoall(out(size*n), in(size*n)).Wait()) }, dealt, nil},
		{"iscan", blocks, func(n int) { must(c.Iscan(out(n), in(n), mpi.Sum).Wait()) }, scanned, nil},
		{"init-allreduce", blocks, start, summed, func(n int) {
			kept = must(c.CollectiveInit(func(c *mpi.Comm) mpi.Request { return c.Iallreduce(out(n), in(n), mpi.Sum) }))
		}},
		{"init-alltoall", blocks, start, dealt, func(n int) {
			kept = must(c.CollectiveInit(func(c *mpi.Comm) mpi.Request { return c.Ialltoall(out(size*n), in(size*n)) }))
		}},
		{"inter-allreduce", blocks, func(n int) { check(inter.Allreduce(out(n), in(n), mpi.Max)) }, from(size-1-(size-rank)%2, inBlock), nil},
	}
}

func (r *runner) ring() *mpi.Comm {
	return must(r.world.CartCreate([]int{r.size}, []bool{true}, false))
}

// inter joins the even ranks and the odd.
func (r *runner) inter(half *mpi.Comm) *mpi.Comm {
	return must(half.IntercommCreate(0, r.world, 1-r.rank%2, 0))
}

// layouts each select from the first n doubles.
func (r *runner) layouts() []test {
	var (
		l                 mpi.Layout
		packed            []mpi.Packed
		portable          []byte
		double            = mpi.TypeOf[float64]()
		outBytes, inBytes = bytesOf(r.out), bytesOf(r.in)
	)
	structs := func(n int) {
		l = mpi.Struct([]int{2, 2}, []int{0, 16}, []mpi.Layout{mpi.TypeOf[int32](), double}).Resized(0, 40).Contiguous(n / 5)
	}
	nested := func(n int) { l = double.Vector(3, 2, 3).Vector(n/16, 1, 2) }
	indexed := func(int) { l = double.Indexed(r.runLengths, r.runStarts) }
	create := func(build func(int), doubles func(n int) int) func(int) {
		return func(n int) {
			build(n)
			expect(must(l.Measure()).Size, 8*doubles(n))
		}
	}
	exchange := func(int) {
		must(r.world.Sendrecv(mpi.View(outBytes, l), r.next, 0, mpi.View(inBytes, l), r.previous, 0))
	}
	pack := func(int) {
		packed = must(mpi.Pack(packed[:0], mpi.View(outBytes, l)))
		must(mpi.Unpack(packed, mpi.View(inBytes, l)))
	}
	external := func(int) {
		portable = must(mpi.PackExternal(portable[:0], mpi.View(outBytes, l)))
		must(mpi.UnpackExternal(portable, mpi.View(inBytes, l)))
	}
	return []test{
		{"struct-create", spans, create(structs, func(n int) int { return n / 5 * 3 }), answer{}, nil},
		{"struct-send", spans, exchange, from(r.previous, inStruct), structs},
		{"struct-pack", spans, pack, from(r.rank, inStruct), structs},
		{"struct-external", spans, external, from(r.rank, inStruct), structs},
		{"nested-create", spans, create(nested, func(n int) int { return n / 16 * 6 }), answer{}, nil},
		{"nested-send", spans, exchange, from(r.previous, inNested), nested},
		{"nested-pack", spans, pack, from(r.rank, inNested), nested},
		{"indexed-create", spans, create(indexed, func(int) int { return r.selected }), answer{}, nil},
		{"indexed-send", spans, exchange, from(r.previous, inIndexed), indexed},
		{"indexed-pack", spans, pack, from(r.rank, inIndexed), indexed},
		{"plain-external", spans, external, from(r.rank, inBlock), func(n int) { l = double.Contiguous(n) }},
	}
}

func bytesOf(x []float64) []byte { return layout.Of(x).Bytes() }

// constructors check the size of what they have made, and free it.
func (r *runner) constructors() []test {
	c, rank, size := r.world, r.rank, r.size
	half := must(c.Split(rank%2, rank))
	ring, inter, everyone, parity := r.ring(), r.inter(half), c.Group(), half.Group()
	makes := func(name string, ranks int, construct func() (*mpi.Comm, error)) test {
		return test{name: name, op: func(int) {
			made := must(construct())
			expect(made.Size(), ranks)
			check(made.Free())
		}}
	}
	var index, edges []int
	for i := range size {
		index, edges = append(index, 2*i+2), append(edges, (i+size-1)%size, (i+1)%size)
	}
	previous, next, weight := []int{r.previous}, []int{r.next}, []int{size}
	return []test{
		{name: "groups", op: func(int) {
			both := must(everyone.Incl(r.next, rank)).Union(everyone.Difference(parity))
			expect(must(everyone.TranslateRanks([]int{rank}, both))[0], 1)
		}},
		makes("comm-dup", size, c.Dup),
		makes("comm-idup", size, func() (*mpi.Comm, error) {
			d, request := c.Idup()
			return d, mpi.Waitall(request)
		}),
		makes("comm-create", half.Size(), func() (*mpi.Comm, error) { return c.Create(parity) }),
		makes("comm-group", size, func() (*mpi.Comm, error) { return c.CreateGroup(everyone, 0) }),
		makes("comm-shared", size, func() (*mpi.Comm, error) { return c.SplitType(mpi.CommTypeShared, rank) }),
		makes("comm-cart", size, func() (*mpi.Comm, error) { return c.CartCreate([]int{size, 1}, []bool{true, false}, false) }),
		makes("comm-cartsub", size, func() (*mpi.Comm, error) { return ring.CartSub(true) }),
		makes("comm-graph", size, func() (*mpi.Comm, error) { return c.GraphCreate(index, edges, false) }),
		makes("comm-adjacent", size, func() (*mpi.Comm, error) { return c.DistGraphCreateAdjacent(previous, weight, next, weight, false) }),
		makes("comm-distgraph", size, func() (*mpi.Comm, error) { return c.DistGraphCreate([]int{rank}, []int{1}, next, weight, false) }),
		makes("comm-inter", half.Size(), func() (*mpi.Comm, error) { return r.inter(half), nil }),
		makes("comm-merge", size, func() (*mpi.Comm, error) { return inter.Merge(rank%2 == 1) }),
	}
}

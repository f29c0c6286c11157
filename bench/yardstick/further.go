//go:build unix

package main

import (
	"encoding/binary"
	"io"
	"os"

	"github.com/parley-mpi/parley/mpi"
)

// The further cases: windows, nonblocking and uneven collectives, subarrays and files.

const (
	exposed = 2 << 20 / 8 // the elements of a window
	side    = 64          // of the cube whose faces are exchanged
	block   = 64          // the elements that lie together in the file
)

type further struct {
	previous, next int // in a ring
	win            *mpi.Win
	counts, starts [2][]int      // of sends and of receives
	face, ghost    [6]mpi.Layout // low and high, in each dimension
	settle         func(n int)   // if not nil, runs before and after the call that is verified
}

func (r *runner) put(n int) {
	must(mpi.Put(r.win, r.out[:n], r.next, 0))
	must(r.win.Flush(r.next))
}

func (r *runner) get(n int) {
	must(mpi.Get(r.win, r.in[:n], r.next, 0))
	must(r.win.Flush(r.next))
}

func (r *runner) accumulate(n int) {
	must(mpi.Accumulate(r.win, r.out[:n], r.next, 0, mpi.Sum))
	must(r.win.Flush(r.next))
}

func (r *runner) fence(n int) {
	must(mpi.Put(r.win, r.out[:n], r.next, 0))
	must(r.win.Fence(0))
}

func (r *runner) iallreduce(n int) {
	received(mpi.Iallreduce(r.world, r.out[:n], r.in[:n], mpi.Sum).Wait())
}

func (r *runner) uneven(int) {
	must(mpi.Alltoallv(r.world, r.out, r.counts[0], r.starts[0], r.in, r.counts[1], r.starts[1]))
}

// share returns how much one rank sends another: n, or two thirds or one third of it.
func share(n, from, to int) int { return n - n*((from+2*to)%3)/3 }

func (r *runner) faces(int) {
	peers := [2]int{r.previous, r.next}
	for i, ghost := range r.ghost {
		r.requests[i] = r.world.Irecv(mpi.View(r.in, ghost), peers[i%2], i^1)
	}
	for i, face := range r.face {
		r.requests[6+i] = r.world.Isend(mpi.View(r.out, face), peers[i%2], i)
	}
	must(mpi.Waitall(r.requests[:12]...))
}

// expectedFurther is expected for these cases, and for what any case leaves alone.
func (r *runner) expectedFurther(name string, n, i int) float64 {
	switch {
	case (name == "put" || name == "fence") && i < n:
		return r.value(r.previous, i)
	case (name == "get" || name == "write") && i < n:
		return r.value(r.next, i)
	case name == "accumulate" && i < n:
		return r.value(r.previous, i) - r.value(r.rank, i)
	case name == "uneven":
		return r.expectedUneven(n, i)
	case name == "faces" && i < side*side*side:
		return r.expectedFaces(i)
	}
	return -r.value(r.rank, i)
}

func (r *runner) expectedUneven(n, i int) float64 {
	for from := range r.size {
		if within := i - r.starts[1][from]; within < r.counts[1][from] {
			for to := range r.rank {
				within += share(n, from, to)
			}
			return r.value(from, within)
		}
	}
	return -r.value(r.rank, i)
}

func (r *runner) expectedFaces(i int) float64 {
	edges, ghostly := 0, 0.0
	for step := 1; step < side*side*side; step *= side {
		switch i / step % side {
		case 0:
			edges, ghostly = edges+1, r.value(r.previous, i+(side-2)*step)
		case side - 1:
			edges, ghostly = edges+1, r.value(r.next, i-(side-2)*step)
		}
	}
	if edges == 1 {
		return ghostly
	}
	return -r.value(r.rank, i)
}

// passiveCase has the memory of an allocated window stand in for one of the buffers.
func (r *runner) passiveCase(name string, op func(int), sizes []int, buffer *[]float64) {
	if !r.wanted(name) {
		return
	}
	memory, win, err := mpi.WinAllocate[float64](r.world, exposed)
	must(err)
	copy(memory, *buffer)
	out, in := r.out, r.in
	r.win, r.out, r.in = win, out[:exposed], in[:exposed]
	*buffer, r.settle = memory, func(int) {
		must(win.Sync())
		must(r.world.Barrier())
		must(win.Sync())
	}
	must(win.LockAll(0))
	r.sweep(name, op, sizes, 1)
	must(win.UnlockAll())
	r.out, r.in, r.settle = out, in, nil
	must(win.Free())
}

func (r *runner) fenceCase(sizes []int) {
	if !r.wanted("fence") {
		return
	}
	win, err := mpi.WinCreate(r.world, r.in[:exposed])
	must(err)
	must(win.Fence(0))
	r.win, r.settle = win, func(int) { must(win.Fence(0)) }
	r.sweep("fence", r.fence, sizes, 1)
	r.settle = nil
	must(win.Free())
}

func (r *runner) unevenCase(bytes int) {
	for way := range 2 {
		r.counts[way], r.starts[way] = make([]int, r.size), make([]int, r.size)
		for peer, at := 0, 0; peer < r.size; peer++ {
			count := [2]int{share(bytes/8, r.rank, peer), share(bytes/8, peer, r.rank)}[way]
			r.counts[way][peer], r.starts[way][peer], at = count, at, at+count
		}
	}
	r.measure("uneven", r.uneven, bytes, 1)
}

func plane(dimension, at int) mpi.Layout {
	part, corner := []int{side - 2, side - 2, side - 2}, []int{1, 1, 1}
	part[dimension], corner[dimension] = 1, at
	return mpi.Subarray([]int{side, side, side}, part, corner, mpi.RowMajor)
}

func (r *runner) facesCase() {
	for i := range 6 {
		r.face[i], r.ghost[i] = plane(i/2, [2]int{1, side - 2}[i%2]), plane(i/2, [2]int{0, side - 1}[i%2])
	}
	r.measure("faces", r.faces, 8*(side-2)*(side-2), 1)
}

func (r *runner) writeCase(path string) {
	const bytes = 256 << 10
	if !r.wanted("write") {
		return
	}
	file, err := r.world.OpenFile(path, mpi.ModeCreate|mpi.ModeReadWrite|mpi.ModeDeleteOnClose)
	must(err)
	double := mpi.TypeOf[float64]()
	must(file.SetView(8*block*r.rank, double, double.Vector(bytes/8/block, block, r.size*block), mpi.Native))
	r.settle = func(n int) {
		must(file.Sync())
		must(r.world.Barrier())
		r.readNext(path, n)
		must(r.world.Barrier())
	}
	r.measure("write", func(n int) { received(mpi.WriteAtAll(file, 0, r.out[:n])) }, bytes, 1)
	r.settle = nil
	must(file.Close())
}

// readNext reads the next rank's blocks into in, without the library.
func (r *runner) readNext(path string, n int) {
	file, err := os.Open(path)
	must(err)
	for i := 0; i < n; i += block {
		must(binary.Read(io.NewSectionReader(file, int64(8*(i*r.size+r.next*block)), 8*block), binary.NativeEndian, r.in[i:][:block]))
	}
	must(file.Close())
}

func (r *runner) furtherCases(path string) {
	sizes := []int{8, 4 << 10, 256 << 10}
	r.previous, r.next = (r.rank+r.size-1)%r.size, (r.rank+1)%r.size
	r.sweep("iallreduce", r.iallreduce, sizes, 1)
	for _, bytes := range []int{256, sizes[1], sizes[2]} {
		r.unevenCase(r.stretched(bytes))
	}
	r.facesCase()
	r.passiveCase("put", r.put, sizes, &r.in)
	r.passiveCase("get", r.get, sizes, &r.out)
	r.passiveCase("accumulate", r.accumulate, sizes, &r.in)
	r.fenceCase(sizes)
	r.writeCase(path)
}

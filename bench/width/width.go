//go:build unix

// Width is the Go twin of c/width.c: the same cases, arguments and output.
package main

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley-mpi/parley/bench/timing"
	"github.com/parley-mpi/parley/mpi"
)

const (
	long = 625000 // doubles in the longest buffer
	many = 3001   // requests
)

// A kind says which lengths a case is given, and what one call of it counts as.
type kind int

const (
	once kind = iota
	blocks
	roots
	requests
	spans
)

type test struct {
	name    string
	kind    kind
	op      func(n int)
	want    answer
	prepare func(n int) // may be nil
}

// A runner holds one rank's state, so that the ranks may be goroutines.
type runner struct {
	world                      *mpi.Comm
	rank, size, previous, next int
	out, in                    []float64
	counts, displs             []int
	runLengths, runStarts      []int
	selected                   int // by the runs
}

func check(err error) { timing.Check(err) }

func must[T any](result T, err error) T { return timing.Must(result, err) }

func expect(got, want int) {
	if got != want {
		panic(fmt.Sprintf("got %d, want %d", got, want))
	}
}

// divide sets the counts and the runs that go with a length.
func (r *runner) divide(t test, n int) {
	r.counts, r.displs, r.runLengths, r.runStarts, r.selected = nil, nil, r.runLengths[:0], r.runStarts[:0], 0
	for rank := range r.size {
		r.counts, r.displs = append(r.counts, share(n, rank)), append(r.displs, rank*n)
	}
	for i := 0; t.kind == spans && i < n; i++ {
		if !inIndexed(n, i) {
			continue
		}
		if i == 0 || !inIndexed(n, i-1) {
			r.runStarts, r.runLengths = append(r.runStarts, i), append(r.runLengths, 0)
		}
		r.runLengths[len(r.runLengths)-1]++
		r.selected++
	}
}

func (r *runner) verify(t test, n int) error {
	span := r.size*n + 8
	if t.kind == spans {
		span = n + 8
	}
	for i := range span {
		r.out[i], r.in[i] = value(r.rank, i), -value(r.rank, i)
	}
	t.op(n)
	for i := range span {
		want := -value(r.rank, i)
		if t.want.where != nil && t.want.where(n, i) {
			want = t.want.what(n, i)
		}
		if r.in[i] != want || r.out[i] != value(r.rank, i) {
			return fmt.Errorf("wrong data in %s of %d bytes, at element %d", t.name, 8*n, i)
		}
	}
	return nil
}

func run(world *mpi.Comm) error {
	timer, stretch := timing.New(world, flag.Arg(0)), must(strconv.ParseFloat(flag.Arg(1), 64))
	rank, size, longest := world.Rank(), world.Size(), int(long*stretch)
	r := &runner{
		world: world, rank: rank, size: size, previous: (rank + size - 1) % size, next: (rank + 1) % size,
		out: make([]float64, longest+size+8), in: make([]float64, longest+size+8),
	}
	block := []int{1, int(1251 * stretch), longest/size | 1}
	lengths := [][]int{once: {0}, blocks: block, roots: block, requests: {31, many}, spans: {83, 12501, longest}}
	for _, t := range slices.Concat(r.messages(), r.collectives(), r.layouts(), r.constructors()) {
		if !slices.ContainsFunc(strings.Split(flag.Arg(2), ","), func(p string) bool { return strings.HasPrefix(t.name, p) }) {
			continue
		}
		for _, n := range lengths[t.kind] {
			if r.divide(t, n); t.prepare != nil {
				t.prepare(n)
			}
			if err := r.verify(t, n); err != nil {
				return err
			}
			timer.Batches(t.name, t.op, n, max(map[kind]int{roots: size, requests: n}[t.kind], 1), 3, time.Millisecond)
		}
	}
	return nil
}

func main() {
	flag.Parse()
	mpi.Main(run)
}

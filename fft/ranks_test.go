package fft

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func transposed(x []complex128, cols int) (y []complex128) {
	for j := range cols {
		for i := j; i < len(x); i += cols {
			y = append(y, x[i])
		}
	}
	return y
}

// A problem is an array and its spectra, by Order.
type problem struct {
	rows, cols     int
	x              []complex128
	spectrum, half [2][]complex128 // of x, and of its real parts
	sequence       []complex128    // of x as one row
}

// newProblem solves a problem with a transform of rows.
func newProblem(rows, cols int, transformRows func(x []complex128, n int) []complex128) problem {
	spectra := func(x []complex128, width int) [2][]complex128 {
		y := transformRows(transposed(firstColumns(transformRows(x, cols), cols, width), width), rows)
		return [2][]complex128{Natural: transposed(y, rows), Transposed: y}
	}
	x := noise(rows * cols)
	return problem{rows, cols, x, spectra(x, cols), spectra(complexes(realParts(x)), cols/2+1), transformRows(x, len(x))}
}

// byPlan stands in for the definition where that is too slow.
func byPlan(x []complex128, n int) []complex128 {
	y := poison(len(x))
	newLocalRows(fastestSet(), n).get(forward).run(packed(y, n), packed(x, n), len(x)/n)
	return y
}

// ownRows returns a copy of the caller's block of x, which has so many rows.
func ownRows(c *mpi.Comm, x []complex128, rows int) []complex128 {
	start, end := Block(c, rows)
	return slices.Clone(x[start*len(x)/rows : end*len(x)/rows])
}

type complexPlan interface {
	Forward(dst, src []complex128) error
	Inverse(dst, src []complex128) error
	Free() error
}

// checkAndFree transforms there and back, out of place and then in place.
func checkAndFree(t testing.TB, p complexPlan, x, want []complex128, what string) {
	t.Helper()
	y, back := poison(len(want)), poison(len(x))
	must(t, p.Forward(y, x))
	must(t, p.Inverse(back, y))
	expectClose(t, y, want, "Forward", what)
	expectClose(t, back, x, "Inverse", what)

	both := slices.Concat(x, want)
	must(t, p.Forward(both[:len(want)], both[:len(x)]))
	expectClose(t, both[:len(want)], want, "Forward in place", what)
	must(t, p.Inverse(both[:len(x)], both[:len(want)]))
	expectClose(t, both[:len(x)], x, "Inverse in place", what)
	must(t, p.Free())
}

func (p problem) check(t testing.TB, set isa.Set, c *mpi.Comm) {
	t.Helper()
	line, err := newPlan1D(set, c, len(p.x))
	must(t, err)
	checkAndFree(t, line, ownRows(c, p.x, len(p.x)), ownRows(c, p.sequence, len(p.x)), fmt.Sprint(set, " ", len(p.x)))

	x := ownRows(c, p.x, p.rows)
	for _, order := range []Order{Natural, Transposed} {
		what := fmt.Sprintf("%s, %d×%d, order %d", set, p.rows, p.cols, order)
		plan, err := newPlan2D(set, c, p.rows, p.cols, order)
		must(t, err)
		checkAndFree(t, plan, x, ownRows(c, p.spectrum[order], []int{p.rows, p.cols}[order]), what)

		realPlan, err := newRealPlan2D(set, c, p.rows, p.cols, order)
		must(t, err)
		want := ownRows(c, p.half[order], []int{p.rows, p.cols/2 + 1}[order])
		y, back := poison(len(want)), realParts(poison(len(x)))
		must(t, realPlan.Forward(y, realParts(x)))
		must(t, realPlan.Inverse(back, y))
		expectClose(t, y, want, "real Forward", what)
		expectClose(t, complexes(back), complexes(realParts(x)), "real Inverse", what)
		must(t, realPlan.Free())
	}
}

// problems returns shapes with lengths of 1, primes and fewer rows than ranks, and some at random.
func problems(seed int) []problem {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	shapes := [][2]int{{1, 1}, {1, 17}, {23, 1}, {2, 36}, {2, 3}, {seed * 2, seed * 2}}
	for range 3 {
		shapes = append(shapes, [2]int{1 + random.IntN(40), 1 + random.IntN(40)})
	}
	var all []problem
	for _, s := range shapes {
		all = append(all, newProblem(s[0], s[1], definition))
	}
	return append(all, newProblem(1, 1031, byPlan))
}

func checkOnRanks(t *testing.T, config mpitest.Config, ranks int, sets []isa.Set, all []problem) {
	config.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
		for _, set := range sets {
			for _, p := range all {
				p.check(t, set, world)
			}
		}
	})
}

func TestRanks(t *testing.T) {
	for ranks := 1; ranks <= 9; ranks++ {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			checkOnRanks(t, mpitest.Config{Strict: true}, ranks, isa.Usable(), problems(ranks))
		})
	}
}

// These shapes take several strips, blocks and passes, and columns too long for a strip.
func TestLargeShapes(t *testing.T) {
	all := []problem{newProblem(288, 256, byPlan), newProblem(131, 75, byPlan), newProblem(1024, 6, byPlan), newProblem(9000, 2, byPlan), newProblem(40, 67, byPlan)}
	forEachSet(t, func(t *testing.T, set isa.Set) {
		all[0].check(t, set, nil)
		checkOnRanks(t, mpitest.Config{}, 2, []isa.Set{set}, all[1:])
	})
}

// At these sizes a rank takes its cache lines back before it stores its rows.
func TestRowsThatOthersHaveRead(t *testing.T) {
	all := []problem{newProblem(3, 200, byPlan), newProblem(130, 2048, byPlan)}
	checkOnRanks(t, mpitest.Config{}, 2, []isa.Set{fastestSet()}, all)
}

func TestProcesses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("ranks that are processes need Linux")
	}
	for _, perHost := range []int{1, 2, 5} {
		t.Run(fmt.Sprint(perHost, " a host"), func(t *testing.T) {
			t.Setenv("PARLEY_RANKS_PER_HOST", fmt.Sprint(perHost))
			t.Setenv("PARLEY_IFACE", "lo")
			all := append(problems(5), newProblem(256, 128, byPlan))
			mpitest.Config{Processes: true}.Run(t, 5, func(t testing.TB, world *mpi.Comm) {
				x, err := newExchange(teamOf(world), 1, 1)
				must(t, err)
				if shared := x.window != nil; shared != (perHost == 5) {
					t.Errorf("memory is shared: %v", shared)
				}
				must(t, x.free())
				for _, p := range all {
					p.check(t, fastestSet(), world)
				}
			})
		})
	}
}

func TestMessagesStayApart(t *testing.T) {
	p := newProblem(6, 7, definition)
	mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
		got := []int{0}
		pending := mpi.Irecv(world, got, mpi.AnySource, mpi.AnyTag)
		p.check(t, fastestSet(), world)
		must(t, mpi.Send(world, []int{42}, world.Rank(), 0))
		must(t, errorOf(pending.Wait()))
		if got[0] != 42 {
			t.Errorf("received %d", got[0])
		}
	})
}

func TestRanksAgreeOnErrors(t *testing.T) {
	mpitest.Config{Strict: true}.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
		odd := world.Rank() % 2
		expectError(t, errorOf(NewPlan1D(world, 8-8*odd)), mpi.ErrArg, "fft: NewPlan1D: rank 1: a length is 0")
		expectError(t, errorOf(NewPlan1D(world, 8+odd)), mpi.ErrMismatch, "disagree on the size")
		expectError(t, errorOf(NewPlan2D(world, 6, 2, Order(odd))), mpi.ErrMismatch, "the kind of the plan")
		expectError(t, errorOf(Scatter(world, nil, 2)), mpi.ErrArg, "rank 2: invalid argument: the root has nil")
		expectError(t, errorOf(Gather(world, poison(2+odd), 3, 2, 0)), mpi.ErrArg, "rank 1: the block has 3 elements: want 2")

		p, err := NewPlan2D(world, 6, 2, Natural)
		must(t, err)
		x := make([]complex128, 4)
		expectError(t, p.Forward(x[odd:], x), mpi.ErrArg, "fft: Forward: rank 1: dst has 3 elements: want 4")
		expectError(t, p.run(direction(odd), x, x), mpi.ErrMismatch, "disagree on the direction")
		must(t, p.Forward(x, x))
		must(t, p.Free())
		expectError(t, p.Forward(x, x), mpi.ErrArg, "has been freed")
		expectError(t, p.Free(), mpi.ErrArg, "has been freed")
	})
}

func TestScatterAndGather(t *testing.T) {
	x := noise(3 * 5)
	m, reals := mat.NewCDense(3, 5, x), mat.NewDense(3, 5, realParts(x))
	for _, ranks := range []int{1, 2, 7} {
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
			root := ranks - 1
			block, err := Scatter(world, m, root)
			must(t, err)
			expectClose(t, block, ownRows(world, x, 3))
			got, err := Gather(world, block, 3, 5, root)
			must(t, err)
			realBlock, err := ScatterReal(world, reals.T(), root)
			must(t, err)
			gotReals, err := GatherReal(world, realBlock, 5, 3, root)
			must(t, err)
			if world.Rank() == root && (!mat.CEqual(got, m) || !mat.Equal(gotReals, reals.T())) {
				t.Errorf("gathered %v and %v", got, gotReals)
			}
			if world.Rank() != root && (got != nil || gotReals != nil) {
				t.Error("got a matrix, but is not the root")
			}
		})
	}
}

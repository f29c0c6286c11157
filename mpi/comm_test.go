package mpi_test

import (
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("Communicators", communicators, 1, 5)
	conform("Subgroups", subgroups, 1, 6)
	conform("Idup", idups, 1, 7)
}

// gathered returns the value that each rank of c gives.
func gathered(c *mpi.Comm, mine int) []int {
	values := make([]int, c.Size())
	must(mpi.Allgather(c, []int{mine}, values))
	equal(values[c.Rank()], mine)
	return values
}

// failsOn checks that the rank at fault gets an error of this class, and that
// the others are told who it was.
func failsOn(atFault bool, err, class error, who string) {
	if atFault {
		fails(err, class)
	} else {
		fails(err, mpi.ErrArg, "failed on "+who)
	}
}

func communicators(r rank) {
	world, me := r.Comm, r.Rank()
	members := func(c *mpi.Comm) []int { return gathered(c, me) }
	everyone := members(world)

	key := func(rank int) int { return rank * 7 % 3 }
	shuffled := value(world.Split(0, key(me)))
	order := slices.SortedStableFunc(slices.Values(everyone), func(a, b int) int { return key(a) - key(b) })
	equalSlices(members(shuffled), order)

	half := value(shuffled.Split([]int{mpi.Undefined, 3}[(me+1)%2], -shuffled.Rank()))
	if equal(half == nil, me%2 == 1); half != nil {
		slices.Reverse(order)
		equalSlices(members(half), slices.DeleteFunc(order, func(rank int) bool { return rank%2 == 1 }))
	}
	fails(errorOf(world.Split(-me-1, 0)), mpi.ErrArg, "rank 0 gave color -1")

	// Messages keep to their communicator, and report ranks of it.
	comms := []*mpi.Comm{world, value(world.Dup()), shuffled, value(shuffled.Dup())}
	for i, c := range comms {
		must(mpi.Send(c, []int{i, c.Rank()}, (c.Rank()+1)%c.Size(), 0))
	}
	for i, c := range slices.Backward(comms) {
		got := make([]int, 2)
		request := mpi.Irecv(c, got, mpi.AnySource, mpi.AnyTag)
		source := value(request.Wait()).Source
		equalSlices(got, []int{i, source})
	}

	// Goroutines make and use communicators at the same time.
	var goroutines sync.WaitGroup
	for i, c := range comms {
		goroutines.Go(func() {
			for range 20 {
				d := value(c.Dup())
				equal(value(mpi.AllreduceValue(d, i, mpi.Sum)), i*d.Size())
				must(d.Free())
				fails(d.Barrier(), mpi.ErrComm, "freed")
			}
		})
	}
	goroutines.Wait()
}

func subgroups(r rank) {
	world, me, last := r.Comm, r.Rank(), r.Size()-1
	all := world.Group()
	class := value(all.RangeIncl(mpi.RankRange{First: last - (last-me)%2, Last: 0, Stride: -2}))
	tail := value(all.Excl(0))
	for _, create := range []func(mpi.Group) (*mpi.Comm, error){
		world.Create,
		func(g mpi.Group) (*mpi.Comm, error) { return world.CreateGroup(g, 3) },
	} {
		for _, g := range []mpi.Group{all, class, tail, {}} {
			if c := value(create(g)); g.Rank() == mpi.Undefined {
				equal(c, nil)
			} else {
				equalSlices(gathered(c, me), ranksIn(all, g))
			}
		}
	}

	// Tags keep apart calls that run at once, and do not meet messages.
	bystander := mpi.Irecv(world, make([]int, 1), mpi.AnySource, mpi.AnyTag)
	var goroutines sync.WaitGroup
	for tag := range 4 {
		goroutines.Go(func() {
			equal(value(mpi.AllreduceValue(value(world.CreateGroup(all, tag)), tag, mpi.Sum)), tag*r.Size())
		})
	}
	goroutines.Wait()
	must(mpi.Send(world, []int{0}, me, 9))
	equal(value(bystander.Wait()).Tag, 9)

	self := world.Self()
	equalSlices(gathered(self, me), []int{me})
	equal(value(self.Compare(value(world.Dup()).Self())), mpi.Ident)
	equal(value(self.Compare(value(world.Split(me, 0)))), mpi.Congruent)
	host := value(world.SplitType(mpi.CommTypeShared, 0))
	equal(value(world.Compare(host)), pick(r.way.spansHosts(r.Size()), mpi.Unequal, mpi.Congruent))
	equal(value(world.SplitType(mpi.Undefined, 0)), nil)
	fails(errorOf(world.CreateGroup(all, mpi.AnyTag)), mpi.ErrTag)
	if r.Size() == 1 {
		return
	}
	equal(value(host.Compare(value(world.SplitType(mpi.CommTypeShared, -me)))), pick(host.Size() > 1, mpi.Similar, mpi.Congruent))
	equal(value(world.Compare(self)), mpi.Unequal)
	failsOn(me == 1, errorOf(world.SplitType(map[bool]int{true: 99, false: mpi.CommTypeShared}[me == 1], 0)), mpi.ErrArg, "rank 1")
	fails(errorOf(self.Create(all)), mpi.ErrGroup, "not in the communicator")
	fails(errorOf(self.CreateGroup(all, 0)), mpi.ErrGroup)
	if err := errorOf(world.Create(map[bool]mpi.Group{true: all}[me < last])); me < last {
		fails(err, mpi.ErrMismatch)
	}
	if me < 3 {
		if err := errorOf(world.CreateGroup(value(all.Incl(map[bool][]int{true: {0, 1}, false: {0, 1, 2}}[me == 1]...)), 0)); me == 1 {
			fails(err, mpi.ErrMismatch)
		}
	}
}

func idups(r rank) {
	world, me := r.Comm, r.Rank()
	key := &mpi.CommKey[int]{OnCopy: func(_ *mpi.Comm, n int) (int, bool, error) { return n, true, nil }}
	var comms []*mpi.Comm
	var requests []mpi.Request
	// Rank 0 starts only when all the others have, so their Idups cannot block.
	if me == 0 {
		for range r.Size() - 1 {
			value(mpi.Recv(world, []int{}, mpi.AnySource, 0))
		}
	}
	for i := range 5 {
		must(key.Set(world, i))
		c, request := world.Idup()
		comms, requests = append(comms, c), append(requests, request)
	}
	if me > 0 {
		fails(comms[0].Barrier(), mpi.ErrComm, "Idup")
		must(mpi.Send(world, []int{}, 0, 0))
	}
	must(world.Barrier())
	must(mpi.Waitall(requests...))
	for i, c := range comms {
		must(mpi.Send(c, []int{i}, (me+1)%r.Size(), 0))
	}
	for i, c := range slices.Backward(comms) {
		got := []int{-1}
		value(mpi.Recv(c, got, mpi.AnySource, mpi.AnyTag))
		equal(got[0], i)
		equal(attribute(key, c), i)
		must(c.Free())
	}
}

func TestNames(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		equal(world.Name(), "MPI_COMM_WORLD")
		equal(world.Self().Name(), "MPI_COMM_SELF")
		must(world.SetName(" the world  "))
		equal(world.Name(), " the world")
		equal(value(world.Dup()).Name(), "")
		return nil
	})
}

func TestNilAndFreedCommunicatorsGiveErrors(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		fails(world.Self().Free(), mpi.ErrComm, "Self cannot be freed")
		freed := value(world.CartCreate([]int{1}, nil, false))
		must(freed.Free())
		for _, c := range []*mpi.Comm{nil, freed} {
			_, request := c.Idup()
			_, _, shiftErr := c.CartShift(0, 1)
			for _, err := range []error{
				errorOf(request.Wait()), errorOf(c.Dup()), errorOf(c.Split(0, 0)), errorOf(c.SplitType(mpi.CommTypeShared, 0)),
				errorOf(c.Create(c.Group())), errorOf(c.CreateGroup(c.Group(), 0)), errorOf(c.Compare(world)), errorOf(world.Compare(c)),
				errorOf(c.IntercommCreate(0, world, 0, 0)), errorOf(c.Merge(true)), c.SetName(c.Name()), c.Free(),
				new(mpi.CommKey[int]).Set(c, 1), errorOf(c.CartCreate(nil, nil, false)), errorOf(c.CartMap(nil, nil)),
				errorOf(c.CartSub(true)), shiftErr, errorOf(c.GraphCreate(nil, nil, false)), errorOf(c.GraphMap(nil, nil)),
				errorOf(c.DistGraphCreate(nil, nil, nil, nil, false)), errorOf(c.DistGraphCreateAdjacent(nil, nil, nil, nil, false)),
			} {
				fails(err, mpi.ErrComm)
			}
		}
		return nil
	})
}

func TestAnInterceptorSeesEachConstructorOnce(t *testing.T) {
	run(2, func(world *mpi.Comm) error {
		var seen []string
		world.Intercept(func(call mpi.Call) func(error) {
			seen = append(seen, call.Name)
			return nil
		})
		me, other := []int{world.Rank()}, []int{1 - world.Rank()}
		inter := value(world.Self().IntercommCreate(0, world, other[0], 0))
		value(value(inter.Dup()).Merge(true))
		value(value(inter.Split(0, 0)).Create(inter.Group()))
		value(value(world.SplitType(mpi.CommTypeShared, 0)).CreateGroup(world.Group(), 0))
		value(value(world.CartCreate([]int{2}, nil, false)).CartSub(true))
		value(world.GraphCreate([]int{0}, nil, false))
		value(world.DistGraphCreate(me, []int{1}, other, nil, false))
		value(world.DistGraphCreateAdjacent(other, nil, other, nil, false))
		_, request := world.Idup()
		world.Intercept(nil)
		equalSlices(seen, []string{
			"IntercommCreate", "Dup", "Merge", "Split", "Create", "SplitType", "CreateGroup", "CartCreate", "CartSub",
			"GraphCreate", "DistGraphCreate", "DistGraphCreateAdjacent", "Idup",
		})
		return errorOf(request.Wait())
	})
}

func TestClockAndHost(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		outer, start := time.Now(), world.Wtime()
		time.Sleep(time.Millisecond)
		if took := world.Wtime() - start; took < 0.001 || took > time.Since(outer).Seconds()+world.Wtick() {
			t.Errorf("a sleep of 1 ms took %v s", took)
		}
		equal(value(world.ProcessorName()), value(os.Hostname()))
		return nil
	})
}

func BenchmarkSplit(b *testing.B) {
	benchmark(b, 2, func(c *mpi.Comm) func(int) error {
		return func(int) error {
			d := value(c.Split(0, -c.Rank()))
			must(d.Barrier())
			return expect(d.Rank(), 1-c.Rank(), d.Free())
		}
	})
}

package mpi_test

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/mpi"
)

func ExampleGroup() {
	run(6, func(world *mpi.Comm) error {
		evens, err := world.Group().RangeIncl(mpi.RankRange{First: 4, Last: 0, Stride: -2})
		if err != nil {
			return err
		}
		c, err := world.Create(evens)
		if c == nil { // an odd rank, or an error
			return err
		}
		members := make([]int, c.Size())
		if err = mpi.Gather(c, []int{world.Rank()}, members, 0); c.Rank() == 0 {
			fmt.Println(members, evens.Compare(c.Group()))
		}
		return errors.Join(err, c.Free())
	})
	// Output: [4 2 0] Ident
}

// Two models of a coupled simulation each number their own ranks from 0, and
// talk to each other by those numbers.
func ExampleComm_IntercommCreate() {
	const oceanRanks = 3
	run(5, func(world *mpi.Comm) error {
		ocean, color, otherLeader := world.Rank() < oceanRanks, 0, 0
		if ocean {
			color, otherLeader = 1, oceanRanks
		}
		model, err := world.Split(color, 0)
		if err != nil {
			return err
		}
		coupler, err := model.IntercommCreate(0, world, otherLeader, 0)
		if err != nil {
			return err
		}

		temperature := []float64{18.5}
		switch {
		case ocean && coupler.Rank() == 2:
			err = mpi.Send(coupler, temperature, 1, 0)
		case !ocean && coupler.Rank() == 1:
			var status mpi.Status
			status, err = mpi.Recv(coupler, temperature, mpi.AnySource, 0)
			fmt.Println(temperature, "from ocean rank", status.Source, "of", coupler.RemoteSize())
		}
		return errors.Join(err, coupler.Free(), model.Free())
	})
	// Output: [18.5] from ocean rank 2 of 3
}

func ExampleComm_Idup() {
	run(3, func(world *mpi.Comm) error {
		c, request := world.Idup()
		// Other work can go here.
		if _, err := request.Wait(); err != nil {
			return err
		}
		likeness, err := c.Compare(world)
		if c.Rank() == 0 {
			fmt.Println(likeness)
		}
		return errors.Join(err, c.Free())
	})
	// Output: Congruent
}

// A library needs a communicator of its own, or its messages could be taken for
// its caller's. It makes one on its first call, and caches it on the caller's,
// with which it is then freed. This is the library of Dongarra, Otto, Snir and
// Walker's "An Introduction to the MPI Standard".
func ExampleKey() {
	key := mpi.CommKey[*mpi.Comm]{OnDelete: func(_, private *mpi.Comm) error {
		if private.Rank() == 0 {
			fmt.Println("freed")
		}
		return private.Free()
	}}
	privateFor := func(c *mpi.Comm) (*mpi.Comm, error) {
		private, found, err := key.Get(c)
		if found || err != nil {
			return private, err
		}
		if private, err = c.Dup(); err != nil {
			return nil, err
		}
		if c.Rank() == 0 {
			fmt.Println("made")
		}
		return private, key.Set(c, private)
	}
	// rotate is the library's routine: it passes x to the next rank.
	rotate := func(c *mpi.Comm, x []int) error {
		private, err := privateFor(c)
		if err != nil {
			return err
		}
		n := private.Size()
		_, err = mpi.Sendrecv(private, x, (private.Rank()+1)%n, 0, x, (private.Rank()+n-1)%n, 0)
		return err
	}

	run(4, func(world *mpi.Comm) error {
		x := []int{world.Rank()}
		for range 2 {
			if err := rotate(world, x); err != nil {
				return err
			}
			if world.Rank() == 0 {
				fmt.Println(x)
			}
		}
		return nil
	})
	// Output:
	// made
	// [3]
	// [2]
	// freed
}

func ExampleDimsCreate() {
	fmt.Println(mpi.DimsCreate(72, 2))
	dims := []int{0, 2, 0}
	err := mpi.DimsFill(72, dims)
	fmt.Println(dims, err)
	// Output:
	// [9 8] <nil>
	// [6 2 6] <nil>
}

func ExampleComm_CartCreate() {
	run(6, func(world *mpi.Comm) error {
		// 0 1 2
		// 3 4 5, where each row is a ring
		grid, err := world.CartCreate([]int{2, 3}, []bool{false, true}, false)
		if err != nil {
			return err
		}
		left, right, err := grid.CartShift(1, 1)
		if err != nil {
			return err
		}
		row, err := grid.CartSub(false, true)
		if err != nil {
			return err
		}
		sum, err := mpi.AllreduceValue(row, grid.Rank(), mpi.Sum)
		if grid.Rank() == 3 {
			fmt.Println("between", left, "and", right, "in a row that sums to", sum)
		}
		return errors.Join(err, row.Free(), grid.Free())
	})
	// Output: between 5 and 4 in a row that sums to 12
}

func ExampleComm_GraphCreate() {
	run(4, func(world *mpi.Comm) error {
		star, err := world.GraphCreate([]int{3, 4, 5, 6}, []int{1, 2, 3, 0, 0, 0}, false)
		if err != nil {
			return err
		}
		if star.Rank() == 0 {
			fmt.Println(star.GraphNeighbors(0))
		}
		return star.Free()
	})
	// Output: [1 2 3] <nil>
}

// Each rank knows whom it sends to, and learns whom it receives from.
func ExampleComm_DistGraphCreate() {
	run(5, func(world *mpi.Comm) error {
		me := world.Rank()
		c, err := world.DistGraphCreate([]int{me}, []int{1}, []int{me / 2}, nil, false)
		if err != nil {
			return err
		}
		sources, _, destinations, _, err := c.DistGraphNeighbors()
		if me == 1 {
			fmt.Println("from", sources, "to", destinations)
		}
		return errors.Join(err, c.Free())
	})
	// Output: from [2 3] to [0]
}

// Under parley run -H, this prints a line such as "shared memory and TCP on eth0, encrypted: true".
func ExampleComm_Network() {
	run(2, func(world *mpi.Comm) error {
		switch n := world.Network(); {
		case world.Rank() != 0:
		case n.Protocol == "":
			fmt.Println(world.Transport(), "on one host")
		default:
			fmt.Printf("%s on %s, encrypted: %v\n", world.Transport(), n.Interface, n.Encrypted)
		}
		return nil
	})
	// Output: goroutines on one host
}

func ExampleComm_Wtime() {
	run(1, func(world *mpi.Comm) error {
		start := world.Wtime()
		err := world.Barrier()
		fmt.Println(world.Wtime()-start >= 0)
		return err
	})
	// Output: true
}

// The ranks of each host get a communicator of their own. Goroutines are all on one.
func ExampleComm_SplitType() {
	show(3, func(world *mpi.Comm) (any, error) {
		host, err := world.SplitType(mpi.CommTypeShared, world.Rank())
		if err != nil {
			return nil, err
		}
		return host.Size(), host.Free()
	})
	// Output: 3
}

// Each row of a grid of 2 x 3 ranks adds up its own values.
func ExampleComm_CartSub() {
	show(6, func(world *mpi.Comm) (any, error) {
		grid, err := world.CartCreate([]int{2, 3}, []bool{false, false}, false)
		if err != nil {
			return nil, err
		}
		defer grid.Free()
		row, err := grid.CartSub(false, true)
		if err != nil {
			return nil, err
		}
		defer row.Free()
		return mpi.AllreduceValue(row, world.Rank(), mpi.Sum)
	})
	// Output: 12
}

package mpi_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/parley-mpi/parley/mpi"
)

// run is mpi.Run for examples.
func run(ranks int, f func(world *mpi.Comm) error) {
	if err := mpi.Run(ranks, f); err != nil {
		log.Fatal(err)
	}
}

// Without a launcher this is a job of one rank. Under "parley run -n 4" it
// prints 10.
func ExampleMain() {
	mpi.Main(func(world *mpi.Comm) error {
		sum, err := mpi.AllreduceValue(world, world.Rank()+1, mpi.Sum)
		if world.Rank() == 0 {
			fmt.Println(sum)
		}
		return err
	})
	// Output: 1
}

func ExampleRun() {
	err := mpi.Run(4, func(world *mpi.Comm) error {
		if world.Rank() == 2 {
			return errors.New("out of ideas")
		}
		return world.Barrier() // fails, and does not hang
	})
	fmt.Println(err)
	// Output: rank 2: out of ideas
}

func ExampleInit() {
	world, err := mpi.Init()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("rank", world.Rank(), "of", world.Size())
	if err := mpi.Finalize(world); err != nil {
		log.Fatal(err)
	}
	// Output: rank 0 of 1
}

func ExampleSend() {
	type particle struct {
		X, Y   float64
		Charge int8
	}
	run(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return mpi.Send(world, []particle{{1, 2, -1}}, 1, 7)
		}
		buf := make([]particle, 10)
		status, err := mpi.Recv(world, buf, mpi.AnySource, mpi.AnyTag)
		fmt.Printf("%+v: %v\n", status, buf[:status.Count])
		return err
	})
	// Output: {Source:0 Tag:7 Count:1}: [{1 2 -1}]
}

func ExampleProbe() {
	run(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return mpi.Send(world, []rune("any length"), 1, 0)
		}
		status, err := mpi.Probe[rune](world, 0, 0)
		if err != nil {
			return err
		}
		text := make([]rune, status.Count)
		_, err = mpi.Recv(world, text, 0, 0)
		fmt.Println(string(text))
		return err
	})
	// Output: any length
}

func ExampleWaitall() {
	run(3, func(world *mpi.Comm) error {
		left, right := (world.Rank()+2)%3, (world.Rank()+1)%3
		mine, neighbours := []int{10 * world.Rank()}, make([]int, 2)
		err := mpi.Waitall(
			mpi.Irecv(world, neighbours[:1], left, 0), mpi.Isend(world, mine, right, 0),
			mpi.Irecv(world, neighbours[1:], right, 1), mpi.Isend(world, mine, left, 1))
		if world.Rank() == 0 {
			fmt.Println(neighbours)
		}
		return err
	})
	// Output: [20 10]
}

func ExampleVector() {
	run(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			matrix := []int{
				1, 2, 3,
				4, 5, 6,
			}
			return world.Send(mpi.View(matrix[1:], mpi.Vector(2, 1, 3)), 1, 0)
		}
		column := make([]int, 2)
		_, err := mpi.Recv(world, column, 0, 0)
		fmt.Println(column)
		return err
	})
	// Output: [2 5]
}

func ExampleScatter() {
	run(3, func(world *mpi.Comm) error {
		var all []int
		if world.Rank() == 0 {
			all = []int{1, 2, 3, 4, 5, 6}
		}
		mine := make([]int, 2)
		if err := mpi.Scatter(world, all, mine, 0); err != nil {
			return err
		}
		err := mpi.Gather(world, []int{mine[0] * mine[1]}, all, 0)
		if world.Rank() == 0 {
			fmt.Println(all[:3])
		}
		return err
	})
	// Output: [2 12 30]
}

func ExampleAlltoall() {
	run(2, func(world *mpi.Comm) error {
		row := []byte([]string{"ab", "cd"}[world.Rank()])
		err := mpi.Alltoall(world, row, row)
		if world.Rank() == 1 {
			fmt.Println(string(row))
		}
		return err
	})
	// Output: bd
}

func ExampleComm_Split() {
	run(6, func(world *mpi.Comm) error {
		parity, err := world.Split(world.Rank()%2, 0)
		if err != nil {
			return err
		}
		members := make([]int, parity.Size())
		err = mpi.Allgather(parity, []int{world.Rank()}, members)
		if world.Rank() == 1 {
			fmt.Println(members)
		}
		return errors.Join(err, parity.Free())
	})
	// Output: [1 3 5]
}

func ExampleMake() {
	run(2, func(world *mpi.Comm) error {
		gradient := mpi.Make[float32](world, 1<<20)
		gradient[42] = 1.5
		err := mpi.Allreduce(world, gradient, gradient, mpi.Sum)
		if world.Rank() == 0 {
			fmt.Println(gradient[42])
		}
		return errors.Join(err, mpi.Free(world, gradient))
	})
	// Output: 3
}

func ExampleError() {
	run(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return mpi.Send(world, make([]float64, 5), 1, 9)
		}
		_, err := mpi.Recv(world, make([]float64, 3), 0, 9)
		fmt.Println(errors.Is(err, mpi.ErrTruncate))
		fmt.Println(err)
		return nil
	})
	// Output:
	// true
	// mpi: Recv on rank 1 (peer 0, tag 9): receive buffer too short: it holds 3 float64, but the message has 5 float64
}

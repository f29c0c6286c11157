// Debuggee is the program that the tests run under Delve.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

var greeting = "unset"

func main() { mpi.Main(work) }

func work(world *mpi.Comm) error {
	fmt.Println("pid", os.Getpid())
	if os.Args[1] == "call" && world.Rank() == 1 {
		return listen(world)
	} else if os.Args[1] == "call" {
		return call(world)
	}
	if err := world.Barrier(); err != nil {
		return err
	}
	if os.Args[1] == "fail" && world.Rank() == 0 {
		return errors.New("out of cheese")
	}
	if os.Args[1] != "sum" {
		_, err := mpi.Recv(world, []byte{0}, mpi.AnySource, 0)
		return err
	}
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	return add(world, len(input)+100*world.Rank())
}

func add(world *mpi.Comm, share int) error {
	sum, err := mpi.AllreduceValue(world, share, mpi.Sum)
	fmt.Println(greeting, "rank", world.Rank(), "has sum", sum)
	return err
}

// call makes the job's first connection once rank 1 has been stopped.
func call(world *mpi.Comm) error {
	time.Sleep(time.Second)
	return mpi.Send(world, []byte{0}, 1, 0)
}

func listen(world *mpi.Comm) error {
	_, err := mpi.Recv(world, []byte{0}, 0, 0)
	fmt.Println("heard")
	return err
}

package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func ExampleComm_Bsend() {
	run(2, func(world *mpi.Comm) error {
		// With Send, two long messages that cross would deadlock.
		peer, long := 1-world.Rank(), make([]byte, 1<<20)
		if err := world.Bsend(mpi.Slice(long), peer, 0); err != nil {
			return err
		}
		status, err := mpi.Recv(world, long, peer, 0)
		if world.Rank() == 0 {
			fmt.Println(status.Count)
		}
		return err
	})
	// Output: 1048576
}

func ExamplePersistent() {
	run(2, func(world *mpi.Comm) error {
		step, prepare := []int{0}, world.SendInit
		if world.Rank() == 1 {
			prepare = world.RecvInit
		}
		transfer, err := prepare(mpi.Slice(step), 1-world.Rank(), 0)
		for i := 1; i <= 3 && err == nil; i++ {
			step[0] = i * i
			if err = transfer.Start(); err == nil {
				_, err = transfer.Wait()
			}
		}
		if world.Rank() == 1 {
			fmt.Println(step)
		}
		return err
	})
	// Output: [9]
}

func ExampleRecvSlice() {
	run(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return mpi.Send(world, []int{2, 3, 5, 7}, 1, 0)
		}
		primes, _, err := mpi.RecvSlice[int](world, 0, 0)
		fmt.Println(primes)
		return err
	})
	// Output: [2 3 5 7]
}

func ExampleComm_Mprobe() {
	run(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return mpi.Send(world, []byte("mine alone"), 1, 0)
		}
		message, err := world.Mprobe(mpi.AnySource, mpi.AnyTag)
		if err != nil {
			return err
		}
		text := make([]byte, message.Count)
		_, err = message.Recv(mpi.Slice(text))
		fmt.Println(string(text))
		return err
	})
	// Output: mine alone
}

func ExampleRequest_Done() {
	run(1, func(world *mpi.Comm) error {
		request := mpi.Irecv(world, []int{0}, mpi.AnySource, 0)
		select {
		case <-request.Done():
		case <-time.After(time.Millisecond):
			request.Cancel()
		}
		_, err := request.Wait()
		fmt.Println(errors.Is(err, mpi.ErrCancelled))
		return nil
	})
	// Output: true
}

func ExampleComm_WithContext() {
	run(1, func(world *mpi.Comm) error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		defer cancel()
		_, err := mpi.Recv(world.WithContext(ctx), []int{0}, 0, 7)
		fmt.Println(err)
		return nil
	})
	// Output: mpi: Recv on rank 0 (peer 0, tag 7): context deadline exceeded
}

func ExampleHandle() {
	const square, answer = 1, 2
	run(2, func(world *mpi.Comm) error {
		if world.Rank() == 1 {
			// The handler goes on serving after this function has returned.
			_, err := mpi.Handle(world, square, func(x []int, from mpi.Status) error {
				return mpi.Send(world, []int{x[0] * x[0]}, from.Source, answer)
			})
			return err
		}
		x := []int{12}
		_, err := mpi.Sendrecv(world, x, 1, square, x, 1, answer)
		fmt.Println(x)
		return err
	})
	// Output: [144]
}

func ExampleComm_Intercept() {
	run(1, func(world *mpi.Comm) error {
		world.Intercept(func(call mpi.Call) func(error) {
			fmt.Println(call.Name, call.Bytes)
			return nil
		})
		defer func() { world.Intercept(nil) }()
		x := make([]float64, 4)
		return mpi.Waitall(mpi.Isend(world, x[:2], 0, 0), mpi.Irecv(world, x[2:], 0, 0))
	})
	// Output:
	// Isend 16
	// Irecv 16
	// Waitall 0
}

func ExampleOptions() {
	// This program works only because short messages are buffered.
	err := mpi.Options{Strict: true}.Run(2, func(world *mpi.Comm) error {
		x, peer := []int{0}, 1-world.Rank()
		if err := mpi.Send(world, x, peer, 0); err != nil {
			return err
		}
		_, err := mpi.Recv(world, x, peer, 0)
		return err
	})
	fmt.Println(errors.Is(err, mpi.ErrDeadlock))
	// Output: true
}

// A message that does not fit the limit is refused, where the default would let it take memory.
func ExampleComm_BufferAttach() {
	run(1, func(world *mpi.Comm) error {
		if err := world.BufferAttach(1000 + mpi.BsendOverhead); err != nil {
			return err
		}
		fmt.Println(errors.Is(world.Bsend(mpi.Slice(make([]byte, 1<<20)), 0, 0), mpi.ErrBuffer))
		limit, err := world.BufferDetach()
		fmt.Println(limit - mpi.BsendOverhead)
		return err
	})
	// Output:
	// true
	// 1000
}

// Each rank passes a value to its right, round a ring.
func ExampleSendrecv() {
	show(4, func(world *mpi.Comm) (any, error) {
		rank, size := world.Rank(), world.Size()
		token := []int{10 * rank}
		_, err := mpi.Sendrecv(world, token, (rank+1)%size, 0, token, (rank+size-1)%size, 0)
		return token, err
	})
	// Output: [20]
}

func ExampleSendValue() {
	show(2, func(world *mpi.Comm) (any, error) {
		if world.Rank() == 0 {
			return nil, mpi.SendValue(world, map[string]int{"steps": 100}, 1, 0)
		}
		settings, _, err := mpi.RecvValue[map[string]int](world, 0, 0)
		return settings, err
	})
	// Output: map[steps:100]
}

// A synchronous send is not done until its message is received, however short it is.
func ExampleComm_Issend() {
	run(1, func(world *mpi.Comm) error {
		send := world.Issend(mpi.Slice([]int{7}), 0, 0)
		_, done, _ := send.Test()
		fmt.Println(done)
		return mpi.Waitall(send, mpi.Irecv(world, []int{0}, 0, 0))
	})
	// Output: false
}

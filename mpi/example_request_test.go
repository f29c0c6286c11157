package mpi_test

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/mpi"
)

func ExampleComm_CollectiveInit() {
	run(3, func(world *mpi.Comm) error {
		own, sum := []int{0}, []int{0}
		total, err := world.CollectiveInit(func(c *mpi.Comm) mpi.Request { return mpi.Iallreduce(c, own, sum, mpi.Sum) })
		for own[0] = 1; own[0] <= 2 && err == nil; own[0]++ {
			if err = total.Start(); err == nil {
				_, err = total.Wait()
			}
			if world.Rank() == 0 {
				fmt.Println(sum[0])
			}
		}
		return err
	})
	// Output:
	// 3
	// 6
}

func ExampleComm_Grequest() {
	run(1, func(world *mpi.Comm) error {
		work, complete := world.Grequest()
		go complete(42, nil)
		status, err := work.Wait()
		fmt.Println(status.Count)
		return err
	})
	// Output: 42
}

func ExampleComm_Isendrecv() {
	run(2, func(world *mpi.Comm) error {
		x, peer := []int{world.Rank()}, 1-world.Rank()
		_, err := world.Isendrecv(mpi.Slice(x), peer, 0, mpi.Slice(x), peer, 0).Wait()
		if world.Rank() == 0 {
			fmt.Println(x)
		}
		return err
	})
	// Output: [1]
}

func ExampleComplete() {
	run(1, func(world *mpi.Comm) error {
		requests := []mpi.Request{mpi.Irecv(world, make([]int, 9), 0, mpi.AnyTag), mpi.Isend(world, []int{1, 2}, 0, 7)}
		outcomes, _, err := mpi.Complete(mpi.All, true, nil, requests)
		fmt.Println(outcomes[0].Tag, outcomes[0].Count)
		return err
	})
	// Output: 7 2
}

func ExampleOpView() {
	// Of every other byte, keep the later operand's unless it is a space.
	letters := mpi.TypeOf[byte]().Resized(0, 2)
	overlay := mpi.OpView(letters, func(in, inout []byte, origin, count int) {
		for i := origin; i < origin+2*count; i += 2 {
			if inout[i] == ' ' {
				inout[i] = in[i]
			}
		}
	}, false)
	below, above := []byte("a.b.c."), []byte("X- -Z-")
	err := mpi.ReduceLocal(mpi.ViewN(below, 3, letters), mpi.ViewN(above, 3, letters), overlay)
	fmt.Println(string(above), err)
	// Output: X-b-Z- <nil>
}

func ExampleOp_InForeground() {
	err := mpi.Run(3, func(world *mpi.Comm) error {
		calls := 0 // which needs no lock, since only this goroutine waits
		add := mpi.OpFunc(func(a, b int) int { calls++; return a + b }, true).InForeground()
		sum := []int{world.Rank()}
		_, err := world.Iallreduce(mpi.InPlace, mpi.Slice(sum), add).Wait()
		if world.Rank() == 0 {
			fmt.Println(sum[0])
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// 3
	// <nil>
}

func ExampleCache() {
	type matrix struct{ mpi.Cache }
	var (
		m    matrix
		norm mpi.Key[*matrix, float64]
	)
	if err := norm.Set(&m, 2.5); err == nil {
		fmt.Println(norm.Get(&m))
	}
	// Output: 2.5 true <nil>
}

// After Peek, the request still has its outcome to give.
func ExampleRequest_Peek() {
	run(1, func(world *mpi.Comm) error {
		receive := mpi.Irecv(world, make([]int, 5), 0, 0)
		if err := mpi.Send(world, []int{1, 2, 3}, 0, 0); err != nil {
			return err
		}
		<-receive.Done()
		peeked, done, _ := receive.Peek()
		waited, err := receive.Wait()
		fmt.Println(done, peeked.Count, waited.Count)
		return err
	})
	// Output: true 3 3
}

func ExampleRequest_Cancel() {
	run(1, func(world *mpi.Comm) error {
		receive := mpi.Irecv(world, []int{0}, mpi.AnySource, mpi.AnyTag)
		receive.Cancel()
		_, err := receive.Wait()
		fmt.Println(errors.Is(err, mpi.ErrCancelled))
		return nil
	})
	// Output: true
}

// Rank 2 handles the others' results in the order of their arrival.
func ExampleWaitany() {
	show(3, func(world *mpi.Comm) (any, error) {
		if world.Rank() < 2 {
			return nil, mpi.Send(world, []int{10 + world.Rank()}, 2, 0)
		}
		results, sum := make([]int, 2), 0
		requests := []mpi.Request{mpi.Irecv(world, results[:1], 0, 0), mpi.Irecv(world, results[1:], 1, 0)}
		for {
			i, _, err := mpi.Waitany(requests...)
			if i < 0 || err != nil {
				return sum, err
			}
			sum += results[i]
		}
	})
	// Output: 21
}

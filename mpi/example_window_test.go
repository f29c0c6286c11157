package mpi_test

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/mpi"
)

// Each rank writes into its right neighbour's slice.
func ExampleWin_Fence() {
	run(3, func(world *mpi.Comm) error {
		cells := []int{-1, world.Rank()}
		win, err := mpi.WinCreate(world, cells)
		if err != nil {
			return err
		}
		right := (world.Rank() + 1) % world.Size()
		err = cmp.Or(win.Fence(0), mpi.Put(win, cells[1:], right, 0), win.Fence(0))
		if world.Rank() == 0 {
			fmt.Println(cells)
		}
		return cmp.Or(err, win.Free())
	})
	// Output: [2 0]
}

// The ranks take tasks from a counter that rank 0 holds, and need not attend to.
func ExampleFetchAndOp() {
	run(4, func(world *mpi.Comm) error {
		_, win, err := mpi.WinAllocate[int](world, 1)
		if err = cmp.Or(err, win.LockAll(0)); err != nil {
			return err
		}
		sum := 0
		for {
			task, err := mpi.FetchAndOp(win, 1, 0, 0, mpi.Sum)
			if err != nil {
				return err
			} else if task > 100 {
				break
			}
			sum += task
		}
		if sum, err = mpi.AllreduceValue(world, sum, mpi.Sum); world.Rank() == 0 {
			fmt.Println(sum)
		}
		return cmp.Or(err, win.UnlockAll(), win.Free())
	})
	// Output: 5050
}

// Rank 1 adds to a column of rank 0's matrix. Only those two synchronize.
func ExampleWin_Post() {
	run(2, func(world *mpi.Comm) error {
		matrix := []int{1, 2, 3, 4, 5, 6}
		win, err := mpi.WinCreate(world, matrix)
		if err != nil {
			return err
		}
		partner, err := world.Group().Incl(1 - world.Rank())
		if world.Rank() == 0 {
			err = cmp.Or(err, win.Post(partner, 0), win.Wait())
			fmt.Println(matrix)
		} else {
			values, column := mpi.Slice([]int{10, 20}), mpi.Vector(2, 1, 3)
			err = cmp.Or(err, win.Start(partner, 0), win.Accumulate(values, 0, 1, 1, column, mpi.Sum), win.Complete())
		}
		return cmp.Or(err, win.Free())
	})
	// Output: [1 12 3 4 25 6]
}

func ExampleSharedQuery() {
	run(3, func(world *mpi.Comm) error {
		mine, win, err := mpi.WinAllocateShared[int](world, 2)
		if err != nil {
			return err
		}
		mine[0], mine[1] = world.Rank(), -world.Rank()
		first, err := mpi.SharedQuery[int](win, 0)
		if err = cmp.Or(err, win.Fence(0)); world.Rank() == 1 {
			fmt.Println(first[:cap(first)])
		}
		return cmp.Or(err, win.Free())
	})
	// Output: [0 0 1 -1 2 -2]
}

func ExampleWin_Attach() {
	run(2, func(world *mpi.Comm) error {
		win, err := world.WinCreateDynamic()
		address := []int{0}
		if err == nil && world.Rank() == 0 {
			address[0], err = win.Attach(mpi.Slice([]float64{2.5, 7}))
		}
		if err = cmp.Or(err, mpi.Bcast(world, address, 0)); world.Rank() == 1 {
			second := []float64{0}
			err = cmp.Or(err, win.Lock(mpi.LockShared, 0, 0), mpi.Get(win, second, 0, address[0]+8), win.Unlock(0))
			fmt.Println(second)
		}
		return cmp.Or(err, win.Free())
	})
	// Output: [7]
}

func ExampleComm_RegisterOp() {
	run(3, func(world *mpi.Comm) error {
		gcd := world.RegisterOp(mpi.OpFunc(func(a, b int) int {
			for b != 0 {
				a, b = b, a%b
			}
			return a
		}, true))
		divisor, w, err := mpi.WinAllocate[int](world, 1)
		if err != nil {
			return err
		}
		mine := []int{12 + 6*world.Rank()}
		if err := cmp.Or(w.Fence(0), mpi.Accumulate(w, mine, 0, 0, gcd), w.Fence(0)); err != nil {
			return err
		}
		if world.Rank() == 0 {
			fmt.Println(divisor[0])
		}
		return w.Free()
	})
	// Output: 6
}

// The ranks add to a counter on rank 0, which takes no part, and then read it.
func ExampleWin_Lock() {
	show(4, func(world *mpi.Comm) (any, error) {
		_, win, err := mpi.WinAllocate[int](world, 1)
		if err != nil {
			return nil, err
		}
		total := []int{0}
		return total, cmp.Or(
			win.Lock(mpi.LockShared, 0, 0), mpi.Accumulate(win, []int{world.Rank()}, 0, 0, mpi.Sum), win.Unlock(0),
			world.Barrier(),
			win.Lock(mpi.LockShared, 0, 0), mpi.Get(win, total, 0, 0), win.Unlock(0),
			win.Free())
	})
	// Output: [6]
}

// Of the ranks that try to claim a task, exactly one succeeds.
func ExampleCompareAndSwap() {
	run(4, func(world *mpi.Comm) error {
		_, win, err := mpi.WinAllocate[bool](world, 1)
		if err = cmp.Or(err, win.LockAll(0)); err != nil {
			return err
		}
		taken, err := mpi.CompareAndSwap(win, true, false, 0, 0)
		if err == nil && !taken {
			fmt.Println("claimed")
		}
		return cmp.Or(err, win.UnlockAll(), win.Free())
	})
	// Output: claimed
}

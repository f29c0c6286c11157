package mpi_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func TestAForegroundOperationLeavesTheHelperFree(t *testing.T) {
	var computing, disturbed atomic.Bool
	started, sent := make(chan struct{}), make(chan struct{})
	err := mpi.Run(2, func(world *mpi.Comm) error {
		add := mpi.OpFunc(func(a, b int) int {
			if world.Rank() == 0 && computing.Load() {
				disturbed.Store(true)
			}
			return a + b
		}, true).InForeground()
		sum := []int{1}
		if world.Rank() == 1 {
			<-started
			reduction := world.Iallreduce(mpi.InPlace, mpi.Slice(sum), add)
			time.Sleep(10 * time.Millisecond) // for rank 0's helper to meet the reduction first
			err := world.Ssend(mpi.Slice([]int{7}), 0, 0)
			close(sent)
			equal(err, nil)
			return mpi.Waitall(reduction)
		}
		reduction, receive := world.Iallreduce(mpi.InPlace, mpi.Slice(sum), add), mpi.Irecv(world, []int{0}, 1, 0)
		computing.Store(true)
		close(started)
		<-sent
		computing.Store(false)
		err := mpi.Waitall(reduction, receive)
		equal(sum[0], 2)
		return err
	})
	if err != nil || disturbed.Load() {
		t.Errorf("the job ended with %v; the operation ran in the background: %v", err, disturbed.Load())
	}
}

// The early ranks sleep in a Bcast, which the late one joins only once the reduction has ended.
func TestAForegroundOperationWakesASleepingWait(t *testing.T) {
	const ranks = 4
	add := mpi.OpFunc(func(a, b int) int { return a + b }, true).InForeground()
	err := mpi.Run(ranks, func(world *mpi.Comm) error {
		for late := range ranks {
			if world.Rank() == late {
				time.Sleep(10 * time.Millisecond)
			}
			sum := []int{1}
			reduction := world.Iallreduce(mpi.InPlace, mpi.Slice(sum), add)
			if world.Rank() == late {
				equal(mpi.Waitall(reduction), nil)
			}
			equal(world.Bcast(mpi.Slice([]int{0}), late), nil)
			equal(mpi.Waitall(reduction), nil)
			equal(sum[0], ranks)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

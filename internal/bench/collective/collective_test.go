package collective

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// onRing calls f for each collective, on every rank.
func onRing(t *testing.T, ranks int, f func(ring *mpi.Comm, call *Call) error) {
	t.Helper()
	err := mpi.Run(ranks, func(world *mpi.Comm) error {
		ring, err := world.CartCreate([]int{ranks}, []bool{true}, false)
		if err != nil {
			return err
		}
		for _, call := range All(ring, 64) {
			if err := f(ring, call); err != nil {
				return fmt.Errorf("%s: %w", call.Name, err)
			}
		}
		return ring.Free()
	})
	if err != nil {
		t.Errorf("%d ranks: %v", ranks, err)
	}
}

func repeat(call *Call, times int) (err error) {
	for i := range times {
		err = errors.Join(err, call.Run(i))
	}
	return errors.Join(err, call.Check(times))
}

func TestRightAnswersPass(t *testing.T) {
	for _, ranks := range []int{2, 3, 5} {
		onRing(t, ranks, func(_ *mpi.Comm, call *Call) (err error) {
			for times, size := range []int{8, 64, 24, 8, 64, 16} {
				call.Fresh(size)
				err = errors.Join(err, repeat(call, times+1))
			}
			return err
		})
	}
}

func TestOneWrongBitFails(t *testing.T) {
	onRing(t, 3, func(ring *mpi.Comm, call *Call) error {
		if call.Empty() {
			return nil
		}
		if call.Fresh(64); ring.Rank() == 0 {
			call.send[len(call.send)-1] ^= 0x100
		}
		err := repeat(call, 1)
		seen, failure := mpi.AllreduceValue(ring, err != nil && strings.Contains(err.Error(), "damaged: element 7 "), mpi.Or)
		if failure == nil && !seen {
			return errors.New("no rank saw the damage")
		}
		return failure
	})
}

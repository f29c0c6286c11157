package fft

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/internal/kernel/butterfly"
	"github.com/parley-mpi/parley/mpi"
)

const (
	elementSize = 16
	maxLen      = 1 << 44

	// roughCost is about how many elements a plan holds for each one of a length that is not smooth.
	roughCost = 10
)

// A complaint is what is wrong with an argument.
type complaint string

func (c complaint) Error() string { return string(c) }
func (complaint) Unwrap() error   { return mpi.ErrArg }

func complain(format string, args ...any) error { return complaint(fmt.Sprintf(format, args...)) }

func failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("fft: %s: %w", call, err)
}

// checkShape checks the lengths of an array, and that the plans for them fit on the hosts of so many ranks.
func checkShape(ranks int, lengths ...int) error {
	room := maxLen
	for _, n := range lengths {
		if n < 1 {
			return complain("a length is %d: want at least 1", n)
		}
		if room /= n; room == 0 {
			return fmt.Errorf("%w: %v is over the limit of %d elements", mpi.ErrSize, lengths, maxLen)
		}
		if !smooth(n) {
			if err := argcheck.RoomHere(roughCost*elementSize*float64(n/ranks), "the plan for the length %d, which has large prime factors,", n); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkLocal is checkShape for an array that the caller holds alone.
func checkLocal(lengths ...int) error {
	return cmp.Or(checkShape(1, lengths...), teamOf(nil).checkRoom(lengths...))
}

// checkBatch returns how many sequences there are, given the length of one in dst and in src.
func checkBatch(dst, dstEach, src, srcEach int) (int, error) {
	if dst == dstEach && src == srcEach {
		return 1, nil
	}
	count := src / srcEach
	if count*srcEach != src {
		return 0, complain("src has %d elements: want a multiple of %d", src, srcEach)
	}
	return count, checkLen("dst", dst, count*dstEach)
}

func checkLen(name string, got, want int) error {
	if got != want {
		return complain("%s has %d elements: want %d", name, got, want)
	}
	return nil
}

func checkOverlap(dst, src []complex128) error {
	if butterfly.Askew(dst, src) {
		return complaint("dst and src overlap, but do not begin at the same element")
	}
	return nil
}

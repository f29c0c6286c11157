package fft

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
	"github.com/parley-mpi/parley/internal/transport/shm"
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

// checkShape checks the lengths of an array that so many ranks share.
func checkShape(ranks int, lengths ...int) error {
	// Go cannot recover from an allocation that fails, so what cannot fit is refused.
	limit := min(maxLen, cmp.Or(shm.HostMemory(), 1<<40)/elementSize*ranks)
	room := limit
	for _, n := range lengths {
		if n < 1 {
			return complain("a length is %d: want at least 1", n)
		}
		if room /= n; room == 0 {
			return complain("the size %v is over the %d elements that fit in memory", lengths, limit)
		}
		if n > limit/roughCost && !smooth(n) {
			return complain("the length %d has a prime factor over %d, and the plan for that does not fit in memory", n, maxPrime)
		}
	}
	return nil
}

// checkBatch returns how many sequences there are, given the length of one in dst and in src.
func checkBatch(dst, dstEach, src, srcEach int) (int, error) {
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

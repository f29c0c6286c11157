// Sort puts keys in order across the ranks by sample sort, and checks the result.
//
// The input comes in chunks of unequal length, which a master deals out to whichever worker is free.
// A sample of the keys then divides their range evenly among the ranks, one Alltoallv takes each key
// to its owner, and the owners sort.
//
//	parley run -n 4 go run ./examples/sort -keys 20000000
package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

func main() {
	var in input
	flag.IntVar(&in.keys, "keys", 4_000_000, "keys on all ranks together")
	flag.IntVar(&in.chunks, "chunks", 256, "pieces that the input comes in")
	flag.Parse()

	mpi.Main(func(world *mpi.Comm) error {
		if in.keys < 0 || in.chunks < 1 {
			return errors.New("-keys must be at least 0, and -chunks at least 1")
		}
		keys, err := load(world, in)
		if err != nil {
			return err
		}
		sorted, err := sampleSort(world, keys, in.keys)
		if err != nil {
			return err
		}
		if err := check(world, keys, sorted); err != nil {
			return err
		}
		most, err := mpi.AllreduceValue(world, len(sorted), mpi.Max)
		if err == nil && world.Rank() == 0 {
			fmt.Printf("%d keys are in order, with at most %d on a rank (ranks: %d)\n", in.keys, most, world.Size())
		}
		return err
	})
}

// sampleSort returns this rank's stretch of the sorted keys, of which the ranks have total.
func sampleSort(world *mpi.Comm, keys []uint64, total int) ([]uint64, error) {
	splitters, err := chooseSplitters(world, keys, total)
	if err != nil {
		return nil, err
	}
	grouped, sendCounts := groupByOwner(keys, splitters)
	recvCounts := make([]int, world.Size())
	if err := mpi.Alltoall(world, sendCounts, recvCounts); err != nil {
		return nil, err
	}
	count := 0
	for _, n := range recvCounts {
		count += n
	}
	mine := make([]uint64, count)
	if err := mpi.Alltoallv(world, grouped, sendCounts, nil, mine, recvCounts, nil); err != nil {
		return nil, err
	}
	slices.Sort(mine)
	return mine, nil
}

// chooseSplitters returns the greatest key that each rank but the last is to own.
func chooseSplitters(world *mpi.Comm, keys []uint64, total int) ([]uint64, error) {
	const samplesPerRank = 256 // a share then strays from the mean by about 1/16
	var sample []uint64
	for some := range slices.Chunk(keys, max(1, total/(samplesPerRank*world.Size()))) {
		sample = append(sample, some[0])
	}
	samples, err := mpi.GatherSlices(world, sample, 0)
	if err != nil {
		return nil, err
	}
	splitters := make([]uint64, world.Size()-1)
	if all := slices.Concat(samples...); len(all) > 0 {
		slices.Sort(all)
		for i := range splitters {
			splitters[i] = all[(i+1)*len(all)/world.Size()]
		}
	}
	return splitters, mpi.Bcast(world, splitters, 0)
}

// groupByOwner returns the keys in the order of the ranks that are to own them, and how many each gets.
func groupByOwner(keys, splitters []uint64) (grouped []uint64, counts []int) {
	counts = make([]int, len(splitters)+1)
	for _, key := range keys {
		owner, _ := slices.BinarySearch(splitters, key)
		counts[owner]++
	}
	next := make([]int, len(counts))
	for owner := range splitters {
		next[owner+1] = next[owner] + counts[owner]
	}
	grouped = make([]uint64, len(keys))
	for _, key := range keys {
		owner, _ := slices.BinarySearch(splitters, key)
		grouped[next[owner]] = key
		next[owner]++
	}
	return grouped, counts
}

// check fails unless the ranks' sorted keys are in order, and are a permutation of their keys.
func check(world *mpi.Comm, keys, sorted []uint64) error {
	greatest, below := []uint64{0}, []uint64{0}
	if len(sorted) > 0 {
		greatest[0] = sorted[len(sorted)-1]
	}
	if err := mpi.Exscan(world, greatest, below, mpi.Max); err != nil {
		return err
	}
	lost, err := mpi.AllreduceValue(world, fingerprint(keys)-fingerprint(sorted), mpi.Sum)
	switch {
	case err != nil:
		return err
	case lost != 0:
		return errors.New("the keys are not those of the input")
	case !slices.IsSorted(sorted) || len(sorted) > 0 && sorted[0] < below[0]:
		return errors.New("the keys are out of order")
	}
	return nil
}

// fingerprint is a sum of hashes, and so the same for any order of the keys.
func fingerprint(keys []uint64) (sum uint64) {
	const odd = 0x9e3779b97f4a7c15
	for _, key := range keys {
		h := (key + 1) * odd
		sum += (h ^ h>>32) * odd
	}
	return sum
}

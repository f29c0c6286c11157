package mpi_test

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func init() { conform("Soak", soak, 3) }

// TestSoak runs random programs in every way for as long as the variable SOAK says.
func TestSoak(t *testing.T) {
	total, err := time.ParseDuration(os.Getenv("SOAK"))
	if err != nil {
		t.Skip("set SOAK to a time, such as 20m; the conformance suite has a short form")
	}
	sizes := []int{2, 2*runtime.NumCPU() + 1}
	t.Setenv(shareVariable, (total / time.Duration(len(ways)*len(sizes))).String())
	for _, wayName := range slices.Sorted(maps.Keys(ways)) {
		for _, n := range sizes {
			t.Run(fmt.Sprintf("%s/%d", wayName, n), func(t *testing.T) { runProgram(t, "Soak", wayName, n) })
		}
	}
}

const shareVariable = "SOAK_SHARE"

// soakShare returns the time for one job of TestSoak, or 0 outside it.
func soakShare() time.Duration {
	share, _ := time.ParseDuration(os.Getenv(shareVariable))
	return share
}

// soak runs random programs while the collector runs all the time. Given time, it
// adds collectives, and checks that the second half leaves no more memory than the first.
func soak(r rank) {
	if r.way.processes || r.Rank() == 0 {
		defer debug.SetGCPercent(debug.SetGCPercent(10))
	}
	const firstSeed = 1000
	seed, share := uint64(firstSeed), soakShare()
	if share == 0 {
		randomProgram(r, seed+1)
		return
	}
	half := func() (heap, resident int) {
		for start := time.Now(); value(mpi.BcastValue(r.Comm, time.Since(start) < share/2, 0)); seed++ {
			randomProgram(r, seed)
			newTrials(r.Comm, r.Comm, seed).run([]int{0, 3, 300, 20_000}[seed%4])
		}
		must(r.Barrier())
		defer func() { must(r.Barrier()) }()
		return memoryInUse()
	}
	heap, resident := half()
	laterHeap, laterResident := half()
	report := fmt.Sprintf("%d programs; heap %d then %d KiB, resident %d then %d KiB", seed-firstSeed, heap>>10, laterHeap>>10, resident>>10, laterResident>>10)
	// A rare burst may fill the pools further, up to the credit that a rank gives.
	if slack := r.Size() * 4 << 20; laterHeap > heap+slack || laterResident > resident+resident/4+2*slack {
		panic(report)
	}
	if r.Rank() == 0 {
		fmt.Println(report)
	}
}

// memoryInUse returns the live heap, and on Linux the process's resident memory.
func memoryInUse() (heap, resident int) {
	runtime.GC() // and again below, which empties sync.Pools
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(rest, &resident)
	return int(stats.HeapAlloc), resident << 10
}

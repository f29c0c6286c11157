package capi

import (
	"os"
	"runtime/metrics"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

var threadLevel int

// supportThreads sets the level to the lowest that is as high as required.
func supportThreads(required int) {
	for _, threadLevel = range []int{abi.THREAD_SINGLE, abi.THREAD_FUNNELED, abi.THREAD_SERIALIZED, abi.THREAD_MULTIPLE} {
		if threadLevel >= required {
			break
		}
	}
}

// othersMayCall reports whether a second thread may make a call while one is in a call.
func othersMayCall() bool {
	if threadLevel != abi.THREAD_MULTIPLE {
		return false
	}
	ofGo := goThreads()
	return allThreads() != ofGo+1 || goThreads() != ofGo
}

func goThreads() int {
	sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

// allThreads returns how many the process has, or 0 if that is unknown.
func allThreads() int {
	threads, _ := os.ReadDir("/proc/self/task")
	return len(threads)
}

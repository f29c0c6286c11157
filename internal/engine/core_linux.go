package engine

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

func yieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// moveTo puts the calling thread on the i'th of the cores that it may use, if
// it has just so many, and leaves the system free to move it again. It is advice,
// so errors are ignored.
func moveTo(i, cores int) {
	var allowed, target unix.CPUSet
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if unix.SchedGetaffinity(0, &allowed) != nil || allowed.Count() != cores {
		return
	}
	for cpu := 0; i >= 0; cpu++ {
		if allowed.IsSet(cpu) {
			if i--; i < 0 {
				target.Set(cpu)
			}
		}
	}
	if unix.SchedSetaffinity(0, &target) == nil {
		_ = unix.SchedSetaffinity(0, &allowed)
	}
}

// nap is time.Sleep without its rounding up to a millisecond.
func nap(d time.Duration) { _ = unix.Nanosleep(new(unix.NsecToTimespec(int64(d))), nil) }

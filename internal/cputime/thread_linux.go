package cputime

import (
	"time"

	"golang.org/x/sys/unix"
)

// ReadThread reads the clock of the caller's thread.
func ReadThread() Thread {
	var (
		t     unix.Timespec
		usage unix.Rusage
	)
	id := unix.Gettid()
	if unix.Getrusage(unix.RUSAGE_THREAD, &usage) != nil || unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) != nil || unix.Gettid() != id {
		return Thread{}
	}
	return Thread{id, int64(usage.Nvcsw), time.Duration(t.Nano())} //nolint:unconvert // it has 32 bits on some machines
}

package cputime

import "time"

// A Thread is a reading of the clock of the thread that took it. The zero Thread is none.
type Thread struct {
	id     int
	sleeps int64
	used   time.Duration
}

// Since returns how long the thread has run since an earlier reading. It returns false
// if that was another thread's, or if this one has slept, as when it has handed work on.
func (t Thread) Since(earlier Thread) (time.Duration, bool) {
	return t.used - earlier.used, t.id != 0 && t.id == earlier.id && t.sleeps == earlier.sleeps
}

package probe

import "golang.org/x/sys/unix"

// pin keeps the calling thread on the i'th usable CPU, and so near its memory. It
// does nothing unless there are just so many, as there are not under a quota.
func pin(i, of int) {
	var usable, one unix.CPUSet
	if unix.SchedGetaffinity(0, &usable) != nil || usable.Count() != of {
		return
	}
	for cpu := 0; i >= 0; cpu++ {
		if usable.IsSet(cpu) {
			if i--; i < 0 {
				one.Set(cpu)
			}
		}
	}
	_ = unix.SchedSetaffinity(0, &one) // at worst the thread roams
}

package launch

import "runtime"

// Cores returns the CPUs that this process may run on, with the hardware threads of each core together.
func Cores() ([][]int, error) {
	cpus, err := allowedCPUs()
	var cores [][]int
	for i, cpu := range cpus {
		if i == 0 || firstSibling(cpu) != firstSibling(cpus[i-1]) {
			cores = append(cores, nil)
		}
		cores[len(cores)-1] = append(cores[len(cores)-1], cpu)
	}
	return cores, err
}

// OnCPUs calls f on a thread that is confined to cpus, as is any process that f starts.
func OnCPUs(cpus []int, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return onCPUs(cpus, f)
}

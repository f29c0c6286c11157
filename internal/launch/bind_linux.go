package launch

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// allowedCPUs returns the CPUs that this process may run on, with the hardware
// threads of a core next to each other.
func allowedCPUs() ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, os.NewSyscallError("sched_getaffinity", err)
	}
	var cpus []int
	core := make(map[int]int)
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
			core[cpu] = firstSibling(cpu)
		}
	}
	slices.SortStableFunc(cpus, func(a, b int) int { return cmp.Compare(core[a], core[b]) })
	return cpus, nil
}

// firstSibling returns the lowest CPU on the same core, or cpu itself where the
// topology is hidden.
func firstSibling(cpu int) int {
	list, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
	_, _ = fmt.Sscanf(string(list), "%d", &cpu)
	return cpu
}

// onCPUs calls f with the calling thread confined to cpus, unless that is nil.
// A process that f starts is then bound before it has a second thread.
func onCPUs(cpus []int, f func() error) error {
	if cpus == nil {
		return f()
	}
	var before, set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		return os.NewSyscallError("sched_getaffinity", err)
	}
	if err := unix.SchedSetaffinity(0, &set); err != nil {
		return fmt.Errorf("binding to CPUs %v: %w", cpus, err)
	}
	// Restoring a superset of a set that was just accepted cannot fail.
	defer func() { _ = unix.SchedSetaffinity(0, &before) }()
	return f()
}

package bench

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/wireup"
	"github.com/parley-mpi/parley/mpi"
)

// countCores returns, on rank 0, how many cores the ranks can use between them. A rank that is
// bound sees only its own.
func countCores(machine *mpi.Comm) (int, error) {
	var cpus unix.CPUSet
	if err := unix.SchedGetaffinity(0, &cpus); err != nil {
		return 0, os.NewSyscallError("sched_getaffinity", err)
	}
	if err := mpi.Allreduce(machine, cpus[:], cpus[:], mpi.BitOr); err != nil || machine.Rank() != 0 {
		return 0, err
	}
	if quota := wireup.UsableCores(); quota < runtime.NumCPU() {
		return quota, nil
	}
	return cpus.Count(), nil
}

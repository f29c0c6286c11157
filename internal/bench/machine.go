package bench

import (
	"os"
	"runtime"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// describeMachine is called by every rank, and gives rank 0 the answer.
func describeMachine(world *mpi.Comm) (report.Machine, error) {
	cores, err := countCores(world)
	if err != nil || world.Rank() != 0 {
		return report.Machine{}, err
	}
	host, err := os.Hostname()
	return report.Machine{Host: host, CPU: cpuName(), Cores: cores, OS: runtime.GOOS, Arch: runtime.GOARCH}, err
}

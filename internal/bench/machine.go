package bench

import (
	"errors"
	"runtime"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// describeJob is called by every rank. It returns a report without results, which
// is right on rank 0.
func describeJob(world *mpi.Comm) (*report.Report, error) {
	r := &report.Report{Format: report.Format, Transport: world.Transport(), Ranks: world.Size()}
	if n := world.Network(); n.Protocol != "" {
		r.Network = (*report.Network)(&n)
	}
	host, err := world.ProcessorName()
	if err != nil {
		return nil, err
	}
	first, err := mpi.BcastValue(world, host, 0)
	if err != nil {
		return nil, err
	}
	color := 0
	if host != first {
		color = 1
	}
	machine, err := world.Split(color, 0)
	if err != nil {
		return nil, err
	}
	cores, err := countCores(machine)
	r.Machine = report.Machine{Host: host, CPU: cpuName(), Cores: cores, OS: runtime.GOOS, Arch: runtime.GOARCH}
	if machine.Size() > cores {
		r.Notef("The %d ranks outnumber the usable cores (%d), so the times include waiting for a core.", machine.Size(), cores)
	}
	return r, errors.Join(err, machine.Free())
}

// shareMemory is called by every rank, and tells rank 0 whether it shares memory with rank 1.
func shareMemory(world *mpi.Comm) (bool, error) {
	kind := mpi.CommTypeShared
	if world.Rank() > 1 {
		kind = mpi.Undefined
	}
	pair, err := world.SplitType(kind, 0)
	if pair == nil {
		return false, err
	}
	return pair.Size() == 2, pair.Free()
}

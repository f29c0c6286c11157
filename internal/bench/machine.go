package bench

import (
	"cmp"
	"errors"
	"runtime"
	"slices"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// describeJob is called by every rank. It returns a report without results, which
// is right on rank 0.
func describeJob(world *mpi.Comm) (*report.Report, error) {
	if s, simulated := world.Simulation(); simulated {
		return describeSimulation(world, s), nil
	}
	r := &report.Report{Format: report.Format, Transport: world.Transport(), Ranks: world.Size()}
	if n := world.Network(); n.Protocol != "" {
		r.Network = (*report.Network)(&n)
	}
	hosts, err := hostNames(world)
	if err != nil {
		return nil, err
	}
	host := hosts[world.Rank()]
	machine, err := world.Split(slices.Index(hosts, host), 0)
	if err != nil {
		return nil, err
	}
	own := load{Ranks: machine.Size()}
	own.Cores, err = countCores(machine)
	r.Machine = report.Machine{Host: host, Cores: own.Cores, Ranks: own.Ranks, OS: runtime.GOOS, Arch: runtime.GOARCH}
	if world.Rank() == 0 {
		r.Machine.CPU = node.CPUName()
	}
	if machine.Rank() != 0 {
		own = load{}
	}
	if err := errors.Join(err, machine.Free()); err != nil {
		return nil, err
	}
	loads := make([]load, world.Size())
	if err := mpi.Gather(world, []load{own}, loads, 0); err != nil {
		return nil, err
	}
	noteCrowding(r, hosts, loads)
	return r, nil
}

// A load is that of a host. Its first rank gives it.
type load struct{ Ranks, Cores int }

func (l load) crowded() bool { return l.Ranks > l.Cores }

// noteCrowding names the first host whose ranks outnumber its cores, and counts the others.
func noteCrowding(r *report.Report, hosts []string, loads []load) {
	first := slices.IndexFunc(loads, load.crowded)
	if first < 0 {
		return
	}
	where := ""
	if loads[first].Ranks < len(hosts) {
		where = " on " + hosts[first]
	}
	r.Notef("The %d ranks%s outnumber the usable cores (%d), so the times include waiting for a core.", loads[first].Ranks, where, loads[first].Cores)
	if n := len(slices.DeleteFunc(loads, func(l load) bool { return !l.crowded() })); n > 1 {
		r.Notef("Ranks outnumber cores on %d hosts in all.", n)
	}
}

// attribute marks the results of a test that uses so many ranks. If the job has both shared memory
// and a network, it says which lay between ranks 0 and 1: the first, if they are near.
func attribute(r *report.Report, results []report.Result, uses int, near bool) {
	var path string
	if uses == 2 && r.Network != nil && r.Transport != r.Network.Protocol {
		if path = "shared memory"; !near {
			path = r.Network.Describe(r.Network.Protocol)
		}
	}
	if uses == 1 && slices.ContainsFunc(results, func(x report.Result) bool { return x.Metric == report.RatePerRank }) {
		uses = studyRanks
	}
	for i, x := range results {
		results[i].Ranks, results[i].Transport = uses, cmp.Or(x.Transport, path)
	}
}

// hostNames is collective, and returns the name of each rank's host.
func hostNames(world *mpi.Comm) ([]string, error) {
	host, err := world.ProcessorName()
	if err != nil {
		return nil, err
	}
	return mpi.AllgatherValue(world, host)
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

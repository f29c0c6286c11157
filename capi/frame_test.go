package capi

import (
	"slices"
	"testing"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/internal/race"
)

// prepare returns a function that makes a call as C would.
func prepare(t *testing.T, name string, args ...address) func() {
	frames = append(frames, []frame{{function: slices.IndexFunc(calls[:], func(c call) bool { return c.name == name })}})
	f := frames[len(frames)-1]
	copy(f[0].args[:], args)
	return func() {
		if Serve(uintptr(addressOf(f))); f[0].result != abi.SUCCESS {
			t.Fatalf("%s returned %d", name, f[0].result)
		}
	}
}

// These stand for C's memory, which does not move.
var (
	frames         [][]frame
	sent, received = []float64{3}, []float64{0}
	counts, displs = []int32{1}, []int32{0}
	pair, outcomes = make([]handle, 2), make([]status, 2)
)

func TestShortCallsDoNotAllocate(t *testing.T) {
	if stage.Load() == fresh {
		prepare(t, "MPI_Init")()
	}
	const double, world = abi.DOUBLE, abi.COMM_WORLD
	out, in, first, second := addressOf(sent), addressOf(received), addressOf(pair), addressOf(pair[1:])
	isend, irecv := prepare(t, "MPI_Isend", out, 1, double, 0, 0, world, first), prepare(t, "MPI_Irecv", in, 1, double, 0, 0, world, second)
	for name, steps := range map[string][]func(){
		"Send":            {prepare(t, "MPI_Send", out, 1, double, 0, 0, world), prepare(t, "MPI_Recv", in, 1, double, 0, 0, world, addressOf(outcomes))},
		"Waitall":         {isend, irecv, prepare(t, "MPI_Waitall", 2, first, addressOf(outcomes))},
		"Waitall, ignore": {isend, irecv, prepare(t, "MPI_Waitall", 2, first, abi.STATUSES_IGNORE)},
		"Allreduce":       {prepare(t, "MPI_Allreduce", out, in, 1, double, abi.SUM, world)},
		"Iallreduce":      {prepare(t, "MPI_Iallreduce", out, in, 1, double, abi.SUM, world, first), prepare(t, "MPI_Wait", first, abi.STATUS_IGNORE)},
		"Allgatherv":      {prepare(t, "MPI_Allgatherv", out, 1, double, in, addressOf(counts), addressOf(displs), double, world)},
	} {
		received[0] = 0
		allocations := testing.AllocsPerRun(100, func() {
			for _, step := range steps {
				step()
			}
		})
		if received[0] != sent[0] || allocations > 0 && !race.Enabled {
			t.Errorf("%s delivered %v with %v allocations", name, received[0], allocations)
		}
	}
}

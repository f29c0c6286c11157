// Go memory stands for C's here, which the pointer checks of -race forbid.

//go:build !race

package capi

import (
	"slices"
	"testing"

	"github.com/parley-mpi/parley/capi/internal/abi"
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
	window, opened = make([]handle, 1), make([]handle, 1)
	noServices     = []services{{answers: new(answers)}}
	fetched        = []float64{0}
	fileName       = []byte("data\x00")
)

func initialize(t *testing.T) {
	t.Helper()
	if stage.Load() == fresh {
		Link(uintptr(addressOf(noServices)), func(uintptr, [7]uintptr) int { return 0 })
		prepare(t, "MPI_Init")()
	}
}

func TestShortCallsDoNotAllocate(t *testing.T) {
	initialize(t)
	t.Chdir(t.TempDir())
	const double, world = abi.DOUBLE, abi.COMM_WORLD
	out, in, first, second := addressOf(sent), addressOf(received), addressOf(pair), addressOf(pair[1:])
	isend, irecv := prepare(t, "MPI_Isend", out, 1, double, 0, 0, world, first), prepare(t, "MPI_Irecv", in, 1, double, 0, 0, world, second)
	prepare(t, "MPI_Win_create", in, 8, 8, abi.INFO_NULL, world, addressOf(window))()
	prepare(t, "MPI_File_open", world, addressOf(fileName), abi.MODE_RDWR|abi.MODE_CREATE, abi.INFO_NULL, addressOf(opened))()
	w, f := address(window[0]), address(opened[0])
	fence, lock, unlock := prepare(t, "MPI_Win_fence", 0, w), prepare(t, "MPI_Win_lock_all", 0, w), prepare(t, "MPI_Win_unlock_all", w)
	defer prepare(t, "MPI_Win_free", addressOf(window))()
	defer prepare(t, "MPI_File_close", addressOf(opened))()
	for name, steps := range map[string][]func(){
		"Send":            {prepare(t, "MPI_Send", out, 1, double, 0, 0, world), prepare(t, "MPI_Recv", in, 1, double, 0, 0, world, addressOf(outcomes))},
		"Waitall":         {isend, irecv, prepare(t, "MPI_Waitall", 2, first, addressOf(outcomes))},
		"Waitall, ignore": {isend, irecv, prepare(t, "MPI_Waitall", 2, first, abi.STATUSES_IGNORE)},
		"Allreduce":       {prepare(t, "MPI_Allreduce", out, in, 1, double, abi.SUM, world)},
		"Iallreduce":      {prepare(t, "MPI_Iallreduce", out, in, 1, double, abi.SUM, world, first), prepare(t, "MPI_Wait", first, abi.STATUS_IGNORE)},
		"Allgatherv":      {prepare(t, "MPI_Allgatherv", out, 1, double, in, addressOf(counts), addressOf(displs), double, world)},
		"Put":             {fence, prepare(t, "MPI_Put", out, 1, double, 0, 0, 1, double, w), fence},
		"Accumulate":      {lock, prepare(t, "MPI_Accumulate", out, 1, double, 0, 0, 1, double, abi.MAX, w), prepare(t, "MPI_Win_flush", 0, w), unlock},
		"Fetch_and_op": {lock, prepare(t, "MPI_Fetch_and_op", out, addressOf(fetched), double, 0, 0, abi.REPLACE, w),
			prepare(t, "MPI_Get", addressOf(fetched), 1, double, 0, 0, 1, double, w), unlock},
		"File": {prepare(t, "MPI_File_write_at_all", f, 0, out, 1, double, abi.STATUS_IGNORE), prepare(t, "MPI_File_read_at", f, 0, in, 1, double, addressOf(outcomes))},
	} {
		received[0] = 0
		allocations := testing.AllocsPerRun(100, func() {
			for _, step := range steps {
				step()
			}
		})
		if received[0] != sent[0] || allocations > 0 {
			t.Errorf("%s delivered %v with %v allocations", name, received[0], allocations)
		}
	}
}

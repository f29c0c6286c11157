package capi

import (
	"runtime"
	"sync"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// An allocation is the memory of MPI_Alloc_mem.
type allocation struct {
	memory []byte
	pinner runtime.Pinner // for memory that is on Go's heap
}

var allocations sync.Map // by address

const minAlignment = 64

func mpiAllocMem(size int, hints *info, base *address) error {
	alignment := max(hints.number("mpi_minimum_memory_alignment"), minAlignment)
	switch {
	case size < 0 || alignment&(alignment-1) != 0:
		return errorf(abi.ERR_ARG, "cannot allocate %d bytes at a multiple of %d", size, alignment)
	case size+alignment < 0 || host.affords.run(address(size+alignment)) == 0:
		return errorf(abi.ERR_NO_MEM, "cannot allocate %d bytes", size)
	}
	a := &allocation{memory: mpi.Make[byte](world, size+alignment)}
	a.pinner.Pin(&a.memory[0])
	*base = (addressOf(a.memory) + address(alignment-1)) &^ address(alignment-1)
	allocations.Store(*base, a)
	return nil
}

func mpiFreeMem(base address) error {
	found, ok := allocations.LoadAndDelete(base)
	switch {
	case ok:
		a := found.(*allocation)
		a.pinner.Unpin()
		return mpi.Free(world, a.memory)
	case base == 0:
		return nil
	}
	return errorf(abi.ERR_BASE, "%#x is not from MPI_Alloc_mem, or has been freed", base)
}

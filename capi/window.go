package capi

import (
	"math"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type win struct {
	holder
	*mpi.Win
	guard guard
	hints *info

	// The predefined attributes. C reads all but the first through pointers.
	start address
	size  [1]int
	facts [3]int32 // the unit, the flavor and the model
}

var wins = table[win, *win]{kind: kind{abi.WIN_NULL, abi.ERR_WIN}}

var flavors = [...]int32{
	mpi.FlavorCreate: abi.WIN_FLAVOR_CREATE, mpi.FlavorAllocate: abi.WIN_FLAVOR_ALLOCATE,
	mpi.FlavorShared: abi.WIN_FLAVOR_SHARED, mpi.FlavorDynamic: abi.WIN_FLAVOR_DYNAMIC,
}

// newWin returns the window that create makes. Parley keeps the standard's hints, and needs none.
func newWin(hints *info, create func() (*mpi.Win, error)) (*win, error) {
	foreignOps() // peers may use them as soon as the window exists
	made, err := create()
	if err != nil {
		return nil, err
	}
	w := &win{Win: made, start: addressOf(made.Memory()), size: [1]int{len(made.Memory())}}
	w.facts = [...]int32{narrow(made.DispUnit()), flavors[made.Flavor()], abi.WIN_UNIFIED}
	w.hints = newInfo("no_locks", "false", "accumulate_ordering", "rar,raw,war,waw", "accumulate_ops", "same_op_no_op",
		"mpi_accumulate_granularity", "0", "same_size", "false", "same_disp_unit", "false", "alloc_shared_noncontig", "false")
	return w, mpiWinSetInfo(w, hints)
}

func (w *win) errorHandler() (handle, *errhandler) {
	if w == nil {
		return 0, nil
	}
	return w.handle, w.guard.get()
}

// exposed returns memory for a window. Even if it is empty, it has its address.
func exposed(base address, size int) mpi.Buffer {
	switch {
	case size < 0 || size > math.MaxInt-int(base):
		return mpi.Invalid(errorf(abi.ERR_SIZE, "it is %d", size))
	case base >= firstHandle:
		return mpi.Slice(array[byte](base, max(size, 1))[:size])
	case size > 0:
		return mpi.Invalid(errorf(abi.ERR_BASE, "it is null; MPI_Win_create_dynamic makes a window of addresses"))
	}
	return mpi.Slice[byte](nil)
}

func mpiWinCreate(base address, size, unit int, hints *info, c *comm) (*win, error) {
	return newWin(hints, func() (*mpi.Win, error) { return c.WinCreate(exposed(base, size), unit) })
}

func mpiWinCreateDynamic(hints *info, c *comm) (*win, error) {
	return newWin(hints, c.WinCreateDynamic)
}

func mpiWinAllocate(size, unit int, hints *info, c *comm, base *address) (*win, error) {
	return allocateWin(c.WinAllocate, size, unit, hints, base)
}

func mpiWinAllocateShared(size, unit int, hints *info, c *comm, base *address) (*win, error) {
	return allocateWin(c.WinAllocateShared, size, unit, hints, base)
}

func allocateWin(allocate func(size, unit int) ([]byte, *mpi.Win, error), size, unit int, hints *info, base *address) (*win, error) {
	return newWin(hints, func() (*mpi.Win, error) {
		memory, made, err := allocate(size, unit)
		*base = addressOf(memory)
		return made, err
	})
}

func mpiWinSharedQuery(w *win, rank int, base *address) (size, unit int, err error) {
	memory, unit, err := w.SharedQuery(rank)
	if *base = addressOf(memory); len(memory) == 0 && w.hints.is("alloc_shared_noncontig", "true") {
		*base = 0 // it has no place among the others
	}
	return len(memory), unit, err
}

func mpiWinAttach(w *win, base address, size int) error {
	_, err := w.Attach(exposed(base, size))
	return err
}

func mpiWinDetach(w *win, base address) error { return w.Detach(int(base)) }

func mpiWinFree(w *win) (*win, error) {
	if err := mpi.DeleteAttributes(&w.holder); err != nil {
		return w, err
	}
	if err := w.Free(); err != nil {
		return w, err
	}
	w.guard.drop()
	wins.free(w)
	return nil, nil
}

func mpiWinGetGroup(w *win) (*group, error)   { return newGroup(w.Group(), nil) }
func mpiWinSetName(w *win, name string) error { return w.SetName(objectName(name)) }

func mpiWinGetName(w *win, out text) (int, error) {
	if w == nil {
		return out.put("MPI_WIN_NULL", abi.MAX_OBJECT_NAME), nil
	}
	return out.put(w.Name(), abi.MAX_OBJECT_NAME), nil
}

func mpiWinSetInfo(w *win, hints *info) error {
	w.hints.update(hints)
	return nil
}

func mpiWinGetInfo(w *win) (*info, error) { return w.hints.inUse(), nil }

func mpiWinCreateErrhandler(f function) (*errhandler, error) { return newErrhandler(f, &wins.kind) }
func mpiWinSetErrhandler(w *win, h *errhandler) error        { return w.guard.set(h, &wins.kind) }
func mpiWinGetErrhandler(w *win) (*errhandler, error)        { return w.guard.get().hold(), nil }
func mpiWinCallErrhandler(w *win, code int) error            { return invoke(w, code) }

func mpiWinCreateKeyval(onCopy, onDelete function, state address) (int, error) {
	return newKeyval(&wins.kind, onCopy, onDelete, state)
}

func mpiWinFreeKeyval(id int) (int, error)              { return freeKeyval(&wins.kind, id) }
func mpiWinSetAttr(w *win, id int, value address) error { return w.setAttr(&wins.kind, id, value) }
func mpiWinDeleteAttr(w *win, id int) error             { return w.deleteAttr(&wins.kind, id) }

func mpiWinGetAttr(w *win, id int, out *address) (bool, error) {
	switch id {
	case abi.WIN_BASE:
		*out = w.start
	case abi.WIN_SIZE:
		*out = addressOf(w.size[:])
	case abi.WIN_DISP_UNIT:
		*out = addressOf(w.facts[0:])
	case abi.WIN_CREATE_FLAVOR:
		*out = addressOf(w.facts[1:])
	case abi.WIN_MODEL:
		*out = addressOf(w.facts[2:])
	default:
		return w.getAttr(&wins.kind, id, out)
	}
	return true, nil
}

package capi

import (
	"fmt"
	"os"
	"syscall"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/mpi"
)

// A frame is one call, on the stack of its C caller. It must agree with c/library.c.
type frame struct {
	function int // an index into calls
	result   int
	caller   address // the frame pointer of the function that C has called

	// C calls an error handler once Go has returned, so that the handler may throw or jump.
	handler function
	subject handle
	code    int

	args [13]address // of which only the function's exist
}

// A call is a function of the ABI.
type call struct {
	name  string
	serve func(*frame)
}

// Serve carries out the call whose frame is at this address.
func Serve(a uintptr) {
	f := at[frame](address(a))
	ended := false
	defer func() {
		if !ended {
			f.crash(recover())
		}
	}()
	present = address(a)
	if host.answers.settledWin != 0 { // threads that call at once must not write to it
		host.answers.settledWin = 0
	}
	if c := &calls[f.function]; recorder == nil {
		c.serve(f)
	} else {
		t := recorder.Thread()
		outer := t.Swap(record.Foreign{Name: c.name, Frame: uintptr(f.caller)})
		c.serve(f)
		t.Swap(outer)
	}
	present, ended = 0, true
}

// crash ends the process if a call has panicked at a bad address, which the program must have given it.
func (f *frame) crash(cause any) {
	fault, ok := cause.(interface{ Addr() uintptr })
	if !ok {
		panic(cause)
	}
	host.flush.run()
	fmt.Fprintf(os.Stderr, "parley: %s at %s: there is no memory to use at %#x: check the buffers, counts and datatypes\n",
		calls[f.function].name, placeOfCall(f.caller), fault.Addr())
	os.Exit(128 + int(syscall.SIGSEGV))
}

func (f *frame) address(i int) address { return f.args[i] }
func (f *frame) int(i int) int         { return int(f.args[i]) }
func (f *frame) bool(i int) bool       { return f.args[i] != 0 }
func (f *frame) rank(i int) int        { return goRank(f.int(i)) }
func (f *frame) handle(i int) handle   { return handle(f.args[i]) }
func (f *frame) status(i int) *status  { return at[status](f.args[i]) }

func (f *frame) tag(i int) int {
	if f.int(i) == abi.ANY_TAG {
		return mpi.AnyTag
	}
	return f.int(i)
}

// handleAt returns the handle that an argument points to, or 0 if that is null.
func (f *frame) handleAt(i int) handle {
	if f.args[i] == 0 {
		return 0
	}
	return *at[handle](f.args[i])
}

func (f *frame) setHandle(i int, h handle) { *at[handle](f.args[i]) = h }
func (f *frame) setInt(i, n int)           { *at[int32](f.args[i]) = narrow(n) }
func (f *frame) setRank(i, rank int)       { f.setInt(i, cRank(rank)) }
func (f *frame) setBool(i int, b bool)     { f.setInt(i, bit(b)) }

func (f *frame) setWide(i, n int) {
	if n == mpi.Undefined {
		n = abi.UNDEFINED
	}
	*at[int](f.args[i]) = n
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func goRank(rank int) int {
	if rank < 0 {
		switch rank {
		case abi.ANY_SOURCE:
			return mpi.AnySource
		case abi.PROC_NULL:
			return mpi.ProcNull
		case abi.ROOT:
			return mpi.Root
		}
	}
	return rank
}

func cRank(rank int) int {
	switch rank {
	case mpi.AnySource:
		return abi.ANY_SOURCE
	case mpi.ProcNull:
		return abi.PROC_NULL
	}
	return rank
}

// null and invalid report whether an argument is bad, and note that for refuse.
func (f *frame) null(i int) bool { return f.args[i] == 0 }

func (f *frame) invalid(k *kind) bool {
	f.result = int(k.class)
	return true
}

// refuse fails a call that has a bad handle, or else a null pointer.
func (f *frame) refuse(s subject) {
	switch {
	case f.result == 0:
		f.fail(s, errorf(abi.ERR_ARG, "a pointer is null"))
	case stage.Load() != running && f.result != abi.ERR_INFO:
		f.fail(s, errNotRunning)
	default:
		f.fail(s, errorf(class(f.result), "the handle is null, freed or no handle at all"))
	}
}

// end ends a call.
func (f *frame) end(s subject, err error) {
	if err != nil {
		f.fail(s, err)
	}
}

// decline ends a missing call of the tool interface, whose errors go to no handler.
func (f *frame) decline() { f.result = abi.ERR_UNSUPPORTED_OPERATION }

package capi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// An errhandler keeps its handle for as long as the program or a subject has it.
type errhandler struct {
	object
	function function // 0 if it is predefined
	serves   class    // that of the bad handles of its subjects
	users    atomic.Int64
}

var errhandlers = table[errhandler, *errhandler]{kind: kind{abi.ERRHANDLER_NULL, abi.ERR_ERRHANDLER}}

func init() {
	for _, h := range []handle{abi.ERRORS_ARE_FATAL, abi.ERRORS_ABORT, abi.ERRORS_RETURN} {
		errhandlers.define(h, new(errhandler))
	}
}

// newErrhandler makes one for the subjects of a table.
func newErrhandler(f function, subjects *kind) (*errhandler, error) {
	if f == 0 {
		return nil, errorf(abi.ERR_ARG, "the function is null")
	}
	return (&errhandler{function: f, serves: subjects.class}).hold(), nil
}

func (h *errhandler) hold() *errhandler {
	h.users.Add(1)
	return h
}

func (h *errhandler) release() {
	if h != nil && h.users.Add(-1) == 0 {
		errhandlers.free(h)
	}
}

// A subject is a communicator, window or file: something that errors are raised on.
type subject interface {
	// errorHandler returns the handle and the handler, which is nil if the subject is.
	errorHandler() (handle, *errhandler)
}

// A guard is a subject's error handler. The zero guard has MPI_ERRORS_ARE_FATAL.
type guard struct{ handler atomic.Pointer[errhandler] }

func (g *guard) get() *errhandler {
	if h := g.handler.Load(); h != nil {
		return h
	}
	return errhandlers.get(abi.ERRORS_ARE_FATAL)
}

// set replaces the handler of a subject in a table.
func (g *guard) set(h *errhandler, subjects *kind) error {
	if h.function != 0 && h.serves != subjects.class {
		return errorf(abi.ERR_ERRHANDLER, "it was made for another kind of object")
	}
	g.handler.Swap(h.hold()).release()
	return nil
}

// drop is for a subject that is freed. Its requests may still raise errors.
func (g *guard) drop() { g.handler.Load().release() }

// A blamed error goes to the handler of its own subject.
type blamed struct {
	error
	subject subject
	code    class // what the handler is told, unless it is 0
	quiet   bool  // the call succeeds if the handler returns
}

func (b *blamed) Unwrap() error { return b.error }

// blame returns err, which may be nil, as an error of s.
func blame(s subject, err error) error {
	if err == nil {
		return nil
	}
	return &blamed{error: err, subject: s}
}

// invoke returns the error by which a program calls the handler of s.
func invoke(s subject, code int) error {
	c, _ := describe(code)
	return &blamed{error: errorf(class(code), "the program has raised it (%s)", c.text), subject: s, quiet: true}
}

// fail raises an error.
func (f *frame) fail(s subject, err error) {
	if world == nil && errors.Is(err, mpi.ErrComm) {
		err = errNotRunning
	}
	name, quiet := calls[f.function].name, false
	f.result = int(classOf(err))
	f.code = f.result
	if b, ok := errors.AsType[*blamed](err); ok {
		s, quiet, f.code = b.subject, b.quiet, cmp.Or(int(b.code), f.code)
	}
	var h *errhandler
	if s != nil {
		f.subject, h = s.errorHandler()
	}
	if h == nil {
		f.subject, h = fallback().errorHandler()
	}
	if h == nil || h.function == 0 && h.handle != abi.ERRORS_RETURN {
		fatal(name, err)
	}
	if f.handler = h.function; quiet {
		f.result = abi.SUCCESS
	} else {
		remember(class(f.code), explain(name, err))
	}
}

// fallback returns the subject of the errors that have none. That is MPI_COMM_SELF if the
// program has given it a handler, and otherwise MPI_COMM_WORLD, as before MPI-4.
func fallback() *comm {
	if self := comms.get(abi.COMM_SELF); self != nil && self.guard.handler.Load() != nil {
		return self
	}
	return comms.get(abi.COMM_WORLD)
}

// fatal ends the job for an error.
func fatal(call string, err error) {
	host.flush.run()
	fmt.Fprintln(os.Stderr, "parley:", explain(call, err))
	abort(int(classOf(err)))
}

func mpiErrhandlerFree(h *errhandler) (*errhandler, error) {
	h.release()
	return nil, nil
}

func mpiCommCreateErrhandler(f function) (*errhandler, error) { return newErrhandler(f, &comms.kind) }
func mpiCommSetErrhandler(c *comm, h *errhandler) error       { return c.guard.set(h, &comms.kind) }
func mpiCommGetErrhandler(c *comm) (*errhandler, error)       { return c.guard.get().hold(), nil }
func mpiCommCallErrhandler(c *comm, code int) error           { return invoke(c, code) }

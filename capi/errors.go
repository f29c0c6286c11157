package capi

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A class is an error code. Those that Parley raises are all their own classes.
type class int

func (c class) Error() string {
	if uint(c) < uint(len(abi.Meanings)) {
		return abi.Meanings[c]
	}
	return fmt.Sprint("error code ", int(c))
}

// errorf returns an error of class c.
func errorf(c class, format string, args ...any) error {
	return fmt.Errorf("%w: %s", c, fmt.Sprintf(format, args...))
}

var (
	errMissing    = errorf(abi.ERR_UNSUPPORTED_OPERATION, "Parley lacks this function")
	errNotRunning = errors.New("the call comes before MPI_Init or after MPI_Finalize")
)

// classes sorts the errors of package mpi. The first that fits counts.
var classes = []struct {
	err   error
	class class
}{
	{fs.ErrNotExist, abi.ERR_NO_SUCH_FILE}, {fs.ErrExist, abi.ERR_FILE_EXISTS}, {fs.ErrPermission, abi.ERR_ACCESS},
	{syscall.ENOSPC, abi.ERR_NO_SPACE}, {syscall.EDQUOT, abi.ERR_QUOTA}, {syscall.EROFS, abi.ERR_READ_ONLY},
	{syscall.ENAMETOOLONG, abi.ERR_BAD_FILE}, {syscall.ENOTDIR, abi.ERR_BAD_FILE}, {syscall.EISDIR, abi.ERR_BAD_FILE},
	{mpi.ErrIO, abi.ERR_IO}, {mpi.ErrFile, abi.ERR_FILE}, {mpi.ErrFileMode, abi.ERR_AMODE}, {mpi.ErrAccess, abi.ERR_ACCESS},
	{mpi.ErrWin, abi.ERR_WIN}, {mpi.ErrAssert, abi.ERR_ASSERT}, {mpi.ErrDisp, abi.ERR_DISP}, {mpi.ErrSize, abi.ERR_SIZE},
	{mpi.ErrLockType, abi.ERR_LOCKTYPE}, {mpi.ErrRMASync, abi.ERR_RMA_SYNC}, {mpi.ErrRMARange, abi.ERR_RMA_RANGE},
	{mpi.ErrRMAAttach, abi.ERR_RMA_ATTACH}, {mpi.ErrRMAShared, abi.ERR_RMA_SHARED}, {mpi.ErrRMAFlavor, abi.ERR_RMA_FLAVOR},
	{mpi.ErrTruncate, abi.ERR_TRUNCATE}, {mpi.ErrBuffer, abi.ERR_BUFFER}, {mpi.ErrType, abi.ERR_TYPE}, {mpi.ErrOp, abi.ERR_OP},
	{mpi.ErrComm, abi.ERR_COMM}, {mpi.ErrGroup, abi.ERR_GROUP}, {mpi.ErrRank, abi.ERR_RANK}, {mpi.ErrRoot, abi.ERR_ROOT},
	{mpi.ErrTag, abi.ERR_TAG}, {mpi.ErrRequest, abi.ERR_REQUEST}, {mpi.ErrTopology, abi.ERR_TOPOLOGY}, {mpi.ErrDims, abi.ERR_DIMS},
	{mpi.ErrKey, abi.ERR_KEYVAL}, {mpi.ErrMismatch, abi.ERR_NOT_SAME}, {mpi.ErrArg, abi.ERR_ARG},
}

func classOf(err error) class {
	if err == nil {
		return abi.SUCCESS
	}
	if c, ok := errors.AsType[class](err); ok {
		return c
	}
	for _, c := range classes {
		if errors.Is(err, c.err) {
			return c.class
		}
	}
	return abi.ERR_OTHER
}

// explain words the error of a call as a C programmer knows it.
func explain(call string, err error) string {
	if e, ok := errors.AsType[*mpi.Error](err); ok && e.Error() == err.Error() {
		err = &mpi.Error{Call: call, Rank: e.Rank, Peer: e.Peer, Tag: e.Tag, Err: e.Err}
		return err.Error()[len("mpi: "):]
	}
	return call + ": " + err.Error()
}

// codes has the program's own error codes and classes, and what last went wrong in
// each of the standard's.
var codes struct {
	sync.Mutex
	added  map[int]*code
	latest [len(abi.Meanings)]string
}

type code struct {
	class int
	text  string
}

func remember(c class, text string) {
	codes.Lock()
	defer codes.Unlock()
	if uint(c) < uint(len(codes.latest)) {
		codes.latest[c] = text
	}
}

// findCodeLocked returns a code of the program's own.
func findCodeLocked(n int) (*code, error) {
	if c := codes.added[n]; c != nil {
		return c, nil
	}
	return nil, errorf(abi.ERR_ARG, "%d is no error code that the program has added", n)
}

// describe returns the class and the text of any code.
func describe(n int) (code, error) {
	codes.Lock()
	defer codes.Unlock()
	switch {
	case uint(n) < uint(len(abi.Meanings)):
		return code{n, cmp.Or(codes.latest[n], abi.Meanings[n])}, nil
	case abi.T_ERR_CANNOT_INIT <= n && n <= abi.T_ERR_PVAR_NO_ATOMIC || n == abi.ERR_LASTCODE:
		return code{n, class(n).Error()}, nil
	}
	c, err := findCodeLocked(n)
	if err != nil {
		return code{class: abi.ERR_UNKNOWN}, err
	}
	return *c, nil
}

func mpiErrorClass(n int) (int, error) {
	c, err := describe(n)
	return c.class, err
}

func mpiErrorString(n int, out text) (int, error) {
	c, err := describe(n)
	return out.put(c.text, abi.MAX_ERROR_STRING), err
}

// addCodeLocked adds a code to a class, or if that is 0, adds a class.
func addCodeLocked(class int) int {
	n := abi.ERR_LASTCODE + 1
	for codes.added[n] != nil {
		n++
	}
	if codes.added == nil {
		codes.added = make(map[int]*code)
	}
	codes.added[n] = &code{class: cmp.Or(class, n)}
	if class == 0 {
		facts[abi.LASTUSEDCODE] = max(facts[abi.LASTUSEDCODE], int32(n))
	}
	return n
}

func mpiAddErrorClass() (int, error) {
	codes.Lock()
	defer codes.Unlock()
	return addCodeLocked(0), nil
}

func mpiAddErrorCode(class int) (int, error) {
	if c, _ := describe(class); c.class != class || class == abi.SUCCESS {
		return 0, errorf(abi.ERR_ARG, "%d is no error class", class)
	}
	codes.Lock()
	defer codes.Unlock()
	return addCodeLocked(class), nil
}

// changeCode applies change to a code of the program's own.
func changeCode(n int, change func(*code) error) error {
	codes.Lock()
	defer codes.Unlock()
	c, err := findCodeLocked(n)
	if err != nil {
		return err
	}
	return change(c)
}

func mpiAddErrorString(n int, s string) error {
	return changeCode(n, func(c *code) error { c.text = s; return nil })
}

func mpiRemoveErrorString(n int) error { return mpiAddErrorString(n, "") }
func mpiRemoveErrorCode(n int) error   { return removeCode(n, false) }
func mpiRemoveErrorClass(n int) error  { return removeCode(n, true) }

func removeCode(n int, isClass bool) error {
	return changeCode(n, func(c *code) error {
		if isClass != (c.class == n) || c.text != "" {
			return errorf(abi.ERR_ARG, "%d still has a string, or is not of the kind that the call removes", n)
		}
		last := abi.ERR_LASTCODE
		for other, o := range codes.added {
			if other != n && o.class == n {
				return errorf(abi.ERR_ARG, "the class %d still has the code %d", n, other)
			} else if other != n && o.class == other {
				last = max(last, other)
			}
		}
		delete(codes.added, n)
		facts[abi.LASTUSEDCODE] = int32(last)
		return nil
	})
}

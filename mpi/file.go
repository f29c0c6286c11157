package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/parley-mpi/parley/internal/fileio"
	"github.com/parley-mpi/parley/internal/layout"
)

// The classes of error that concern files.
var (
	// ErrFile means that a File is nil or closed.
	ErrFile = errors.New("invalid file")
	// ErrFileMode means that the modes given to OpenFile do not go together.
	ErrFileMode = errors.New("invalid file mode")
	// ErrAccess means that the mode of a file does not allow a call.
	ErrAccess = errors.New("not allowed by the file's mode")
	// ErrIO means that the system has refused a call. The error also wraps the
	// system's, such as [os.ErrNotExist], even if that arose on another rank.
	ErrIO = errors.New("file error")
)

// A FileMode says how a file is opened. It has exactly one of the first three
// modes, and any of the others.
type FileMode int

// The modes of a file.
const (
	ModeReadOnly FileMode = 1 << iota
	ModeWriteOnly
	ModeReadWrite
	ModeCreate        // create the file if it does not exist
	ModeExclusive     // with ModeCreate, fail if it does
	ModeDeleteOnClose // delete it when it is closed
	ModeUniqueOpen    // nobody else has it open meanwhile; see [File]
	ModeSequential    // only the shared pointer is used, and never moved back
	ModeAppend        // all pointers start at its end
	modeLimit
)

// flags returns those of [os.OpenFile], for the rank that opens the file first.
func (m FileMode) flags() (flags int, err error) {
	switch access := m & (ModeReadOnly | ModeWriteOnly | ModeReadWrite); {
	case m < 0 || m >= modeLimit:
		err = fmt.Errorf("%w: %#x has unknown bits", ErrFileMode, int(m))
	case access == ModeReadOnly && m&(ModeCreate|ModeExclusive) != 0:
		err = fmt.Errorf("%w: a file that is only read cannot be created", ErrFileMode)
	case access == ModeReadWrite && m&ModeSequential != 0:
		err = fmt.Errorf("%w: a sequential file is either read or written", ErrFileMode)
	case access == ModeWriteOnly:
		flags = os.O_WRONLY
	case access == ModeReadWrite:
		flags = os.O_RDWR
	case access != ModeReadOnly:
		err = fmt.Errorf("%w: give one of ModeReadOnly, ModeWriteOnly and ModeReadWrite", ErrFileMode)
	}
	if m&ModeCreate != 0 {
		if flags |= os.O_CREATE; m&ModeExclusive != 0 {
			flags |= os.O_EXCL
		}
	}
	return flags, err
}

// A File is one rank's handle on a file that a group has opened together. The
// rank sees the part that its view selects (see [File.SetView]), and offsets
// count the view's elements, which at first are bytes.
//
// An access starts at an explicit offset, at the rank's own pointer, or at a
// pointer that the ranks share. A pointer moves by all that was asked for. A read
// that meets the end of the file is no error, and its Status counts what it got.
//
// Collective accesses, whose names end in All, merge the small pieces of views with
// gaps into large ones. A rank may do its part before the others have called, so the call
// does not order it after their earlier accesses. If the system fails one rank
// in a collective call, all get the error.
//
// A write touches no byte but its own. On Linux's local file systems, small
// pieces with gaps between them go through a mapping; elsewhere each costs a
// system call. With ModeReadWrite and ModeUniqueOpen, small gaps are instead read
// and written back where no other rank can be writing them, on any file system.
//
// Ranks on several hosts need a file system that the hosts share, unless they only
// read copies of one length. On NFS, Linux ranks lock the bytes of each system
// call, so that no host's cache hides or undoes another's writes.
type File struct {
	comm   *Comm // that it was opened on
	peers  filePeers
	os     *os.File
	io     fileio.File
	path   string
	mode   FileMode
	shared sharedPointer

	turns     turns          // of collective calls
	pending   sync.WaitGroup // accesses that have begun
	delegated sync.Map       // by Request, the rest of each nonblocking access that no goroutine has taken up

	mu       sync.Mutex
	closed   bool
	view     *fileView
	position int // of the rank's own pointer
	atomic   bool
}

// OpenFile opens a file for all ranks, or for none. They give the same mode, and
// names of the same file. It is collective.
func (c *Comm) OpenFile(name string, mode FileMode) (_ *File, err error) {
	const call = "OpenFile"
	if c.observed() {
		defer c.observe(call, Undefined, Undefined, 0).end(&err)
	}
	if err := c.checkIntra(); err != nil {
		return nil, c.failed(call, err)
	}
	private, err := c.privateDup()
	if err != nil {
		return nil, c.adopt(call, err)
	}
	f := &File{comm: c, peers: filePeers{Comm: private, call: call}, mode: mode}
	if err := f.open(name); err != nil {
		f.os.Close()
		return nil, c.adopt(call, err)
	}
	return f, nil
}

func (f *File) open(name string) error {
	flags, err := f.mode.flags()
	if err := f.peers.agreeOn("mode", int(f.mode), err); err != nil {
		return err
	}
	if f.peers.rank == 0 {
		err = f.attach(name, flags)
	}
	if err := f.peers.agree(err); err != nil {
		return err
	}
	if f.peers.rank != 0 {
		err = f.explainAbsence(f.attach(name, flags&^(os.O_CREATE|os.O_EXCL)))
	}
	if err := f.peers.agree(err); err != nil {
		return err
	}
	if _, spread := f.peers.elsewhere(); spread {
		if err := f.checkSameFile(name); err != nil {
			return err
		}
	}
	if f.view, err = newFileView(0, Layout{}, Layout{}, Native); err != nil {
		return err
	}
	return f.shared.create(f.peers.Comm, name, f.position)
}

func (f *File) attach(name string, flags int) (err error) {
	// Only a file that may be read can be mapped.
	if flags&os.O_WRONLY != 0 {
		f.os, _ = os.OpenFile(name, flags&^os.O_WRONLY|os.O_RDWR, 0o666)
	}
	if f.os == nil {
		f.os, err = os.OpenFile(name, flags, 0o666)
	}
	if err == nil {
		_, spread := f.peers.elsewhere()
		f.io.Use(f.os, spread, flags&os.O_WRONLY != 0)
		f.path, err = filepath.Abs(name)
	}
	if err == nil && f.mode&ModeAppend != 0 {
		f.position, err = f.io.Size()
	}
	return ioError(err)
}

func ioError(err error) error {
	if _, ours := errors.AsType[*Error](err); ours || err == nil {
		return err
	}
	return fmt.Errorf("%w: %w", ErrIO, err)
}

// DeleteFile deletes a file. It is local.
func DeleteFile(name string) error { return localError("DeleteFile", ioError(os.Remove(name))) }

// Close waits for the accesses that have begun, and closes the file. What was
// written is then visible to whoever opens the file, but only [File.Sync] makes
// it survive a crash. It is collective.
func (f *File) Close() error {
	return f.together("Close", func() error {
		f.mu.Lock()
		f.closed = true
		f.mu.Unlock()
		f.pending.Wait()
		err := f.peers.agree(ioError(f.os.Close()))
		if f.mode&ModeDeleteOnClose != 0 {
			err = cmp.Or(err, f.peers.atRoot(func() error { return ioError(os.Remove(f.path)) }))
		}
		return cmp.Or(err, f.shared.free())
	})
}

// Sync writes the file through to its device. Afterwards every rank reads what
// any has written before. It is collective.
func (f *File) Sync() error {
	return f.together("Sync", func() (err error) {
		if f.mode&ModeReadOnly == 0 {
			err = ioError(f.os.Sync())
		}
		return f.peers.agree(err)
	})
}

// Size returns the length of the file in bytes.
func (f *File) Size() (int, error) {
	if err := f.check(); err != nil {
		return 0, f.failed("Size", err)
	}
	size, err := f.io.Size()
	return size, f.failed("Size", ioError(err))
}

// SetSize cuts or extends the file to so many bytes. It is collective.
func (f *File) SetSize(size int) error {
	return f.resize("SetSize", size, func() error { return f.os.Truncate(int64(size)) })
}

// Preallocate makes sure of storage for the first size bytes, by writing them,
// and extends the file with zeros if it is shorter. It is collective.
func (f *File) Preallocate(size int) error {
	return f.resize("Preallocate", size, func() error { return f.io.Preallocate(size, f.mode&ModeReadWrite != 0) })
}

func (f *File) resize(call string, size int, change func() error) error {
	return f.together(call, func() error {
		err := cmp.Or(f.allows(true), f.allowsSeeking(), checkOffset("size", size))
		if err := f.peers.agreeOn("size", size, err); err != nil {
			return err
		}
		return f.peers.atRoot(func() error { return ioError(change()) })
	})
}

// SetAtomicity turns atomic mode on or off. In that mode, accesses through the
// group's handles take effect one at a time, so that those which overlap do not
// mix. It is collective.
func (f *File) SetAtomicity(atomic bool) error {
	return f.together("SetAtomicity", func() error {
		err := f.peers.agreeOn("atomicity", int(bit(atomic)), nil)
		if err == nil {
			f.mu.Lock()
			f.atomic = atomic
			f.mu.Unlock()
		}
		return err
	})
}

// Atomicity reports whether the file is in atomic mode.
func (f *File) Atomicity() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.atomic
}

// Mode returns the mode that the file was opened with.
func (f *File) Mode() FileMode {
	if f == nil {
		return 0
	}
	return f.mode
}

// Group returns the ranks that opened the file.
func (f *File) Group() Group {
	if f == nil {
		return Group{}
	}
	return f.peers.Group()
}

// together makes a collective call, once those that began before it have ended.
func (f *File) together(call string, body func() error) (err error) {
	if f.observed() {
		defer f.comm.observe(call, Undefined, Undefined, 0).end(&err)
	}
	if f == nil {
		return f.failed(call, f.check())
	}
	f.turns.await(f.turns.take())
	defer f.turns.pass()
	if err = f.check(); err == nil {
		f.peers.call = call
		err = body()
	}
	return f.failed(call, err)
}

func (f *File) check() error {
	err := f.lock()
	if err == nil {
		f.mu.Unlock()
	}
	return err
}

// lock takes f.mu, unless it fails because f is not open.
func (f *File) lock() error {
	if f == nil {
		return fmt.Errorf("%w: it is nil", ErrFile)
	}
	if f.mu.Lock(); f.closed {
		f.mu.Unlock()
		return fmt.Errorf("%w: it has been closed", ErrFile)
	}
	return nil
}

func (f *File) allows(write bool) error {
	switch {
	case write && f.mode&ModeReadOnly != 0:
		return fmt.Errorf("%w: it has ModeReadOnly", ErrAccess)
	case !write && f.mode&ModeWriteOnly != 0:
		return fmt.Errorf("%w: it has ModeWriteOnly", ErrAccess)
	}
	return nil
}

func (f *File) allowsSeeking() error {
	if f.mode&ModeSequential != 0 {
		return fmt.Errorf("%w: it has ModeSequential", ErrAccess)
	}
	return nil
}

func checkOffset(what string, n int) error {
	if uint(n) > layout.MaxBytes {
		return fmt.Errorf("%w: the %s %d is negative or too large", ErrArg, what, n)
	}
	return nil
}

func (f *File) observed() bool { return f != nil && f.comm.observed() }

// communicator returns nil for a nil file.
func (f *File) communicator() *Comm {
	if f == nil {
		return nil
	}
	return f.comm
}

func (f *File) failed(call string, err error) error { return f.communicator().adopt(call, err) }

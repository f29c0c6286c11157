package capi

import (
	"cmp"
	"errors"
	"io"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type file struct {
	object
	*mpi.File
	guard guard
	name  string
	mode  int

	// The view, as the program gave it.
	etype, filetype *datatype
	representation  string
	converts        bool

	split *splitAccess // the one that has begun, if any
}

var files = table[file, *file]{kind: kind{abi.FILE_NULL, abi.ERR_FILE}}

// noFile stands for MPI_FILE_NULL. Its handler gets the errors that have no file, and is
// the first of every file.
var noFile = &file{object: object{abi.FILE_NULL}}

func (f *file) errorHandler() (handle, *errhandler) {
	if f = cmp.Or(f, noFile); f.guard.handler.Load() == nil {
		return f.handle, errhandlers.get(abi.ERRORS_RETURN)
	}
	return f.handle, f.guard.get()
}

var fileModes = []flag[mpi.FileMode]{
	{abi.MODE_RDONLY, mpi.ModeReadOnly}, {abi.MODE_WRONLY, mpi.ModeWriteOnly}, {abi.MODE_RDWR, mpi.ModeReadWrite},
	{abi.MODE_CREATE, mpi.ModeCreate}, {abi.MODE_EXCL, mpi.ModeExclusive}, {abi.MODE_DELETE_ON_CLOSE, mpi.ModeDeleteOnClose},
	{abi.MODE_UNIQUE_OPEN, mpi.ModeUniqueOpen}, {abi.MODE_SEQUENTIAL, mpi.ModeSequential}, {abi.MODE_APPEND, mpi.ModeAppend},
}

func mpiFileOpen(c *comm, name string, mode int, _ *info) (*file, error) {
	opened, err := c.OpenFile(name, goFlags(mode, fileModes))
	if err != nil {
		return nil, blame(noFile, err)
	}
	bytes := datatypes.get(abi.BYTE)
	f := &file{File: opened, name: name, mode: mode, etype: bytes, filetype: bytes, representation: "native"}
	_, h := noFile.errorHandler()
	return f, f.guard.set(h, &files.kind)
}

// Even a close that fails ends the use of the file.
func mpiFileClose(f *file) (*file, error) {
	err := f.Close()
	f.guard.drop()
	files.free(f)
	return nil, err
}

func mpiFileDelete(name string, _ *info) error { return blame(noFile, mpi.DeleteFile(name)) }

func mpiFileGetSize(f *file) (int, error)          { return f.Size() }
func mpiFileSetSize(f *file, size int) error       { return f.SetSize(size) }
func mpiFilePreallocate(f *file, size int) error   { return f.Preallocate(size) }
func mpiFileSync(f *file) error                    { return f.Sync() }
func mpiFileGetAmode(f *file) (int, error)         { return f.mode, nil }
func mpiFileGetGroup(f *file) (*group, error)      { return newGroup(f.Group(), nil) }
func mpiFileSetAtomicity(f *file, flag bool) error { return f.SetAtomicity(flag) }
func mpiFileGetAtomicity(f *file) (bool, error)    { return f.Atomicity(), nil }

// Parley takes no hints for files.
func mpiFileSetInfo(*file, *info) error     { return nil }
func mpiFileGetInfo(f *file) (*info, error) { return newInfo("filename", f.name).inUse(), nil }

var representations = map[string]mpi.Representation{"native": mpi.Native, "internal": mpi.Native, "external32": mpi.External32}

func mpiFileSetView(f *file, disp int, etype, filetype *datatype, name string, _ *info) error {
	if disp == abi.DISPLACEMENT_CURRENT {
		disp = mpi.DisplacementCurrent
	}
	var refusal error
	representation, known := representations[name]
	if !known {
		refusal = errorf(abi.ERR_UNSUPPORTED_DATAREP, "%q is not native, internal or external32", name)
	} else if filetype.wire.Descends() {
		refusal = errorf(abi.ERR_IO, "the displacements of the filetype decrease")
	}
	if refusal != nil {
		_ = f.SetView(disp, etype.wire, filetype.wire, -1) // so that it fails on the other ranks too
		return refusal
	}
	converts, unit, tile := representation != mpi.Native, etype.wire, filetype.wire
	if converts {
		unit, tile = etype.typed, filetype.typed
	}
	err := f.SetView(disp, unit, tile, representation)
	if errors.Is(err, mpi.ErrType) { // the standard leaves the class open, and this is ROMIO's
		return errorf(abi.ERR_IO, "%v", errors.Unwrap(err))
	} else if err == nil {
		f.etype, f.filetype, f.representation, f.converts = etype, filetype, name, converts
	}
	return err
}

func mpiFileGetView(f *file, representation text) (disp int, etype, filetype *datatype, err error) {
	disp, _, _, _ = f.View()
	representation.put(f.representation, abi.MAX_DATAREP_STRING)
	return disp, f.etype.clone(), f.filetype.clone(), nil
}

func mpiFileGetTypeExtent(f *file, t *datatype) (int, error) { return f.TypeExtent(t.typed) }

func goWhence(whence int) int {
	switch whence {
	case abi.SEEK_SET:
		return io.SeekStart
	case abi.SEEK_CUR:
		return io.SeekCurrent
	case abi.SEEK_END:
		return io.SeekEnd
	case io.SeekStart, io.SeekCurrent, io.SeekEnd: // which mean nothing in C
		return -1
	}
	return whence
}

func mpiFileSeek(f *file, offset, whence int) error { return f.Seek(offset, goWhence(whence)) }
func mpiFileSeekShared(f *file, offset, whence int) error {
	return f.SeekShared(offset, goWhence(whence))
}
func mpiFileGetPosition(f *file) (int, error)               { return f.Position() }
func mpiFileGetPositionShared(f *file) (int, error)         { return f.PositionShared() }
func mpiFileGetByteOffset(f *file, offset int) (int, error) { return f.ByteOffset(offset) }

func mpiFileCreateErrhandler(f function) (*errhandler, error) { return newErrhandler(f, &files.kind) }
func mpiFileSetErrhandler(f *file, h *errhandler) error {
	return cmp.Or(f, noFile).guard.set(h, &files.kind)
}
func mpiFileCallErrhandler(f *file, code int) error { return invoke(f, code) }

func mpiFileGetErrhandler(f *file) (*errhandler, error) {
	_, h := f.errorHandler()
	return h.hold(), nil
}

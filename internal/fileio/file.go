package fileio

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/internal/layout"
)

const (
	// windowSize is the most of a file that a rank holds at once. It fits the
	// second-level cache, along with the data that passes through.
	windowSize = 512 << 10

	// A system call costs about as much as moving this many more bytes in another.
	callBytes = 16 << 10
)

// Storage is what a File needs of an [os.File].
type Storage interface {
	io.ReaderAt
	io.WriterAt
	Stat() (fs.FileInfo, error)
}

// A File is one rank's handle on a file. It is safe for concurrent use.
type File struct {
	Storage
	mappable  *os.File     // the same file, if pieces may be stored through a mapping
	writing   sync.RWMutex // held exclusively while gaps are written back
	scratches sync.Pool
}

// A scratch is the memory that an access works in.
type scratch struct {
	window  []byte
	last    [1]byte
	stencil layout.Stencil
	exchange
}

func (f *File) scratch() *scratch {
	if s, ok := f.scratches.Get().(*scratch); ok {
		return s
	}
	return new(scratch)
}

// resize gives *x the length n, and any contents.
func resize[T any](x *[]T, n int) []T {
	*x = slices.Grow((*x)[:0], n)[:n]
	return *x
}

// Size returns the length of the file.
func (f *File) Size() (int, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return int(info.Size()), nil
}

// transfer is a write, or a read to which the end of the file is no error.
func (f *File) transfer(write bool, b []byte, offset int) (n int, err error) {
	if write {
		return f.WriteAt(b, int64(offset))
	}
	if n, err = f.ReadAt(b, int64(offset)); errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// load fills b from the file, and with zeros past its end.
func (f *File) load(b []byte, offset int) error {
	n, err := f.transfer(false, b, offset)
	clear(b[n:])
	return err
}

// Preallocate writes the first size bytes of the file as they are, or as zeros
// past its end. Unless the file is readable, it leaves out what is there.
func (f *File) Preallocate(size int, readable bool) (err error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	at, window := 0, make([]byte, min(size, windowSize))
	if !readable {
		at, err = f.Size()
	}
	for ; at < size && err == nil; at += len(window) {
		if window = window[:min(len(window), size-at)]; readable {
			err = f.load(window, at)
		}
		if err == nil {
			_, err = f.transfer(true, window, at)
		}
	}
	return err
}

package mpi

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/fileio"
)

// A Spy counts the reads and writes of a File, and fails them if Err is set.
type Spy struct {
	fileio.Storage
	Calls atomic.Int64
	Err   error
}

func (f *File) Spy() *Spy {
	s := &Spy{Storage: f.io.Storage}
	f.io.Storage = s
	return s
}

func (s *Spy) ReadAt(b []byte, offset int64) (int, error) { return s.pass(s.Storage.ReadAt, b, offset) }
func (s *Spy) WriteAt(b []byte, offset int64) (int, error) {
	return s.pass(s.Storage.WriteAt, b, offset)
}

func (s *Spy) pass(call func([]byte, int64) (int, error), b []byte, offset int64) (int, error) {
	if s.Calls.Add(1); s.Err != nil {
		return 0, s.Err
	}
	return call(b, offset)
}

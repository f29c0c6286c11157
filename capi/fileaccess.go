package capi

import "github.com/parley-mpi/parley/mpi"

// data returns the buffer of an access, and the bytes in one of its elements.
func (f *file) data(base address, count int, t *datatype) (buf mpi.Buffer, unit int) {
	if !f.converts {
		return t.buffer(base, count), t.unit
	}
	buf = t.operand(base, count)
	return buf, count * t.Size / max(buf.Len(), 1)
}

func (f *file) access(move func(mpi.Buffer) (mpi.Status, error), base address, count int, t *datatype, s *status) error {
	buf, unit := f.data(base, count, t)
	outcome, err := move(buf)
	s.set(outcome, unit)
	return err
}

func (f *file) launch(start func(mpi.Buffer) mpi.Request, base address, count int, t *datatype) (*request, error) {
	buf, unit := f.data(base, count, t)
	r, err := launched(f, start(buf), unit)
	if err == nil {
		r.peculiar = true
	}
	return r, err
}

func (f *file) accessAt(move func(int, mpi.Buffer) (mpi.Status, error), offset int, base address, count int, t *datatype, s *status) error {
	return f.access(func(buf mpi.Buffer) (mpi.Status, error) { return move(offset, buf) }, base, count, t, s)
}

func (f *file) launchAt(start func(int, mpi.Buffer) mpi.Request, offset int, base address, count int, t *datatype) (*request, error) {
	return f.launch(func(buf mpi.Buffer) mpi.Request { return start(offset, buf) }, base, count, t)
}

func mpiFileRead(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.Read, base, count, t, s)
}

func mpiFileIread(f *file, base address, count int, t *datatype) (*request, error) {
	return f.launch(f.Iread, base, count, t)
}

func mpiFileReadAll(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.ReadAll, base, count, t, s)
}

func mpiFileIreadAll(f *file, base address, count int, t *datatype) (*request, error) {
	return f.launch(f.IreadAll, base, count, t)
}

func mpiFileReadShared(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.ReadShared, base, count, t, s)
}

func mpiFileIreadShared(f *file, base address, count int, t *datatype) (*request, error) {
	return f.launch(f.IreadShared, base, count, t)
}

func mpiFileReadOrdered(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.ReadOrdered, base, count, t, s)
}

func mpiFileReadAt(f *file, offset int, base address, count int, t *datatype, s *status) error {
	return f.accessAt(f.ReadAt, offset, base, count, t, s)
}

func mpiFileIreadAt(f *file, offset int, base address, count int, t *datatype) (*request, error) {
	return f.launchAt(f.IreadAt, offset, base, count, t)
}

func mpiFileReadAtAll(f *file, offset int, base address, count int, t *datatype, s *status) error {
	return f.accessAt(f.ReadAtAll, offset, base, count, t, s)
}

func mpiFileIreadAtAll(f *file, offset int, base address, count int, t *datatype) (*request, error) {
	return f.launchAt(f.IreadAtAll, offset, base, count, t)
}

func mpiFileWrite(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.Write, base, count, t, s)
}

func mpiFileIwrite(f *file, base address, count int, t *datatype) (*request, error) {
	return f.launch(f.Iwrite, base, count, t)
}

func mpiFileWriteAll(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.WriteAll, base, count, t, s)
}

func mpiFileIwriteAll(f *file, base address, count int, t *datatype) (*request, error) {
	return f.launch(f.IwriteAll, base, count, t)
}

func mpiFileWriteShared(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.WriteShared, base, count, t, s)
}

func mpiFileIwriteShared(f *file, base address, count int, t *datatype) (*request, error) {
	return f.launch(f.IwriteShared, base, count, t)
}

func mpiFileWriteOrdered(f *file, base address, count int, t *datatype, s *status) error {
	return f.access(f.WriteOrdered, base, count, t, s)
}

func mpiFileWriteAt(f *file, offset int, base address, count int, t *datatype, s *status) error {
	return f.accessAt(f.WriteAt, offset, base, count, t, s)
}

func mpiFileIwriteAt(f *file, offset int, base address, count int, t *datatype) (*request, error) {
	return f.launchAt(f.IwriteAt, offset, base, count, t)
}

func mpiFileWriteAtAll(f *file, offset int, base address, count int, t *datatype, s *status) error {
	return f.accessAt(f.WriteAtAll, offset, base, count, t, s)
}

func mpiFileIwriteAtAll(f *file, offset int, base address, count int, t *datatype) (*request, error) {
	return f.launchAt(f.IwriteAtAll, offset, base, count, t)
}

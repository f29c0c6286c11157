package capi

import "github.com/parley-mpi/parley/capi/internal/abi"

// A splitAccess is a collective one between its two calls. As the standard allows, the
// first does all the work.
type splitAccess struct {
	name   string
	status status
}

func (f *file) begin(name string, access func(*status) error) error {
	if f.split != nil {
		return errorf(abi.ERR_IO, "MPI_File_%s_end must come first", f.split.name)
	}
	split := &splitAccess{name: name}
	err := access(&split.status)
	if err == nil {
		f.split = split
	}
	return err
}

func (f *file) end(name string, s *status) error {
	if f.split == nil || f.split.name != name {
		return errorf(abi.ERR_IO, "MPI_File_%s_begin must come first", name)
	}
	if s != nil {
		f.split.status.code = s.code
		*s = f.split.status
	}
	f.split = nil
	return nil
}

func mpiFileReadAllBegin(f *file, base address, count int, t *datatype) error {
	return f.begin("read_all", func(s *status) error { return mpiFileReadAll(f, base, count, t, s) })
}

func mpiFileReadAtAllBegin(f *file, offset int, base address, count int, t *datatype) error {
	return f.begin("read_at_all", func(s *status) error { return mpiFileReadAtAll(f, offset, base, count, t, s) })
}

func mpiFileReadOrderedBegin(f *file, base address, count int, t *datatype) error {
	return f.begin("read_ordered", func(s *status) error { return mpiFileReadOrdered(f, base, count, t, s) })
}

func mpiFileWriteAllBegin(f *file, base address, count int, t *datatype) error {
	return f.begin("write_all", func(s *status) error { return mpiFileWriteAll(f, base, count, t, s) })
}

func mpiFileWriteAtAllBegin(f *file, offset int, base address, count int, t *datatype) error {
	return f.begin("write_at_all", func(s *status) error { return mpiFileWriteAtAll(f, offset, base, count, t, s) })
}

func mpiFileWriteOrderedBegin(f *file, base address, count int, t *datatype) error {
	return f.begin("write_ordered", func(s *status) error { return mpiFileWriteOrdered(f, base, count, t, s) })
}

func mpiFileReadAllEnd(f *file, _ address, s *status) error      { return f.end("read_all", s) }
func mpiFileReadAtAllEnd(f *file, _ address, s *status) error    { return f.end("read_at_all", s) }
func mpiFileReadOrderedEnd(f *file, _ address, s *status) error  { return f.end("read_ordered", s) }
func mpiFileWriteAllEnd(f *file, _ address, s *status) error     { return f.end("write_all", s) }
func mpiFileWriteAtAllEnd(f *file, _ address, s *status) error   { return f.end("write_at_all", s) }
func mpiFileWriteOrderedEnd(f *file, _ address, s *status) error { return f.end("write_ordered", s) }

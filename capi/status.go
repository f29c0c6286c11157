package capi

import (
	"errors"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A status is an MPI_Status. Its methods that write do nothing if it is nil.
type status struct {
	source, tag, code int32
	low, high         uint32 // the bytes, in halves since a status is aligned only to 4
	cancelled         int32
	_                 [2]int32
}

// statuses is a C array of them, or MPI_STATUSES_IGNORE.
type statuses address

func (s statuses) at(i int) *status {
	if s == abi.STATUSES_IGNORE {
		return nil
	}
	return &array[status](address(s), i+1)[i]
}

func (s *status) bytes() int     { return int(s.low) | int(s.high)<<32 }
func (s *status) setBytes(n int) { s.low, s.high = uint32(n), uint32(n>>32) }

// set stores an outcome whose count is in elements of unit bytes.
func (s *status) set(outcome mpi.Status, unit int) {
	if s == nil {
		return
	}
	s.source, s.tag, s.cancelled = int32(cRank(outcome.Source)), int32(outcome.Tag), 0
	if outcome.Tag == mpi.AnyTag {
		s.tag = abi.ANY_TAG
	}
	s.setBytes(outcome.Count * unit)
}

// empty stores the status of a request that is null or inactive.
func (s *status) empty() {
	if s != nil {
		*s = status{source: abi.ANY_SOURCE, tag: abi.ANY_TAG}
	}
}

// cancel notes whether err is a cancellation, and returns it unless it is.
func (s *status) cancel(err error) error {
	if !errors.Is(err, mpi.ErrCancelled) {
		return err
	}
	if s != nil {
		s.cancelled = 1
	}
	return nil
}

func mpiGetCount(s *status, t *datatype) (int, error) {
	switch bytes := s.bytes(); {
	case bytes == 0:
		return 0, nil
	case t.Size == 0 || bytes%t.Size != 0:
		return mpi.Undefined, nil
	default:
		return bytes / t.Size, nil
	}
}

func mpiGetElements(s *status, t *datatype) (int, error) { return t.typed.Elements(s.bytes()), nil }

func mpiStatusSetElements(s *status, t *datatype, count int) error {
	if count < 0 {
		return errorf(abi.ERR_COUNT, "it is %d", count)
	}
	s.setBytes(t.bytesOf(count))
	return nil
}

func mpiTestCancelled(s *status) (bool, error)  { return s.cancelled != 0, nil }
func mpiStatusGetSource(s *status) (int, error) { return int(s.source), nil }
func mpiStatusGetTag(s *status) (int, error)    { return int(s.tag), nil }
func mpiStatusGetError(s *status) (int, error)  { return int(s.code), nil }

func mpiStatusSetCancelled(s *status, flag bool) error { s.cancelled = int32(bit(flag)); return nil }
func mpiStatusSetSource(s *status, source int) error   { s.source = int32(source); return nil }
func mpiStatusSetTag(s *status, tag int) error         { s.tag = int32(tag); return nil }
func mpiStatusSetError(s *status, code int) error      { s.code = int32(code); return nil }

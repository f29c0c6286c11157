package mpi

import (
	"errors"

	"github.com/parley-mpi/parley/internal/coll"
)

// ErrEncoding means that a value could not be encoded or decoded.
var ErrEncoding = errors.New("value cannot travel")

// SendValue sends any value that [encoding/gob] can encode, strings, maps and
// pointers included, to a [RecvValue]. It takes microseconds where [Send] takes
// nanoseconds. If the value cannot be encoded, the receive fails too.
//
// Gob's rules hold: unexported fields stay behind, an empty slice and a field
// that points to a zero arrive as nil, and the value must have no cycle.
// As with [RecvSlice], the encodings that a call receives must fit the host's memory.
func SendValue[T any](c *Comm, value T, dest, tag int) (err error) {
	const call = "SendValue"
	if c == nil {
		return c.failedWith(call, dest, tag, c.check())
	}
	message, fault := encode(c, value)
	if c.observed() {
		defer c.observe(call, dest, tag, len(message)).end(&err)
	}
	var r Request
	if err = c.checkTransfer(Slice(message), dest, tag, false); err == nil {
		r, err = c.startSend(standard, Slice(message), dest, tag)
	}
	if err == nil {
		if _, err = r.block(call); fault == nil {
			return err
		}
	}
	return c.failedWith(call, dest, tag, errors.Join(fault, err))
}

// RecvValue receives the value of a [SendValue]. The status counts the bytes of
// its encoding. From [ProcNull] comes the zero value.
func RecvValue[T any](c *Comm, source, tag int) (value T, status Status, err error) {
	const call = "RecvValue"
	if c.observed() {
		defer c.observe(call, source, tag, 0).end(&err)
	}
	message, status, err := recvUnknown[byte](c, call, source, tag)
	if err != nil || source == ProcNull {
		return value, status, err
	}
	value, err = decode[T](c, message, status.Source)
	return value, status, c.failedWith(call, status.Source, status.Tag, err)
}

// BcastValue returns the root's value on every rank, as [SendValue] would
// deliver it. The root gets its own back. If that cannot be encoded, the call
// fails on every rank. See [GatherSlices] on cancellation.
func BcastValue[T any](c *Comm, value T, root int) (_ T, err error) {
	if c.observed() {
		defer c.observe("BcastValue", root, Undefined, 0).end(&err)
	}
	s, length := &sequel{c: c, as: coll.BcastValue}, make([]int, 1)
	message := agreeToEncode(s, value, c.isRoot(root))
	length[0] = len(message)
	s.bcast(Slice(length), root)
	if message == nil {
		message = roomIn[byte](s, length[0])
	}
	s.bcast(Slice(message), root)
	if s.err != nil || c.isRoot(root) || root == ProcNull {
		return value, s.err
	}
	value, err = decode[T](c, message, root)
	return value, c.failed("BcastValue", err)
}

// GatherValue gives the root each rank's value, as [SendValue] would deliver
// it, and the other ranks nil. If any value cannot be encoded, the call fails on
// every rank. See [GatherSlices] on cancellation.
func GatherValue[T any](c *Comm, value T, root int) (_ []T, err error) {
	if c.observed() {
		defer c.observe("GatherValue", root, Undefined, 0).end(&err)
	}
	return gatherValues(&sequel{c: c, as: coll.GatherValue}, value, root)
}

// AllgatherValue is a [GatherValue] to every rank.
func AllgatherValue[T any](c *Comm, value T) (_ []T, err error) {
	if c.observed() {
		defer c.observe("AllgatherValue", Undefined, Undefined, 0).end(&err)
	}
	return gatherValues(&sequel{c: c, as: coll.AllgatherValue}, value, 0)
}

func gatherValues[T any](s *sequel, value T, root int) ([]T, error) {
	messages, err := gatherSlices(s, agreeToEncode(s, value, root >= 0), root)
	if messages == nil {
		return nil, err
	}
	values := make([]T, len(messages))
	for rank, message := range messages {
		if values[rank], err = decode[T](s.c, message, rank); err != nil {
			return nil, s.c.failed(s.as.String(), err)
		}
	}
	return values, nil
}

// agreeToEncode encodes the value of a rank that sends one. If any rank cannot,
// the sequel fails on all.
func agreeToEncode[T any](s *sequel, value T, sends bool) (message []byte) {
	call := s.as.String()
	if s.err = s.c.failed(call, s.c.check()); s.err != nil {
		return nil
	}
	var fault error
	if sends {
		message, fault = encode(s.c, value)
	}
	faulty := []int{-1}
	if fault != nil {
		faulty[0] = s.c.rank
	}
	err := s.c.everyone().allreduce(s.as, Slice(faulty), Max)
	switch {
	case fault != nil:
		err = fault
	case err == nil && faulty[0] >= 0:
		err = errUnencoded(faulty[0])
	}
	s.err = s.c.adopt(call, err)
	return message
}

package capi

import (
	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type message struct {
	object
	*mpi.Message // nil for MPI_MESSAGE_NO_PROC
	comm         *comm
}

var messages = table[message, *message]{kind: kind{abi.MESSAGE_NULL, abi.ERR_REQUEST}}

func defineMessages() { messages.define(abi.MESSAGE_NO_PROC, new(message)) }

// probed returns the message to receive. That from nobody is made on use, so that
// a trace does not begin with a probe that the program never made.
func (m *message) probed() *mpi.Message {
	if m.Message != nil {
		return m.Message
	}
	none, _ := world.Mprobe(mpi.ProcNull, 0) // which cannot fail
	return none
}

func mpiProbe(source, tag int, c *comm, s *status) error {
	outcome, err := c.Probe(source, tag)
	s.set(outcome, 1)
	return err
}

func mpiIprobe(source, tag int, c *comm, s *status) (bool, error) {
	outcome, found, err := c.Iprobe(source, tag)
	if found {
		s.set(outcome, 1)
	}
	return found, err
}

func newMessage(c *comm, m *mpi.Message, s *status) *message {
	if m == nil {
		return nil
	}
	if s.set(m.Status, 1); m.Source == mpi.ProcNull {
		return messages.get(abi.MESSAGE_NO_PROC)
	}
	return &message{Message: m, comm: c}
}

func mpiMprobe(source, tag int, c *comm, s *status) (*message, error) {
	m, err := c.Mprobe(source, tag)
	return newMessage(c, m, s), err
}

func mpiImprobe(source, tag int, c *comm, s *status) (bool, *message, error) {
	m, err := c.Improbe(source, tag)
	return m != nil, newMessage(c, m, s), err
}

func mpiMrecv(buf address, count int, t *datatype, m *message, s *status) (*message, error) {
	messages.free(m)
	outcome, err := m.probed().Recv(t.buffer(buf, count))
	s.set(outcome, t.element())
	return nil, blame(m.comm, err)
}

func mpiImrecv(buf address, count int, t *datatype, m *message) (*message, *request, error) {
	r, err := launched(m.comm, m.probed().Irecv(t.buffer(buf, count)), t.element())
	if err != nil {
		return m, nil, blame(m.comm, err)
	}
	messages.free(m)
	return nil, r, nil
}

package mpi

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/trace"
)

// Probe waits for a message that [Recv] would take, and counts its elements of
// type T without receiving it. If other goroutines receive too, one of them may
// take it first; [RecvSlice] and [Comm.Mprobe] have no such race.
func Probe[T any](c *Comm, source, tag int) (Status, error) {
	status, _, err := c.probe("Probe", layout.TypeFor[T](), source, tag, true)
	return status, err
}

// Iprobe is a [Probe] that does not wait, and reports whether it found a message.
func Iprobe[T any](c *Comm, source, tag int) (Status, bool, error) {
	return c.probe("Iprobe", layout.TypeFor[T](), source, tag, false)
}

// Probe is [Probe] for a message of any type. The status counts bytes.
func (c *Comm) Probe(source, tag int) (Status, error) {
	status, _, err := c.probe("Probe", nil, source, tag, true)
	return status, err
}

// Iprobe is [Iprobe] for a message of any type. The status counts bytes.
func (c *Comm) Iprobe(source, tag int) (Status, bool, error) {
	return c.probe("Iprobe", nil, source, tag, false)
}

func (c *Comm) probe(call string, elem *layout.Type, source, tag int, wait bool) (status Status, found bool, err error) {
	if c.observed() {
		defer c.observeAs(waitOrPoll(wait), call, source, tag, 0).end(&err)
	}
	buf := Buffer{elem: elem}
	if err := c.checkTransfer(buf, source, tag, true); err != nil {
		return Status{}, false, c.failedWith(call, source, tag, err)
	} else if source == ProcNull {
		return nullStatus, true, nil
	}
	patience, stop := c.patience(wait)
	defer stop()
	v := c.envelope(buf, source, tag)
	result, found, err := c.find(v, patience, nil, func(p engine.Patience) (engine.Result, bool, error) { return c.engine.Probe(v, p) })
	if !found {
		return Status{}, false, c.failedWith(call, source, tag, c.interrupted(wait, err))
	}
	if elem != nil && result.Size > 0 && result.Check != v.Check && result.Check != 0 && v.Check != 0 {
		err = &engine.MismatchError{Sent: result.Check, Expected: v.Check}
	}
	status, err = c.received(call, elem, result, err)
	return status, true, err
}

// A Message is one that a matched probe has found. No other receive can take
// it, and it must be received once.
type Message struct {
	Status // counts bytes
	comm   *Comm
	claim  *engine.Claim // nil if the source is ProcNull
	slot   int64         // in the rank's record
}

// Mprobe waits for a message, and sets it aside.
func (c *Comm) Mprobe(source, tag int) (*Message, error) {
	return c.mprobe("Mprobe", source, tag, true)
}

// Improbe is an [Comm.Mprobe] that returns nil if there is no message.
func (c *Comm) Improbe(source, tag int) (*Message, error) {
	return c.mprobe("Improbe", source, tag, false)
}

func (c *Comm) mprobe(call string, source, tag int, wait bool) (m *Message, err error) {
	if c.observed() {
		defer c.observeAs(waitOrPoll(wait), call, source, tag, 0).end(&err)
	}
	if err := c.checkTransfer(Buffer{}, source, tag, true); err != nil {
		return nil, c.failedWith(call, source, tag, err)
	} else if source == ProcNull {
		return &Message{Status: nullStatus, comm: c}, nil
	}
	patience, stop := c.patience(wait)
	defer stop()
	var (
		v     = c.envelope(Buffer{}, source, tag)
		claim *engine.Claim
		slot  int64
	)
	result, found, err := c.find(v, patience, &slot, func(p engine.Patience) (result engine.Result, _ bool, err error) {
		if claim, err = c.engine.Claim(v, p); claim != nil {
			result = claim.Result
		}
		return result, claim != nil, err
	})
	if !found {
		return nil, c.failedWith(call, source, tag, c.interrupted(wait, err))
	}
	status, err := c.received(call, nil, result, nil)
	return &Message{status, c, claim, slot}, err
}

// Recv receives the message into buf.
func (m *Message) Recv(buf Buffer) (status Status, err error) {
	if m != nil && m.comm.observed() {
		defer m.comm.observe("Mrecv", m.Source, m.Tag, buf.data().Len()).end(&err)
	}
	return m.start("Mrecv", buf).block("Mrecv")
}

// Irecv starts to receive the message into buf.
func (m *Message) Irecv(buf Buffer) Request {
	if m == nil {
		return m.start("Imrecv", buf)
	}
	if m.comm.observed() {
		defer m.comm.observe("Imrecv", m.Source, m.Tag, buf.data().Len()).end(nil)
	}
	return m.comm.track(m.start("Imrecv", buf), Buffer{})
}

func (m *Message) start(call string, buf Buffer) Request {
	if m == nil {
		return (*Comm)(nil).finished(localError(call, fmt.Errorf("%w: the message is nil", ErrArg)))
	}
	c, err := m.comm, buf.check(true)
	if err == nil && m.claim != nil {
		if r := m.redeem(buf); r.handle != (engine.Handle{}) {
			if t := c.thread(); t != nil {
				t.Move(slotOf(r.handle), m.slot)
			}
			return r
		}
		err = fmt.Errorf("%w: the message has been received before", ErrArg)
	}
	return c.settled(buf.elem, c.failedWith(call, m.Source, m.Tag, err))
}

func (m *Message) redeem(buf Buffer) Request {
	c := m.comm
	start := func(data layout.Data) engine.Handle { return c.engine.Redeem(m.claim, uint64(buf.signature()), data) }
	if race.Enabled && !c.private {
		return c.irecvGuarded(buf, start)
	}
	return Request{start(buf.data()), c, buf.elem}
}

// RecvSlice receives a message of any length into a new slice. One that is longer
// than the host's memory is dropped, with [ErrTruncate].
func RecvSlice[T any](c *Comm, source, tag int) (message []T, status Status, err error) {
	if c.observed() {
		defer c.observe("RecvSlice", source, tag, 0).end(&err)
	}
	return recvUnknown[T](c, "RecvSlice", source, tag)
}

// recvUnknown is RecvSlice for any call, unobserved.
func recvUnknown[T any](c *Comm, call string, source, tag int) (message []T, status Status, err error) {
	if status, err = startUnknown(c, call, &message, source, tag).block(call); err != nil {
		return nil, status, err
	}
	return message, status, nil
}

// IrecvSlice starts to receive a message of any length into *buf, which gets
// the message's length, and new memory if it lacks the capacity. *Buf must be
// left alone until the request has completed.
func IrecvSlice[T any](c *Comm, buf *[]T, source, tag int) Request {
	if c.observed() {
		defer c.observe("IrecvSlice", source, tag, 0).end(nil)
	}
	return c.track(startUnknown(c, "IrecvSlice", buf, source, tag), Buffer{})
}

func startUnknown[T any](c *Comm, call string, buf *[]T, source, tag int) Request {
	empty := Slice[T](nil)
	err := c.checkTransfer(empty, source, tag, true)
	if err == nil && buf == nil {
		err = fmt.Errorf("%w: the pointer to the slice is nil", ErrBuffer)
	}
	if err != nil {
		return c.settled(empty.elem, c.failedWith(call, source, tag, err))
	}
	if *buf = (*buf)[:0]; source == ProcNull {
		return c.settled(empty.elem, nil)
	}
	if race.Enabled && !c.private {
		return postUnknownGuarded(c, buf, source, tag)
	}
	return postUnknown(c, buf, source, tag)
}

func postUnknown[T any](c *Comm, buf *[]T, source, tag int) Request {
	empty := Slice[T](nil)
	allocate := func(size int) layout.Data {
		unit := max(empty.elem.Size, 1)
		if n := (size + unit - 1) / unit; n <= cap(*buf) {
			*buf = (*buf)[:n]
		} else {
			*buf, _ = roomFor[T](n) // without room, the message is too long for it
		}
		return layout.Of(*buf)
	}
	v := c.envelope(empty, source, tag)
	return Request{c.post(trace.VerbReceive, v, 0, func() engine.Handle { return c.engine.IrecvInto(v, allocate) }), c, empty.elem}
}

package mpi

import (
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/trace"
)

// These are the commonest calls of a traced rank that has one thread. They ask of the
// engine just what an untraced rank's would.

// alone begins such a call, if it is valid and needs nothing special. Otherwise it returns nil.
func (c *Comm) alone(call string, buf Buffer, peer, tag int, receive bool) *record.Thread {
	if c == nil || c.member.recorder == nil {
		return nil
	}
	return c.beginAlone(call, buf, peer, tag, receive)
}

func (c *Comm) beginAlone(call string, buf Buffer, peer, tag int, receive bool) *record.Thread {
	if !c.onlyRecorded() || peer == ProcNull || !receive && !buf.memory.Contiguous() || c.checkTransfer(buf, peer, tag, receive) != nil {
		return nil
	}
	return c.member.recorder.BeginAlone(call)
}

// onlyRecorded reports whether a trace is all that wants to see the calls on c.
func (c *Comm) onlyRecorded() bool {
	m := c.member
	return !race.Enabled && m.recorder != nil && !m.strict && c.ctx == nil && m.sim == nil && m.interceptor.Load() == nil
}

func (c *Comm) sendAlone(t *record.Thread, buf Buffer, dest, tag int) error {
	v := c.envelope(buf, dest, tag)
	c.recordStart(t, trace.VerbSend, v, buf.memory.Len(), 0)
	err := c.engine.Send(v, buf.data())
	if err != nil {
		recordEnd(t, 0, sending, engine.Result{}, err)
	}
	t.End()
	return c.failedWith("Send", dest, tag, err)
}

func (c *Comm) recvAlone(t *record.Thread, buf Buffer, source, tag int) (Status, error) {
	v := c.envelope(buf, source, tag)
	c.recordStart(t, trace.VerbReceive, v, buf.memory.Len(), 0)
	result, err := c.engine.Recv(v, buf.data())
	recordSurprise(t, v, buf.memory.Len(), result, err)
	t.End()
	return c.received("Recv", buf.elem, result, err)
}

func (c *Comm) isendAlone(t *record.Thread, buf Buffer, dest, tag int) Request {
	v := c.envelope(buf, dest, tag)
	h := c.engine.Isend(v, buf.data())
	c.recordStart(t, trace.VerbSend, v, buf.memory.Len(), slotOf(h))
	t.End()
	return Request{h, c, sending}
}

func (c *Comm) irecvAlone(t *record.Thread, buf Buffer, source, tag int) Request {
	v := c.envelope(buf, source, tag)
	h := c.engine.Irecv(v, buf.data())
	c.recordStart(t, trace.VerbReceive, v, 0, slotOf(h))
	t.End()
	return Request{h, c, buf.elem}
}

func (c *Comm) sendrecvAlone(t *record.Thread, call string, send Buffer, dest, sendTag int, recv Buffer, source, recvTag int) (Status, error) {
	var both [2]engine.Transfer
	out, in := &both[0], &both[1]
	out.Envelope, out.Data = c.envelope(send, dest, sendTag), send.data()
	in.Envelope, in.Data, in.Receive = c.envelope(recv, source, recvTag), recv.data(), true
	c.exchangeAlone(t, &both)
	if t.End(); out.Err != nil {
		return Status{}, c.failedWith(call, dest, sendTag, out.Err)
	}
	return c.received(call, recv.elem, in.Result, in.Err)
}

// exchangeAlone carries out a send and a receive, for a call that has begun.
func (c *Comm) exchangeAlone(t *record.Thread, both *[2]engine.Transfer) {
	out, in := &both[0], &both[1]
	c.recordStart(t, trace.VerbSend, out.Envelope, out.Data.Len(), 0)
	c.recordStart(t, trace.VerbReceive, in.Envelope, in.Data.Len(), 0)
	c.engine.Exchange(both[:])
	recordSurprise(t, in.Envelope, in.Data.Len(), in.Result, in.Err)
}

// recordSurprise records the outcome of a blocking receive, unless it got just what it asked for.
func recordSurprise(t *record.Thread, v engine.Envelope, n int, result engine.Result, err error) {
	if err != nil || result.Peer != v.Peer || result.Tag != v.Tag || result.Size != n {
		recordEnd(t, 0, nil, result, err)
	}
}

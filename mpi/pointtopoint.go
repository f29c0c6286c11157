package mpi

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/trace"
)

// Send sends buf to rank dest, and returns when buf may be changed.
func Send[T any](c *Comm, buf []T, dest, tag int) error { return c.Send(Slice(buf), dest, tag) }

// Recv waits for a message and stores it in buf, which may be longer.
// Source may be [AnySource], and tag [AnyTag].
func Recv[T any](c *Comm, buf []T, source, tag int) (Status, error) {
	return c.Recv(Slice(buf), source, tag)
}

// Isend starts a [Send]. Buf must not change until the request has completed.
func Isend[T any](c *Comm, buf []T, dest, tag int) Request { return c.Isend(Slice(buf), dest, tag) }

// Irecv starts a [Recv]. Buf must be left alone until the request has completed.
func Irecv[T any](c *Comm, buf []T, source, tag int) Request {
	return c.Irecv(Slice(buf), source, tag)
}

// Sendrecv sends and receives at once, so that a ring of ranks cannot deadlock.
// Send and recv may be the same slice.
func Sendrecv[T any](c *Comm, send []T, dest, sendTag int, recv []T, source, recvTag int) (Status, error) {
	return c.Sendrecv(Slice(send), dest, sendTag, Slice(recv), source, recvTag)
}

// Send is [Send] for a Buffer.
func (c *Comm) Send(buf Buffer, dest, tag int) error {
	if !c.plain(buf, dest, tag) {
		if t := c.alone("Send", buf, dest, tag, false); t != nil {
			return c.sendAlone(t, buf, dest, tag)
		}
		return c.send("Send", standard, buf, dest, tag)
	}
	return c.failedWith("Send", dest, tag, c.engine.Send(c.envelope(buf, dest, tag), buf.data()))
}

func (c *Comm) send(call string, m mode, buf Buffer, dest, tag int) (err error) {
	if c.observed() {
		defer c.observeAs(record.Starting, call, dest, tag, buf.data().Len()).end(&err)
	}
	switch err = c.checkTransfer(buf, dest, tag, false); {
	case err != nil:
	case m == synchronous || dest == ProcNull || c.ctx != nil || c.observed(): // these need a request
		var r Request
		if r, err = c.startSend(m, buf, dest, tag); err == nil {
			_, err = r.block(call)
			return err
		}
	case m == buffered:
		err = c.startBuffered(c.envelope(buf, dest, tag), buf)
	default:
		err = c.engine.Send(c.envelope(buf, dest, tag), buf.data())
	}
	return c.failedWith(call, dest, tag, err)
}

// Recv is [Recv] for a Buffer.
func (c *Comm) Recv(buf Buffer, source, tag int) (Status, error) {
	if !c.plain(buf, source, tag) {
		if t := c.alone("Recv", buf, source, tag, true); t != nil {
			return c.recvAlone(t, buf, source, tag)
		}
		return c.recv(buf, source, tag)
	}
	result, err := c.engine.Recv(c.envelope(buf, source, tag), buf.data())
	if err == nil && result.Size == buf.memory.Len() && result.Size > 0 {
		return Status{source, tag, result.Size / buf.elem.Size}, nil
	}
	return c.received("Recv", buf.elem, result, err)
}

func (c *Comm) recv(buf Buffer, source, tag int) (status Status, err error) {
	if c.observed() {
		defer c.observeAs(record.Starting, "Recv", source, tag, buf.data().Len()).end(&err)
	}
	if err := c.checkTransfer(buf, source, tag, true); err != nil {
		return Status{}, c.failedWith("Recv", source, tag, err)
	}
	if source == ProcNull || c.ctx != nil || c.member.recorder != nil {
		return c.startRecv(buf, source, tag).block("Recv")
	}
	result, err := c.engine.Recv(c.envelope(buf, source, tag), buf.data())
	return c.received("Recv", buf.elem, result, err)
}

// Isend is [Isend] for a Buffer.
func (c *Comm) Isend(buf Buffer, dest, tag int) Request {
	if race.Enabled || !c.plain(buf, dest, tag) {
		if t := c.alone("Isend", buf, dest, tag, false); t != nil {
			return c.isendAlone(t, buf, dest, tag)
		}
		return c.isend("Isend", standard, buf, dest, tag)
	}
	return Request{c.engine.Isend(c.envelope(buf, dest, tag), buf.data()), c, sending}
}

func (c *Comm) isend(call string, m mode, buf Buffer, dest, tag int) (r Request) {
	var err error
	if c.observed() {
		defer c.observeAs(record.Starting, call, dest, tag, buf.data().Len()).end(&err)
	}
	if err = c.checkTransfer(buf, dest, tag, false); err == nil {
		if r, err = c.startSend(m, buf, dest, tag); err == nil {
			return c.track(r, buf)
		}
	}
	err = c.failedWith(call, dest, tag, err)
	return c.track(c.settled(sending, err), Buffer{})
}

// startSend starts a send whose arguments are valid.
func (c *Comm) startSend(m mode, buf Buffer, dest, tag int) (Request, error) {
	if dest == ProcNull {
		return c.settled(sending, nil), nil
	}
	switch v := c.envelope(buf, dest, tag); {
	case m == buffered:
		if err := c.startBuffered(v, buf); err != nil {
			return Request{}, err
		}
		return c.settled(sending, nil), nil
	case m == synchronous || c.member.strict && !c.private:
		issend := func() engine.Handle { return c.engine.Issend(v, buf.data()) }
		return Request{c.post(trace.VerbSsend, v, buf.data().Len(), issend), c, sending}, nil
	default:
		return Request{c.postSend(v, buf.data()), c, sending}, nil
	}
}

func (c *Comm) postSend(v engine.Envelope, data layout.Data) engine.Handle {
	return c.post(trace.VerbSend, v, data.Len(), func() engine.Handle { return c.engine.Isend(v, data) })
}

func (c *Comm) postRecv(v engine.Envelope, data layout.Data) engine.Handle {
	return c.post(trace.VerbReceive, v, 0, func() engine.Handle { return c.engine.Irecv(v, data) })
}

// Irecv is [Irecv] for a Buffer.
func (c *Comm) Irecv(buf Buffer, source, tag int) Request {
	if race.Enabled || !c.plain(buf, source, tag) {
		if t := c.alone("Irecv", buf, source, tag, true); t != nil {
			return c.irecvAlone(t, buf, source, tag)
		}
		return c.irecv(buf, source, tag)
	}
	return Request{c.engine.Irecv(c.envelope(buf, source, tag), buf.data()), c, buf.elem}
}

func (c *Comm) irecv(buf Buffer, source, tag int) Request {
	var err error
	if c.observed() {
		defer c.observeAs(record.Starting, "Irecv", source, tag, buf.data().Len()).end(&err)
	}
	if err = c.failedWith("Irecv", source, tag, c.checkTransfer(buf, source, tag, true)); err != nil {
		return c.track(c.settled(buf.elem, err), Buffer{})
	}
	return c.track(c.startRecv(buf, source, tag), Buffer{})
}

// startRecv starts a receive whose arguments are valid.
func (c *Comm) startRecv(buf Buffer, source, tag int) Request {
	switch {
	case source == ProcNull:
		return c.settled(buf.elem, nil)
	case race.Enabled && !c.private:
		return c.irecvGuarded(buf, func(stage layout.Data) engine.Handle { return c.postRecv(c.envelope(buf, source, tag), stage) })
	}
	return Request{c.postRecv(c.envelope(buf, source, tag), buf.data()), c, buf.elem}
}

// Sendrecv is [Sendrecv] for Buffers.
func (c *Comm) Sendrecv(send Buffer, dest, sendTag int, recv Buffer, source, recvTag int) (Status, error) {
	return c.sendrecv("Sendrecv", send, dest, sendTag, recv, source, recvTag)
}

// SendrecvReplace sends buf, and receives into it.
func (c *Comm) SendrecvReplace(buf Buffer, dest, sendTag, source, recvTag int) (Status, error) {
	return c.sendrecv("SendrecvReplace", buf, dest, sendTag, buf, source, recvTag)
}

func (c *Comm) sendrecv(call string, send Buffer, dest, sendTag int, recv Buffer, source, recvTag int) (status Status, err error) {
	if c.observed() {
		if c.checkTransfer(recv, source, recvTag, true) == nil && source != ProcNull && !send.data().Overlaps(recv.data()) {
			if t := c.alone(call, send, dest, sendTag, false); t != nil {
				return c.sendrecvAlone(t, call, send, dest, sendTag, recv, source, recvTag)
			}
		}
		defer c.observeAs(record.Starting, call, dest, sendTag, send.data().Len()).end(&err)
	}
	if !c.plain(send, dest, sendTag) || !c.plain(recv, source, recvTag) {
		if err := c.checkExchange(call, send, dest, sendTag, recv, source, recvTag); err != nil {
			return Status{}, err
		}
	}
	if send.data().Overlaps(recv.data()) {
		stage, _ := c.member.stages.Get().(*[]byte)
		if n := send.data().Len(); stage == nil || cap(*stage) < n {
			stage = new(make([]byte, n))
		}
		defer c.member.stages.Put(stage)
		copied := (*stage)[:send.data().Len()]
		send.data().Pack(copied)
		send.memory = layout.WholeOf(copied)
	}
	if dest == ProcNull || source == ProcNull || c.ctx != nil || c.member.strict {
		return c.sendrecvByRequests(call, send, dest, sendTag, recv, source, recvTag)
	}
	var both [2]engine.Transfer
	out, in := &both[0], &both[1]
	out.Envelope, out.Data = c.envelope(send, dest, sendTag), send.data()
	in.Envelope, in.Data, in.Receive = c.envelope(recv, source, recvTag), recv.data(), true
	if c.member.recorder == nil {
		c.engine.Exchange(both[:])
	} else if t := c.thread(); t.Alone() {
		c.exchangeAlone(t, &both)
	} else {
		return c.sendrecvByRequests(call, send, dest, sendTag, recv, source, recvTag)
	}
	if out.Err != nil {
		return Status{}, c.failedWith(call, dest, sendTag, out.Err)
	}
	return c.received(call, recv.elem, in.Result, in.Err)
}

func (c *Comm) sendrecvByRequests(call string, send Buffer, dest, sendTag int, recv Buffer, source, recvTag int) (Status, error) {
	out, _ := c.startSend(standard, send, dest, sendTag) // only buffered sends fail to start
	status, err := c.startRecv(recv, source, recvTag).block(call)
	_, unsent := out.block(call)
	return status, cmp.Or(unsent, err)
}

// plain reports whether a transfer is valid, has a real peer and tag, and needs
// nothing special. It is the quick form of checkTransfer.
func (c *Comm) plain(buf Buffer, peer, tag int) bool {
	return c != nil && c.ctx == nil && !c.member.watched.Load() && uint64(peer) < c.reach.Load() && uint(tag) <= MaxTag && buf.elem != nil && buf.elem.Err == nil && buf.memory.Contiguous()
}

func (c *Comm) checkTransfer(buf Buffer, peer, tag int, receive bool) error {
	switch {
	case !c.usable():
		return c.check()
	case uint(peer) >= uint(c.peers.Size()) && peer != ProcNull && (peer != AnySource || !receive):
		return checkRank(peer, c.peers.Size())
	case uint(tag) > MaxTag && (tag != AnyTag || !receive):
		return checkTag(tag)
	}
	return buf.check(receive)
}

func (c *Comm) envelope(buf Buffer, peer, tag int) engine.Envelope {
	v := engine.Envelope{Context: c.context, Check: uint64(buf.signature()), Peer: engine.Any, Tag: int32(max(tag, engine.Any))}
	if peer >= 0 {
		v.Peer = c.peers.JobRank(peer)
	}
	return v
}

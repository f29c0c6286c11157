package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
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

// Probe waits for a message that [Recv] would take, and counts its elements of
// type T without receiving it. If other goroutines receive too, one of them may
// take it first.
func Probe[T any](c *Comm, source, tag int) (Status, error) {
	status, _, err := c.probe("Probe", layout.TypeFor[T](), source, tag, true)
	return status, err
}

// Iprobe is a [Probe] that does not wait, and reports whether it found a message.
func Iprobe[T any](c *Comm, source, tag int) (Status, bool, error) {
	return c.probe("Iprobe", layout.TypeFor[T](), source, tag, false)
}

// Send is [Send] for a Buffer.
func (c *Comm) Send(buf Buffer, dest, tag int) error {
	if !c.plain(buf, dest, tag) {
		if err := c.checkTransfer(buf, dest, tag, false); err != nil || dest == ProcNull {
			return c.failedWith("Send", dest, tag, err)
		}
	}
	return c.failedWith("Send", dest, tag, c.engine.Send(c.envelope(buf, dest, tag), buf.data()))
}

// Recv is [Recv] for a Buffer.
func (c *Comm) Recv(buf Buffer, source, tag int) (Status, error) {
	if !c.plain(buf, source, tag) {
		if err := c.checkTransfer(buf, source, tag, true); err != nil {
			return Status{}, c.failedWith("Recv", source, tag, err)
		} else if source == ProcNull {
			return nullStatus, nil
		}
	}
	result, err := c.engine.Recv(c.envelope(buf, source, tag), buf.data())
	if err == nil && source >= 0 && result.Size == buf.memory.Len() && result.Size > 0 {
		return Status{source, int(result.Tag), result.Size / buf.elem.Size}, nil
	}
	return c.received("Recv", buf.elem, result, err)
}

// Isend is [Isend] for a Buffer.
func (c *Comm) Isend(buf Buffer, dest, tag int) Request {
	if !c.plain(buf, dest, tag) {
		if err := c.checkTransfer(buf, dest, tag, false); err != nil || dest == ProcNull {
			return c.settled(sending, c.failedWith("Isend", dest, tag, err))
		}
	}
	return Request{c.engine.Isend(c.envelope(buf, dest, tag), buf.data()), c, sending}
}

// Irecv is [Irecv] for a Buffer.
func (c *Comm) Irecv(buf Buffer, source, tag int) Request {
	if !c.plain(buf, source, tag) {
		if err := c.checkTransfer(buf, source, tag, true); err != nil || source == ProcNull {
			return c.settled(buf.elem, c.failedWith("Irecv", source, tag, err))
		}
	}
	return Request{c.engine.Irecv(c.envelope(buf, source, tag), buf.data()), c, buf.elem}
}

// Sendrecv is [Sendrecv] for Buffers.
func (c *Comm) Sendrecv(send Buffer, dest, sendTag int, recv Buffer, source, recvTag int) (Status, error) {
	const call = "Sendrecv"
	if !c.plain(send, dest, sendTag) || !c.plain(recv, source, recvTag) {
		if err := cmp.Or(
			c.failedWith(call, dest, sendTag, c.checkTransfer(send, dest, sendTag, false)),
			c.failedWith(call, source, recvTag, c.checkTransfer(recv, source, recvTag, true)),
		); err != nil {
			return Status{}, err
		}
	}
	if send.data().Overlaps(recv.data()) {
		send.memory = packed(send.data()).Whole()
	}
	var both [2]engine.Transfer
	out, in, transfers := &both[0], &both[1], both[:]
	if dest != ProcNull {
		out.Envelope, out.Data = c.envelope(send, dest, sendTag), send.data()
	} else {
		transfers = transfers[1:]
	}
	if source != ProcNull {
		in.Envelope, in.Data, in.Receive = c.envelope(recv, source, recvTag), recv.data(), true
	} else {
		in.Result.Peer, transfers = nobody, transfers[:len(transfers)-1]
	}
	c.engine.Exchange(transfers)
	if out.Err != nil {
		return Status{}, c.failedWith(call, dest, sendTag, out.Err)
	}
	return c.received(call, recv.elem, in.Result, in.Err)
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

func (c *Comm) probe(call string, elem *layout.Type, source, tag int, wait bool) (Status, bool, error) {
	buf := Buffer{elem: elem}
	if err := c.checkTransfer(buf, source, tag, true); err != nil {
		return Status{}, false, c.failedWith(call, source, tag, err)
	} else if source == ProcNull {
		return nullStatus, true, nil
	}
	v := c.envelope(buf, source, tag)
	result, found, err := c.engine.Probe(v, wait)
	if !found {
		return Status{}, false, c.failedWith(call, source, tag, err)
	}
	if elem != nil && result.Size > 0 && result.Check != v.Check {
		err = &engine.MismatchError{Sent: result.Check, Expected: v.Check}
	}
	status, err := c.received(call, elem, result, err)
	return status, true, err
}

// plain reports whether a transfer is valid and has a real peer and tag. It is
// the quick form of checkTransfer.
func (c *Comm) plain(buf Buffer, peer, tag int) bool {
	return c != nil && uint64(peer) < c.reach.Load() && uint(tag) <= MaxTag && buf.elem != nil && buf.elem.Err == nil && buf.memory.Contiguous()
}

func (c *Comm) checkTransfer(buf Buffer, peer, tag int, receive bool) error {
	switch {
	case !c.usable():
		return c.check()
	case uint(peer) >= uint(c.peers.Size()) && peer != ProcNull && (peer != AnySource || !receive):
		return fmt.Errorf("%w: %s is not among the ranks 0 to %d", ErrRank, spell(peer), c.peers.Size()-1)
	case uint(tag) > MaxTag && (tag != AnyTag || !receive):
		return fmt.Errorf("%w: %s is not among the tags 0 to %d", ErrTag, spell(tag), MaxTag)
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

package mpi

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/parley-mpi/parley/internal/engine"
)

// A mode says when a send is complete.
type mode uint8

const (
	standard mode = iota
	synchronous
	buffered
)

// Ssend is a [Comm.Send] that returns only once a receive has matched it.
func (c *Comm) Ssend(buf Buffer, dest, tag int) error {
	return c.send("Ssend", synchronous, buf, dest, tag)
}

// Issend starts an [Comm.Ssend].
func (c *Comm) Issend(buf Buffer, dest, tag int) Request {
	return c.isend("Issend", synchronous, buf, dest, tag)
}

// Bsend is a [Comm.Send] that copies buf and returns at once, whatever its size.
// It fails with [ErrBuffer] if the copies that are still on their way would
// pass the rank's limit; see [Comm.BufferAttach].
func (c *Comm) Bsend(buf Buffer, dest, tag int) error {
	return c.send("Bsend", buffered, buf, dest, tag)
}

// Ibsend is a [Comm.Bsend] whose outcome comes as a request.
func (c *Comm) Ibsend(buf Buffer, dest, tag int) Request {
	return c.isend("Ibsend", buffered, buf, dest, tag)
}

// Rsend is the send of a program that knows the receive to have been posted.
// Parley gains nothing from that, and treats it as a [Comm.Send].
func (c *Comm) Rsend(buf Buffer, dest, tag int) error {
	return c.send("Rsend", standard, buf, dest, tag)
}

// Irsend starts an [Comm.Rsend].
func (c *Comm) Irsend(buf Buffer, dest, tag int) Request {
	return c.isend("Irsend", standard, buf, dest, tag)
}

const (
	// BsendOverhead is what a buffered message counts for beyond its bytes.
	BsendOverhead = 512

	defaultBufferLimit = 1 << 30
)

// An outbox accounts for the copies of a rank's buffered sends.
type outbox struct {
	mu      sync.Mutex // never held while the engine is called
	limit   int        // 0 means the default
	used    int
	waiting []func(int, error) // promises to keep when used falls to 0
}

// BufferAttach sets how many bytes this rank's buffered sends may hold, in
// place of the default of 1 GiB. Parley finds the memory as it is needed.
func (c *Comm) BufferAttach(bytes int) error {
	if err := c.check(); err != nil {
		return c.failed("BufferAttach", err)
	}
	o := &c.member.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if bytes <= 0 || o.limit != 0 {
		return c.failed("BufferAttach", fmt.Errorf("%w: cannot attach %d bytes with %d attached", ErrBuffer, bytes, o.limit))
	}
	o.limit = bytes
	return nil
}

// BufferDetach waits until this rank's buffered messages have left, and goes
// back to the default limit. It returns what was attached. If its wait is
// cancelled, that stays attached.
func (c *Comm) BufferDetach() (bytes int, err error) {
	if c.observed() {
		defer c.observe("BufferDetach", Undefined, Undefined, 0).end(&err)
	}
	if err := c.check(); err != nil {
		return 0, c.failed("BufferDetach", err)
	}
	o := &c.member.outbox
	empty, keep := c.promise()
	o.mu.Lock()
	if o.used > 0 {
		o.waiting = append(o.waiting, keep)
	} else {
		go keep(0, nil)
	}
	o.mu.Unlock()
	if _, err = empty.wait(); err != nil {
		empty.Free()
		return 0, c.adopt("BufferDetach", err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	bytes, o.limit = o.limit, 0
	return bytes, nil
}

// startBuffered sends a copy of buf.
func (c *Comm) startBuffered(v engine.Envelope, buf Buffer) error {
	o, size := &c.member.outbox, buf.data().Len()+BsendOverhead
	o.mu.Lock()
	used, limit := o.used, cmp.Or(o.limit, defaultBufferLimit)
	if size <= limit-used {
		o.used += size
	}
	o.mu.Unlock()
	if size > limit-used {
		return fmt.Errorf("%w: the message needs %d bytes, but buffered sends hold %d of their %d", ErrBuffer, size, used, limit)
	}
	c.engine.Abandon(c.engine.Isend(v, packed(buf.data())), func(engine.Result, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.used -= size; o.used == 0 {
			for _, keep := range o.waiting {
				go keep(0, nil) // which takes the engine's lock
			}
			o.waiting = nil
		}
	})
	return nil
}

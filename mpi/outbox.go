package mpi

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/trace"
)

const (
	// BsendOverhead is what a buffered message counts for beyond its bytes.
	BsendOverhead = 512

	defaultBufferLimit = 1 << 30
)

// An outbox accounts for the copies of buffered sends.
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
	return c.failed("BufferAttach", c.member.outbox.attach(bytes))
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
	bytes, err = c.member.outbox.detach(c)
	return bytes, c.adopt("BufferDetach", err)
}

// BufferIflush returns a request that completes when the messages that count
// against the rank's limit have left.
func (c *Comm) BufferIflush() Request {
	if err := c.check(); err != nil {
		return c.finished(c.failed("BufferIflush", err))
	}
	return c.member.outbox.flush(c)
}

// AttachBuffer is [Comm.BufferAttach] for the sends on c alone, which then do not
// count against the rank's limit.
func (c *Comm) AttachBuffer(bytes int) error {
	err, fresh := c.check(), new(outbox)
	if err == nil {
		o := cmp.Or(c.outbox.Load(), fresh)
		if err = o.attach(bytes); err == nil {
			c.outbox.Store(o)
		}
	}
	return c.failed("AttachBuffer", err)
}

// DetachBuffer is [Comm.BufferDetach] for [Comm.AttachBuffer].
func (c *Comm) DetachBuffer() (bytes int, err error) {
	if c.observed() {
		defer c.observe("DetachBuffer", Undefined, Undefined, 0).end(&err)
	}
	if err = c.check(); err == nil {
		if bytes, err = cmp.Or(c.outbox.Load(), new(outbox)).detach(c); err == nil {
			c.outbox.Store(nil)
		}
	}
	return bytes, c.adopt("DetachBuffer", err)
}

// IflushBuffer is [Comm.BufferIflush] for [Comm.AttachBuffer].
func (c *Comm) IflushBuffer() Request {
	if err := c.check(); err != nil {
		return c.finished(c.failed("IflushBuffer", err))
	}
	return cmp.Or(c.outbox.Load(), new(outbox)).flush(c)
}

func (o *outbox) attach(bytes int) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if bytes <= 0 || o.limit != 0 {
		return fmt.Errorf("%w: cannot attach %d bytes with %d attached", ErrBuffer, bytes, o.limit)
	}
	o.limit = bytes
	return nil
}

func (o *outbox) flush(c *Comm) Request {
	empty, keep := c.promise()
	o.mu.Lock()
	busy := o.used > 0
	if busy {
		o.waiting = append(o.waiting, keep)
	}
	if o.mu.Unlock(); !busy {
		keep(0, nil)
	}
	return empty
}

func (o *outbox) detach(c *Comm) (bytes int, err error) {
	empty := o.flush(c)
	if _, err = empty.wait(); err != nil {
		empty.Free()
		return 0, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	bytes, o.limit = o.limit, 0
	return bytes, nil
}

// startBuffered sends a copy of buf.
func (c *Comm) startBuffered(v engine.Envelope, buf Buffer) error {
	o, size := cmp.Or(c.outbox.Load(), &c.member.outbox), buf.data().Len()+BsendOverhead
	o.mu.Lock()
	used, limit := o.used, cmp.Or(o.limit, defaultBufferLimit)
	if size <= limit-used {
		o.used += size
	}
	o.mu.Unlock()
	if size > limit-used {
		return fmt.Errorf("%w: the message needs %d bytes, but buffered sends hold %d of their %d", ErrBuffer, size, used, limit)
	}
	l, _ := c.member.letters.Get().(*letter)
	if l == nil {
		l = &letter{spares: &c.member.letters}
		l.ended = l.end
	}
	l.outbox, l.bytes = o, slices.Grow(l.bytes[:0], buf.data().Len())[:buf.data().Len()]
	buf.data().Pack(l.bytes)
	c.engine.Abandon(c.post(trace.VerbBsend, v, len(l.bytes), func() engine.Handle { return c.engine.Isend(v, layout.Of(l.bytes)) }), l.ended)
	return nil
}

// A letter is the copy of a buffered send. It is used again once it has left.
type letter struct {
	bytes  []byte
	outbox *outbox
	spares *sync.Pool
	ended  func(engine.Result, error) // the method end, which would otherwise be allocated each time
}

func (l *letter) end(engine.Result, error) {
	o := l.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.used -= len(l.bytes) + BsendOverhead; o.used == 0 {
		for _, keep := range o.waiting {
			go keep(0, nil) // which takes the engine's lock
		}
		o.waiting = nil
	}
	l.spares.Put(l)
}

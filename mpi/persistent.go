package mpi

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/parley-mpi/parley/internal/record"
)

// A Persistent is a send, receive or collective that can be started again and again.
type Persistent struct {
	comm      *Comm
	buf       Buffer
	peer, tag int
	mode      mode
	receive   bool

	collective func() Request // nil for a send or receive

	mu      sync.Mutex
	current Request
}

// SendInit returns a persistent [Comm.Isend], and checks its arguments.
func (c *Comm) SendInit(buf Buffer, dest, tag int) (*Persistent, error) {
	return c.persist("SendInit", &Persistent{buf: buf, peer: dest, tag: tag})
}

// SsendInit returns a persistent [Comm.Issend].
func (c *Comm) SsendInit(buf Buffer, dest, tag int) (*Persistent, error) {
	return c.persist("SsendInit", &Persistent{buf: buf, peer: dest, tag: tag, mode: synchronous})
}

// BsendInit returns a persistent [Comm.Ibsend].
func (c *Comm) BsendInit(buf Buffer, dest, tag int) (*Persistent, error) {
	return c.persist("BsendInit", &Persistent{buf: buf, peer: dest, tag: tag, mode: buffered})
}

// RsendInit returns a persistent [Comm.Irsend].
func (c *Comm) RsendInit(buf Buffer, dest, tag int) (*Persistent, error) {
	return c.persist("RsendInit", &Persistent{buf: buf, peer: dest, tag: tag})
}

// RecvInit returns a persistent [Comm.Irecv].
func (c *Comm) RecvInit(buf Buffer, source, tag int) (*Persistent, error) {
	return c.persist("RecvInit", &Persistent{buf: buf, peer: source, tag: tag, receive: true})
}

// CollectiveInit returns a persistent collective. Each start calls start, which
// begins one nonblocking collective on the communicator that it is given. That is
// a private duplicate of c, so the ranks may start several persistent collectives
// in different orders. CollectiveInit itself is collective.
func (c *Comm) CollectiveInit(start func(*Comm) Request) (p *Persistent, err error) {
	if c.observed() {
		defer c.observe("CollectiveInit", Undefined, Undefined, 0).end(&err)
	}
	if err := c.check(); err != nil {
		return nil, c.failed("CollectiveInit", err)
	}
	d, err := c.privateDup()
	if err == nil && start == nil {
		err = fmt.Errorf("%w: the function is nil", ErrArg)
	}
	if err != nil {
		return nil, c.adopt("CollectiveInit", err)
	}
	d.topology, d.neighbours = c.topology, c.neighbours
	return &Persistent{comm: c, peer: Undefined, tag: Undefined, collective: func() Request { return start(d) }}, nil
}

func (c *Comm) persist(call string, p *Persistent) (*Persistent, error) {
	if err := c.checkTransfer(p.buf, p.peer, p.tag, p.receive); err != nil {
		return nil, c.failedWith(call, p.peer, p.tag, err)
	}
	p.comm = c
	return p, nil
}

// Start starts the operation, with what its buffer now holds. It fails if the
// request of the last start is still active. As in the standard, it works even
// after the communicator has been freed.
func (p *Persistent) Start() (err error) {
	if p == nil {
		return localError("Start", fmt.Errorf("%w: it is nil", ErrRequest))
	}
	c := p.comm
	if c.observed() {
		defer c.observeAs(record.Starting, "Start", p.peer, p.tag, p.buf.data().Len()).end(&err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case c.engine.Active(p.current.handle):
		err = fmt.Errorf("%w: its last start has not been waited for", ErrRequest)
	case p.collective != nil:
		p.current = c.track(p.collective(), Buffer{})
	case p.receive:
		p.current = c.track(c.startRecv(p.buf, p.peer, p.tag), p.buf)
	default:
		p.current, err = c.startSend(p.mode, p.buf, p.peer, p.tag)
		p.current = c.track(p.current, p.buf)
	}
	return c.failedWith("Start", p.peer, p.tag, err)
}

// Startall starts the operations in order, and returns the first error.
func Startall(operations ...*Persistent) (err error) {
	for _, p := range operations {
		err = cmp.Or(err, p.Start())
	}
	return err
}

// Request returns the request of the last start, for the Wait and Test
// families. Before the first start it is the zero Request.
func (p *Persistent) Request() Request {
	if p == nil {
		return Request{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

// Wait waits for the last start.
func (p *Persistent) Wait() (Status, error) { return p.Request().Wait() }

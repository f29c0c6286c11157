package mpi

import (
	"errors"
	"fmt"
	"sync"

	"github.com/parley-mpi/parley/internal/record"
)

// A Handler runs a function for each message that arrives with some tag.
type Handler struct {
	comm *Comm
	site int32 // of Handle, in the rank's record

	mu       sync.Mutex
	current  Request         // the receive of the next message
	draining []chan struct{} // closed once no message is left waiting
	closing  bool
	ended    bool
}

// Handle calls f for each message of any length that a [Recv] from [AnySource]
// with this tag would take: these are active messages. It does so whatever the
// rank is doing, one message at a time, on a goroutine of its own. The slice is
// f's only until it returns. If f fails or panics, the job ends.
//
// F may send. No message is handled meanwhile, so handlers that [Send] to each
// other deadlock where two ranks that both send first would; [Comm.Bsend] is safe.
//
// No message is lost at the end of the job: ranks finalize only once all their
// handlers have run out of work.
func Handle[T any](c *Comm, tag int, f func(message []T, status Status) error) (_ *Handler, err error) {
	if c.observed() {
		defer c.observe("Handle", AnySource, tag, 0).end(&err)
	}
	err = c.checkTransfer(Slice[T](nil), AnySource, tag, true)
	if err == nil && f == nil {
		err = fmt.Errorf("%w: the function is nil", ErrArg)
	}
	if err != nil {
		return nil, c.failedWith("Handle", AnySource, tag, err)
	}
	h := &Handler{comm: &Comm{communicator: c.communicator}, site: c.site()}
	var message []T
	receive := func() Request { return postUnknown(h.comm, &message, AnySource, tag) }
	h.current = receive()
	c.member.handlers.Store(h, nil)
	c.member.spawn(func() {
		serve(func() {
			defer h.end()
			c.member.guard(func() error { return h.run(receive, func(s Status) error { return f(message, s) }) })
		})
	})
	return h, nil
}

func (h *Handler) run(receive func() Request, handle func(Status) error) error {
	for request, m := h.current, h.comm.member; ; {
		var (
			status Status
			err    error
		)
		h.comm.inBackground((*record.Thread).Await, h.site, func() { status, err = request.wait() })
		if err == nil {
			m.handled.Add(1)
			err = handle(status)
			if m.handled.Add(1); err != nil {
				return fmt.Errorf("the handler of tag %d: %w", status.Tag, err)
			}
		}
		h.mu.Lock()
		if errors.Is(err, ErrCancelled) {
			if err = nil; h.closing {
				h.mu.Unlock()
				return nil
			}
			h.drained()
		}
		if err == nil {
			if h.comm.inBackground((*record.Thread).Continue, h.site, func() { h.current = receive() }); len(h.draining) > 0 {
				m.engine.Cancel(h.current.handle) // which succeeds only if no message waited
			}
		}
		request = h.current
		h.mu.Unlock()
		if errors.Is(err, ErrAborted) || errors.Is(err, ErrFinalized) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (h *Handler) drained() {
	for _, c := range h.draining {
		close(c)
	}
	h.draining = nil
}

func (h *Handler) end() {
	h.comm.member.handlers.Delete(h)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
	h.drained()
}

// drain waits until the messages that have arrived have been handled.
func (h *Handler) drain(closing bool) {
	drained := make(chan struct{})
	h.comm.engine.Poll()
	h.mu.Lock()
	h.draining, h.closing = append(h.draining, drained), h.closing || closing
	if h.comm.engine.Cancel(h.current.handle); h.ended {
		h.drained()
	}
	h.mu.Unlock()
	<-drained
}

// Close stops the handler, once it has dealt with the messages that have
// arrived. Later ones wait for a receive. The handler itself must not call it.
func (h *Handler) Close() {
	if h == nil {
		return
	}
	if h.comm.observed() {
		defer h.comm.observe("HandlerClose", Undefined, Undefined, 0).end(nil)
	}
	h.drain(true)
}

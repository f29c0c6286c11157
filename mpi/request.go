package mpi

import (
	"cmp"
	"sync"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/record"
)

// A Request is a nonblocking operation. It is a small value that may be copied.
// It is active until a call of the Wait or Test families reports its outcome,
// which happens once. After that it is like the zero Request: waiting for it
// gives an empty Status and no error.
type Request struct {
	handle engine.Handle
	comm   *Comm
	elem   *layout.Type // what a receive counts, or one of those below
}

// These stand for the element type in Requests that are not receives.
var (
	refused = new(layout.Type) // it has failed from the start
	sending = new(layout.Type)
	opaque  = new(layout.Type) // the operation words its own error, and its Size is the count
)

// start returns the request of an operation of several rounds.
func (c *Comm) start(task engine.Task) Request {
	return c.track(Request{c.engine.Start(task), c, opaque}, Buffer{})
}

// promise returns a request that completes when keep is called, once.
func (c *Comm) promise() (r Request, keep func(count int, err error)) {
	handle, keep := c.engine.Promise()
	return c.track(Request{handle, c, opaque}, Buffer{}), keep
}

// Grequest returns a generalized request, which stands for work that the program
// does by other means. It completes, with a status of that count or with err, when
// complete is first called.
func (c *Comm) Grequest() (r Request, complete func(count int, err error)) {
	if err := c.check(); err != nil {
		return c.finished(c.failed("Grequest", err)), func(int, error) {}
	}
	r, keep := c.promise()
	var once sync.Once
	return r, func(count int, err error) { once.Do(func() { keep(count, err) }) }
}

// finished returns a request that has already ended, with err. C may be nil.
func (c *Comm) finished(err error) Request { return c.settled(opaque, err) }

// settled returns a request that has failed with err, or if that is nil, whose
// peer was ProcNull.
func (c *Comm) settled(elem *layout.Type, err error) Request {
	if c == nil { // there is no engine to keep the error, so lend it one
		m := &member{engine: engine.Stopped(err)}
		c = &Comm{communicator: &communicator{engine: m.engine, member: m, rank: Undefined}}
	}
	if err != nil {
		elem = refused
	}
	return Request{c.engine.Settled(engine.Envelope{Peer: nobody}, err), c, elem}
}

// outcome words what the engine has reported. An empty call stands for the one
// that started the request.
func (r *Request) outcome(call string, result engine.Result, err error) (Status, error) {
	switch {
	case r.elem == opaque:
		return Status{Count: result.Size}, err
	case err != nil && result.Peer == nobody:
		return Status{}, err
	case r.elem != sending:
		return r.comm.received(cmp.Or(call, "Irecv"), r.elem, result, err)
	case err != nil:
		to := r.comm.statusOf(result)
		return Status{}, r.comm.failedWith(cmp.Or(call, "Isend"), to.Source, to.Tag, err)
	}
	return Status{}, nil
}

// Wait waits for the operation to complete. Its buffer is then the caller's
// again, even if there is an error.
func (r Request) Wait() (status Status, err error) {
	_, err = finish("Wait", engine.All, true, []Request{r}, func(_ int, s Status, _ error) { status = s })
	return status, err
}

// wait is an unobserved Wait.
func (r Request) wait() (status Status, err error) {
	_, err = finish("", engine.All, true, []Request{r}, func(_ int, s Status, _ error) { status = s })
	return status, err
}

// Test is a Wait that does not wait, and reports whether the operation is done.
func (r Request) Test() (status Status, done bool, err error) {
	done, err = finish("Test", engine.All, false, []Request{r}, func(_ int, s Status, _ error) { status = s })
	return status, done, err
}

// Refusal returns the error of an operation that could not start, without waiting
// for it. The request is then inactive. For any other it returns nil.
func (r Request) Refusal() (err error) {
	if r.elem == refused {
		_, err = r.wait()
	}
	return err
}

// Peek is a [Request.Test] that leaves the request active.
func (r Request) Peek() (status Status, done bool, err error) {
	if r.comm == nil {
		return Status{}, true, nil
	}
	t := r.comm.thread()
	if t != nil {
		t.Begin("Peek", record.Polling)
		defer t.End()
	}
	done = r.comm.engine.Peek(r.handle, func(result engine.Result, failure error) {
		if status, err = r.outcome("", result, failure); t != nil {
			recordEnd(t, slotOf(r.handle), r.elem, result, failure)
		}
	})
	return status, done, err
}

// Done returns a channel for use in select, which is closed when Wait would not
// wait. Wait must still be called, for the outcome and to regain the buffer.
func (r Request) Done() <-chan struct{} {
	if r.comm == nil {
		r = r.comm.finished(nil)
	}
	return r.comm.engine.Done(r.handle)
}

// Cancel withdraws a send or receive, unless it has met its partner, or is a
// short send that has already left. The request must still be waited for, but
// that needs nothing of the peer's program. It gives [ErrCancelled] if the
// operation was withdrawn. Other kinds of request cannot be cancelled.
func (r Request) Cancel() {
	if r.comm == nil {
		return
	}
	if r.comm.observed() {
		defer r.comm.observe("Cancel", Undefined, Undefined, 0).end(nil)
	}
	r.comm.engine.Cancel(r.handle)
}

// Free makes the request inactive, and leaves the operation to complete on its
// own. Its outcome is lost, and the program must learn by other means, such as
// a reply, when the buffer is free.
func (r Request) Free() {
	if r.comm == nil {
		return
	}
	ended := r.comm.member.forget(r.handle)
	if t := r.comm.thread(); t != nil && r.comm.engine.Active(r.handle) {
		ended = r.recordFree(t, ended)
		defer t.WriteFreed()
	}
	r.comm.engine.Abandon(r.handle, ended)
}

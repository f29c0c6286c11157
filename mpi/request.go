package mpi

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// A Request is a nonblocking operation. It is a small value that may be copied.
// It is active until a call of the Wait or Test families reports its outcome,
// which happens once. After that it is like the zero Request: waiting for it
// gives an empty Status and no error.
type Request struct {
	handle engine.Handle
	comm   *Comm
	elem   *layout.Type // what a receive counts, or sending
}

// These stand for the element type in Requests that are not receives.
var (
	sending = new(layout.Type)
	opaque  = new(layout.Type) // the operation words its own error, and its Size is the count
)

// start returns the request of an operation of several rounds.
func (c *Comm) start(task engine.Task) Request { return Request{c.engine.Start(task), c, opaque} }

// promise returns a request that completes when keep is called, once.
func (c *Comm) promise() (r Request, keep func(count int, err error)) {
	handle, keep := c.engine.Promise()
	return Request{handle, c, opaque}, keep
}

// finished returns a request that has already ended, with err. C may be nil.
func (c *Comm) finished(err error) Request { return c.settled(opaque, err) }

// settled returns a request that has failed with err, or if that is nil, whose
// peer was ProcNull.
func (c *Comm) settled(elem *layout.Type, err error) Request {
	if c == nil { // there is no engine to keep the error, so lend it one
		c = &Comm{communicator: &communicator{engine: engine.Stopped(err)}}
	}
	return Request{c.engine.Settled(engine.Envelope{Peer: nobody}, err), c, elem}
}

func (r *Request) outcome(result engine.Result, err error) (Status, error) {
	switch {
	case r.elem == opaque:
		return Status{Count: result.Size}, err
	case err != nil && result.Peer == nobody:
		return Status{}, err
	case r.elem != sending:
		return r.comm.received("Irecv", r.elem, result, err)
	case err != nil:
		to := r.comm.statusOf(result)
		return Status{}, r.comm.failedWith("Isend", to.Source, to.Tag, err)
	}
	return Status{}, nil
}

// Wait waits for the operation to complete. Its buffer is then the caller's
// again, even if there is an error.
func (r Request) Wait() (status Status, err error) {
	complete(engine.All, true, true, []Request{r}, func(_ int, s Status, e error) { status, err = s, e })
	return status, err
}

// Test is a Wait that does not wait, and reports whether the operation is done.
func (r Request) Test() (status Status, done bool, err error) {
	done = complete(engine.All, false, true, []Request{r}, func(_ int, s Status, e error) { status, err = s, e })
	return status, done, err
}

// Waitall waits for all the requests, and returns the first one's error among
// those that failed. For their statuses, call Wait on each instead.
func Waitall(requests ...Request) error {
	_, err := all(true, requests)
	return err
}

// Testall is a [Waitall] if all the requests are complete. Otherwise it leaves
// all of them active and returns false.
func Testall(requests ...Request) (done bool, err error) { return all(false, requests) }

func all(wait bool, requests []Request) (done bool, first error) {
	done = complete(engine.All, wait, false, requests, func(_ int, _ Status, err error) {
		if first == nil {
			first = err
		}
	})
	return done, first
}

// Waitany waits for one of the active requests, and returns its index and
// outcome. The index is -1 if none was active.
func Waitany(requests ...Request) (index int, status Status, err error) {
	index, status, _, err = one(true, requests)
	return index, status, err
}

// Testany is a [Waitany] if that would not wait. Otherwise done is false.
func Testany(requests ...Request) (index int, status Status, done bool, err error) {
	return one(false, requests)
}

func one(wait bool, requests []Request) (index int, status Status, done bool, err error) {
	index = -1
	done = complete(engine.One, wait, true, requests, func(i int, s Status, e error) { index, status, err = i, s, e })
	return index, status, done, err
}

// A Completion is the outcome of one of several requests.
type Completion struct {
	Index int
	Status
	Err error
}

// Waitsome waits for one of the active requests, and returns the outcomes of
// all that are then complete, with the first of their errors. It returns none
// if none was active.
func Waitsome(requests ...Request) ([]Completion, error) { return some(true, requests) }

// Testsome is a [Waitsome] that does not wait, and so may return no outcome.
func Testsome(requests ...Request) ([]Completion, error) { return some(false, requests) }

func some(wait bool, requests []Request) (completions []Completion, first error) {
	complete(engine.Some, wait, true, requests, func(i int, status Status, err error) {
		if completions = append(completions, Completion{i, status, err}); first == nil {
			first = err
		}
	})
	return completions, first
}

// complete is [engine.Engine.Complete] for requests, which one rank must have
// started. If not, it reports an error for the first stranger and does no more.
// Unless statuses are wanted, it reports only errors.
func complete(goal engine.Goal, wait, statuses bool, requests []Request, report func(int, Status, error)) bool {
	var owner *Comm
	for i := range requests {
		switch c := requests[i].comm; {
		case c == nil || c == owner:
		case owner == nil:
			owner = c
		case c.engine != owner.engine:
			report(i, Status{}, owner.failed("Wait", fmt.Errorf("%w: request %d belongs to another rank, or to a nil communicator", ErrArg, i)))
			return true
		}
	}
	return owner == nil || owner.engine.Complete(goal, wait, len(requests),
		func(i int) engine.Handle { return requests[i].handle },
		func(i int, result engine.Result, err error) {
			if r := &requests[i]; statuses || err != nil || ragged(r.elem, result.Size) {
				status, err := r.outcome(result, err)
				report(i, status, err)
			}
		})
}

package mpi

import (
	"context"
	"errors"

	"github.com/parley-mpi/parley/internal/engine"
)

// WithContext returns c with a context that can cancel its waits. The two are
// one communicator. A call that is cancelled returns an error that wraps the
// context's, and leaves things as follows.
//
//   - A blocking send or receive is withdrawn: no message is sent or lost, and
//     the buffer is the caller's again. One that has already met its partner
//     runs to its end and succeeds. The halves of a Sendrecv do so separately.
//   - A wait for requests that were started through the context leaves them
//     active, to be tested or cancelled. A wait for several heeds the first
//     one's context.
//   - A blocking collective leaves the caller's buffers as they were. The other
//     ranks still count on this one, so it goes on in the background, on copies,
//     and the communicator stays usable. If it makes a communicator, the other
//     ranks may get one in which this rank never takes part.
//
// A wait that can be cancelled is never reported as a deadlock.
func (c *Comm) WithContext(ctx context.Context) *Comm {
	if c == nil {
		return nil
	}
	if ctx != nil && ctx.Done() == nil {
		ctx = nil
	}
	return &Comm{c.communicator, ctx}
}

// patience returns the engine's form of a wait or a test on c. The caller calls
// stop when that is over.
func (c *Comm) patience(wait bool) (p engine.Patience, stop func() bool) {
	if !wait || c.ctx == nil {
		return engine.Patience{Wait: wait}, func() bool { return true }
	}
	interrupt := new(engine.Interrupt)
	return engine.Patience{Wait: true, Interrupt: interrupt}, context.AfterFunc(c.ctx, func() { c.engine.Interrupt(interrupt) })
}

// interrupted returns why a wait or test has ended with nothing, given the
// engine's error.
func (c *Comm) interrupted(wait bool, err error) error {
	if err == nil && wait {
		return c.ctx.Err()
	}
	return err
}

// block makes a blocking call of a request that has just been started.
func (r Request) block(call string) (status Status, err error) {
	report := func(_ int, result engine.Result, failure error) {
		if errors.Is(failure, ErrCancelled) {
			failure = r.comm.ctx.Err()
		}
		status, err = r.outcome(call, result, failure)
	}
	if c := r.comm; !c.complete(engine.All, true, []Request{r}, report) {
		c.engine.Cancel(r.handle)
		c.WithContext(context.Background()).complete(engine.All, true, []Request{r}, report)
	}
	return status, err
}

package mpi

import (
	"sync"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/record"
)

// Every collective takes one path: its method lists the arguments, a plan checks
// them against the operation's form, and the communicator's runner does the
// rest, at once or as a task of the engine.

// arguments are those of a collective call.
type arguments struct {
	kind       coll.Kind
	as         coll.Kind // if not 0, the call of which this is a step
	root       int
	send, recv Buffer
	op         Op
	fault      error // if not nil, why this rank must refuse
}

// A division says how a call's buffers are shared among the peers. It is apart
// from the arguments so that it need not escape to the heap with the buffers.
type division struct{ send, recv parts }

type parts struct {
	counts, displs []int
	buffers        []Buffer
}

// collectives is a communicator's state between collectives.
type collectives struct {
	_ kernel.Apart

	sync.Mutex
	runner     coll.Runner
	neighbours coll.Neighbours
	varying    coll.Varying
	value      []uint64 // holds the operand and result of AllreduceValue
	lengths    []int    // of the pieces, for a trace
	force      uint8    // see coll.Call

	_ kernel.Apart
}

// collective returns the communicator's state, which is made on first use.
func (c *Comm) collective() *collectives {
	if s := c.collectives.Load(); s != nil {
		return s
	}
	return c.firstCollective()
}

func (c *Comm) firstCollective() *collectives {
	s := new(collectives)
	r := &s.runner
	r.Engine, r.Group, r.Context, r.Word = c.engine, &c.group, c.context+1, (&Comm{communicator: c.communicator}).failed
	if r.Hosts = c.placement(); c.inter {
		r.Remote = &c.peers
	}
	if m := c.member; m.crowded && m.crowd != nil {
		r.CoreOf = m.crowd.CoreOf
	}
	if n := c.neighbours; n != nil {
		s.neighbours = coll.Neighbours{Sources: n.sources, Destinations: n.destinations, Cartesian: n.cartesian}
	}
	c.collectives.CompareAndSwap(nil, s)
	return c.collectives.Load()
}

// call carries out a blocking collective for the user.
func (c *Comm) call(a *arguments, d *division) (err error) {
	if c.observed() {
		if c.onlyRecorded() {
			if t := c.member.recorder.BeginAlone(a.kind.String()); t != nil {
				err = c.run(a, d)
				t.End()
				return err
			}
		}
		defer c.observeCollective(a, d, false).end(&err)
	}
	return c.run(a, d)
}

func (c *Comm) observeCollective(a *arguments, d *division, nonblocking bool) observation {
	root, sent, received := Undefined, a.send.data().Len(), a.recv.data().Len()
	if a.kind.Rooted() {
		root = a.root
	}
	if d != nil {
		sent, received = sent+d.send.bytes(), received+d.recv.bytes()
	}
	if sent == 0 {
		sent = received
	}
	return c.observeAs(record.Starting, a.kind.Name(nonblocking), root, Undefined, sent)
}

func (p *parts) bytes() (n int) {
	for _, buf := range p.buffers {
		n += buf.data().Len()
	}
	return n
}

// run is an unobserved call.
func (c *Comm) run(a *arguments, d *division) error {
	if !c.usable() {
		return c.failed(a.name().String(), c.check())
	}
	if a.kind == coll.Barrier && c.group.Size() == 1 && !c.inter && a.fault == nil {
		return nil
	}
	s := c.collective()
	s.Lock()
	err := c.runLocked(a, d)
	s.Unlock()
	return err
}

func (a *arguments) name() coll.Kind {
	if a.as != 0 {
		return a.as
	}
	return a.kind
}

func (c *Comm) runLocked(a *arguments, d *division) (err error) {
	var x plan
	switch {
	case !x.prepare(c, a, d):
		err = c.refuse(&x)
	case c.ctx != nil:
		err = c.runDetached(&x)
	case c.member.recorder != nil:
		err = c.runRecorded(&x)
	default:
		err = c.collective().runner.Run(&x.Call, &x.Operands)
	}
	x.release()
	return err
}

func (c *Comm) refuse(x *plan) error {
	c.recordRefusal(x)
	c.collective().runner.Refuse(&x.Call, x.err)
	return c.failed(x.As.Name(x.Nonblocking), x.err)
}

// runDetached works on copies, so that a cancelled call can go on alone.
func (c *Comm) runDetached(x *plan) error {
	deliver := x.Detach()
	r, err := c.startCollective(x), error(nil)
	if !c.complete(engine.All, true, []Request{r}, func(_ int, _ engine.Result, failure error) { err = failure }) {
		c.member.withdrawn.Store(true)
		r.Free()
		err = c.ctx.Err()
	}
	if err != nil {
		return c.adopt(x.As.String(), err)
	}
	deliver()
	return nil
}

// launch starts a nonblocking collective for the user.
func (c *Comm) launch(a *arguments, d *division) Request {
	if c.observed() {
		defer c.observeCollective(a, d, true).end(nil)
	}
	if !c.usable() {
		return c.finished(c.failed(a.kind.Name(true), c.check()))
	}
	c.collective().Lock()
	defer c.collective().Unlock()
	var x plan
	defer x.release()
	x.Nonblocking = true
	if !x.prepare(c, a, d) {
		return c.finished(c.refuse(&x))
	}
	if race.Enabled && !c.private {
		return c.launchGuarded(&x)
	}
	return c.startCollective(&x)
}

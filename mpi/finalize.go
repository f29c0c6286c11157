package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/deadlock"
)

// ErrLeak is what strict mode reports at the end of a rank that has left a
// request active, a message unreceived or a communicator or window unfreed.
var ErrLeak = errors.New("leaks")

// Finalize leaves the job that [Init] joined, once every rank has called it.
// A rank that exits without it fails the job.
func Finalize(world *Comm) error {
	if world == nil {
		return world.failed("Finalize", world.check())
	}
	return world.member.finalize()
}

// finalize waits for all ranks, so that none leaves while a peer needs it.
func (m *member) finalize() (err error) {
	if m.world.observed() {
		defer m.world.observe("Finalize", Undefined, Undefined, 0).end(&err)
	}
	if m.sim != nil {
		m.sim.Finish()
	}
	attrErr := m.deleteAttributes()
	if m.finalized.Swap(true) {
		return m.world.failed("Finalize", ErrFinalized)
	}
	withdrawn, err := m.quiesce()
	if failure, ok := errors.AsType[*Error](err); ok {
		err = failure.Err
	}
	if err == nil {
		m.engine.Finish()
		err = m.audit(!withdrawn)
	}
	m.recorder.Leave()
	m.engine.Stop(ErrFinalized)
	if err == nil && m.leave != nil {
		err = m.leave()
	}
	return cmp.Or(m.world.failed("Finalize", err), attrErr)
}

// quiesce returns once every rank has called it, and no handler has work left.
// It reports whether any rank has had a collective cancelled.
func (m *member) quiesce() (withdrawn bool, err error) {
	c := m.newComm(m.world.group, m.rank, finalizeContext)
	c.private = true
	handlers := func(yield func(*Handler) bool) {
		m.handlers.Range(func(h, _ any) bool { return yield(h.(*Handler)) })
	}
	anywhere := []bool{m.strict || len(slices.Collect(handlers)) > 0, m.withdrawn.Load()}
	err = c.allreduce(coll.Finalize, Slice(anywhere), Or)
	again, withdrawn := anywhere[0], anywhere[1]
	for settled := uint64(0); again && err == nil; again, err = AllreduceValue(c, again, Or) {
		if err := c.pushIn(); err != nil {
			return withdrawn, err
		}
		for h := range handlers {
			h.drain(false)
		}
		handled := m.handled.Load()
		again, settled = handled != settled, handled
	}
	return withdrawn, err
}

// pushIn returns once the messages that the ranks of the job have sent so far
// have reached this one. Each sends one more to those that it has dealt with,
// which opens no connection.
func (c *Comm) pushIn() error {
	senders := make([]int32, c.Size())
	known := c.engine.Correspondents()
	for _, rank := range known {
		senders[rank] = 1
	}
	if err := Allreduce(c, senders, senders, Sum); err != nil {
		return err
	}
	var requests []Request
	for _, rank := range known {
		requests = append(requests, c.Isend(Buffer{}, rank, 0))
	}
	for range min(int(senders[c.rank]), c.Size()) {
		requests = append(requests, c.Irecv(Buffer{}, AnySource, 0))
	}
	return Waitall(requests...)
}

// audit looks for what the program has left behind. The messages of a
// collective that nobody took are an error, if strays is set.
func (m *member) audit(strays bool) error {
	var leaks []string
	early, claims := m.engine.Early()
	for _, op := range early {
		if strays && op.Context%2 == 1 {
			if err := m.stray(op); err != nil {
				return err
			}
		}
		if m.strict && op.Context%2 == 0 && len(leaks) < 1000 {
			leaks = append(leaks, "never received "+m.describe(op, true))
		}
	}
	if !m.strict {
		return nil
	}
	if claims > 0 {
		leaks = append(leaks, fmt.Sprintf("never received %d messages that a matched probe found", claims))
	}
	m.ledger.mu.Lock()
	for _, e := range m.ledger.entries {
		if e.site == nil {
			continue
		}
		if call, line := e.site(); line != "" {
			leaks = append(leaks, fmt.Sprintf("never waited for the request of %s at %s", call, line))
		}
	}
	m.ledger.mu.Unlock()
	for _, c := range m.leakedComms() {
		leaks = append(leaks, "never freed "+c)
	}
	for _, w := range m.windows.Range {
		leaks = append(leaks, fmt.Sprint("never freed ", w))
	}
	if len(leaks) == 0 {
		return nil
	}
	slices.Sort(leaks)
	return fmt.Errorf("%w:\n  %s", ErrLeak, strings.Join(deadlock.Abridge(leaks, 20), "\n  "))
}

package rma

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// A service carries out the orders of origins that cannot reach a rank's memory.
type service struct {
	*Window
	parcel  [1]parcel
	answer  [1]answer
	fetched [piece]byte
	refused map[int]Run // by origin, since its last flush
}

// startService may run with the engine's lock held.
func (w *Window) startService() {
	if w.self.control.serving.Swap(true) {
		return
	}
	w.Go(func() {
		defer close(w.served)
		s := &service{Window: w, refused: make(map[int]Run)}
		if err := s.run(); err != nil {
			w.Engine.Fail(err)
		}
	})
}

func (w *Window) stopService() error {
	if !w.self.control.serving.Load() {
		return nil
	}
	err := w.Engine.Send(w.envelope(w.Rank, orderTag), layout.Of([]order{{kind: stopOrder}}))
	<-w.served
	return err
}

func (s *service) run() error {
	for p := &s.parcel[0]; ; {
		result, err := s.Engine.Recv(s.envelope(engine.Any, orderTag), layout.Of(s.parcel[:]))
		if err != nil {
			return err
		}
		s.ordered()
		switch origin, n := s.Group.Member(result.Peer), result.Size-sizeOf[order](); {
		case n < 0 || p.order.kind > unlockOrder:
			err = nonsense(origin, p.order)
		case p.order.kind == stopOrder:
			return nil
		case p.order.kind == accessOrder:
			err = s.access(origin, p.order, p.body[:n])
		default:
			err = s.respond(origin, p.order)
		}
		if err != nil {
			return err
		}
	}
}

func nonsense(origin int, o order) error {
	return fmt.Errorf("%w: rank %d of a window sent %+v", engine.ErrProtocol, origin, o)
}

func (s *service) respond(origin int, o order) (err error) {
	var a answer
	switch o.kind {
	case flushOrder:
		a.refused = s.refused[origin]
		delete(s.refused, origin)
	case locateOrder:
		var r Region
		r, err = s.self.Locate(o.offset)
		a.extent = r.Extent
	case lockOrder:
		a.verdict, err = s.self.judge(origin, o.bid)
	case unlockOrder:
		err = s.self.Unlock()
	}
	s.answer[0] = a
	s.ordered()
	return cmp.Or(err, s.Engine.Send(s.envelope(origin, replyTag), layout.Of(s.answer[:])))
}

func (s *service) access(origin int, o order, body []byte) error {
	a, runs, ok := parse(o, s.Resolve, body, s.fetched[:])
	if !ok {
		return nonsense(origin, o)
	}
	reply, first := a.Result, runs[0]
	var r Region
	for i, run := range runs {
		var err error
		if !r.Holds(run.Offset, run.Len) {
			r, err = s.self.Locate(run.Offset)
		}
		if err == nil && !r.Holds(run.Offset, run.Len) {
			if reply = (layout.Data{}); !o.fetch {
				s.refused[origin] = cmp.Or(s.refused[origin], first)
			}
			break
		}
		if err == nil {
			err = s.self.Do(&r, &a, runs[i:i+1])
		}
		if err != nil {
			return err
		}
	}
	if s.ordered(); !o.fetch {
		return nil
	}
	return s.Engine.Send(s.envelope(origin, replyTag), reply)
}

// parse returns the access in a message, whose result goes to fetched, and
// reports whether its parts fit together.
func parse(o order, resolve Resolver, body, fetched []byte) (a Access, runs []Run, ok bool) {
	if o.runs < 1 || o.runs > len(body)/runSize {
		return a, nil, false
	}
	runs, body = layout.As[Run](body)[:o.runs], body[o.runs*runSize:]
	combine, unit := resolve(o.operator)
	n := 0
	for _, run := range runs {
		if run.Len < 1 || run.Len > len(fetched)-n || combine != nil && run.Len%unit != 0 {
			return a, nil, false
		}
		n += run.Len
	}
	if a = (Access{Verb: o.verb, Operator: o.operator, Combine: combine}); o.fetch {
		a.Result = layout.Of(fetched[:n])
	}
	switch op := o.operator.Op; {
	case o.verb == Get, o.verb == Accumulate && op == kernel.NoOp:
		return a, runs, o.fetch && len(body) == 0
	case o.verb == CompareAndSwap && len(runs) == 1 && len(body) == 2*n:
		a.Operand, a.Compare = layout.Of(body[:n]), body[n:]
		return a, runs, true
	case o.verb == Put, o.verb == Accumulate && (op == kernel.Replace || combine != nil):
		a.Operand = layout.Of(body)
		return a, runs, len(body) == n
	}
	return a, nil, false
}

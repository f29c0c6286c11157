package rma

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// A service carries out the orders of origins that cannot reach a rank's memory.
// It trusts none: it works in fixed memory and a few words for each origin, checks
// every run against the window, and ends the job on an order that makes no sense.
//
// It is a task and not a goroutine, so whichever goroutine drives the engine obeys
// an order on the spot, and no thread has to be woken for it.
type service struct {
	*Window
	batch  [batchSize / 8]uint64
	rest   []byte // of the batch, not yet obeyed
	origin int    // of the batch

	// A round is the receive of the next batch, which is left out while this one
	// has more orders; then replies; and last perhaps the bytes of a bulk order.
	round   []engine.Transfer
	replies [(piece + shortReplies) / 8]uint64
	used    int   // bytes of replies
	pending order // the bulk order, if the round has one

	refused map[int]Run  // by origin, since its last flush
	bidders map[int]bool // the origins that hold the lock or wait for it
	stopped bool
}

// shortReplies is how many bytes of replies may wait for more to go with them.
const shortReplies = 4 << 10

func (w *Window) newService() *service {
	return &service{Window: w, refused: make(map[int]Run), bidders: make(map[int]bool)}
}

func (w *Window) startService() {
	if !w.self.control.serving.Swap(true) {
		w.service <- w.Engine.Serve(w.newService())
	}
}

func (w *Window) stopService() error {
	if !w.self.control.serving.Load() {
		return nil
	}
	err := w.Engine.Send(w.envelope(w.Rank, orderTag), layout.Of([]order{{kind: stopOrder}}))
	service := <-w.service
	w.Engine.Complete(engine.All, engine.Patience{Wait: true}, 1, func(int) engine.Handle { return service },
		func(_ int, _ engine.Result, failure error) { err = cmp.Or(err, failure) })
	return err
}

// Next implements [engine.Task].
func (s *service) Next() ([]engine.Transfer, error) {
	s.ordered()
	defer s.ordered()
	err := s.conclude()
	s.round, s.used, s.pending = s.round[:0], 0, order{}
	s.add(engine.Any, orderTag, layout.Of(s.batch[:]), true)
	for err == nil && len(s.rest) > 0 && s.used <= shortReplies && s.pending.kind != bulkOrder {
		s.rest, err = s.obey(s.origin, s.rest)
	}
	switch {
	case err != nil || s.stopped:
		return nil, err
	case len(s.rest) > 0:
		return s.round[1:], nil
	}
	return s.round, nil
}

func (s *service) add(origin, tag int, data layout.Data, receive bool) {
	s.round = append(s.round, engine.Transfer{Envelope: s.envelope(origin, tag), Data: data, Receive: receive})
}

// conclude takes the outcome of a round.
func (s *service) conclude() error {
	for i := range s.round {
		switch t := &s.round[i]; {
		case t.Tag == bulkTag && t.Result.Size != s.pending.at.Len:
			return cmp.Or(t.Err, nonsense(s.origin, s.pending))
		case t.Tag == bulkTag && t.Data.Len() == 0: // and so the receive has dropped the bytes
			s.refuse(s.origin, s.pending.at, false)
		case t.Err != nil:
			return t.Err
		}
	}
	if len(s.round) == 0 || len(s.rest) > 0 {
		return nil
	}
	result := s.round[0].Result
	origin, member := s.Group.Find(result.Peer)
	if !member {
		return fmt.Errorf("%w: rank %d sent an order to a window that it has no part in", engine.ErrProtocol, result.Peer)
	}
	s.origin, s.rest = origin, layout.Of(s.batch[:]).Bytes()[:result.Size]
	return nil
}

// obey carries out the first order of a batch, and returns the rest.
func (s *service) obey(origin int, batch []byte) ([]byte, error) {
	switch o, body, rest, ok := nextOrder(batch); {
	case !ok, o.kind == stopOrder && origin != s.Rank,
		o.kind == lockOrder && s.bidders[origin], o.kind == unlockOrder && !s.bidders[origin]:
		return nil, nonsense(origin, o)
	case o.kind == stopOrder:
		s.stopped = true
		return nil, nil
	case o.kind == accessOrder:
		return rest, s.access(origin, o, body)
	case o.kind == bulkOrder:
		return rest, s.bulk(origin, o)
	default:
		return rest, s.respond(origin, o)
	}
}

func nonsense(origin int, o order) error {
	return fmt.Errorf("%w: rank %d of a window sent %+v", engine.ErrProtocol, origin, o)
}

// room returns the memory for the next reply, which is at least a piece.
func (s *service) room() []byte { return layout.Of(s.replies[:]).Bytes()[s.used:][:piece] }

// reply sends the first n bytes of the room.
func (s *service) reply(origin, n int) {
	s.add(origin, replyTag, layout.Of(s.room()[:n]), false)
	s.used += padded(n)
}

func (s *service) respond(origin int, o order) (err error) {
	var a answer
	switch o.kind {
	case locateOrder:
		var r Region
		r, err = s.self.Locate(o.at.Offset)
		a.extent = r.Extent
	case lockOrder:
		a.verdict, err = s.self.judge(origin, o.bid)
		s.bidders[origin] = a.verdict == granted || a.verdict == queued
	case unlockOrder:
		delete(s.bidders, origin)
		err = s.self.release()
		fallthrough
	case flushOrder:
		a.refused = s.refused[origin]
		delete(s.refused, origin)
	}
	layout.As[answer](s.room())[0] = a
	s.reply(origin, sizeOf[answer]())
	return err
}

// refuse answers an access that is out of range, or notes it for the next flush.
func (s *service) refuse(origin int, first Run, fetch bool) {
	if fetch {
		s.reply(origin, 0)
	} else {
		s.refused[origin] = cmp.Or(s.refused[origin], first)
	}
}

func (s *service) access(origin int, o order, body []byte) error {
	a, runs, ok := parse(o, s.Resolve, body, s.room())
	if !ok {
		return nonsense(origin, o)
	}
	fetched, first := a.Result.Len(), runs[0]
	var held bool
	var err error
	if o.repeats > 0 {
		held, err = s.doStrip(&a, layout.Strip{At: first.Offset, Count: int(o.repeats) + 1, Stride: o.stride, Width: first.Len})
	} else {
		held, err = s.doRuns(&a, runs)
	}
	switch {
	case err != nil:
	case !held:
		s.refuse(origin, first, o.fetch)
	case o.fetch:
		s.reply(origin, fetched)
	}
	return err
}

// doStrip and doRuns report whether the window holds all of the access.
func (s *service) doStrip(a *Access, strip layout.Strip) (held bool, err error) {
	r, err := s.self.Locate(strip.At)
	if err != nil || !r.Holds(strip.At, span(strip)) {
		return false, err
	}
	return true, s.self.Sweep(&r, a, strip)
}

func (s *service) doRuns(a *Access, runs []Run) (held bool, err error) {
	var r Region
	for len(runs) > 0 {
		if !r.Holds(runs[0].Offset, runs[0].Len) {
			if r, err = s.self.Locate(runs[0].Offset); err != nil {
				return false, err
			}
		}
		// The runs of one element go together, and so may those of one region.
		i := 0
		for n := 0; i == 0 || n < int(a.Operator.Unit); i++ {
			if n += runs[i].Len; !r.Holds(runs[i].Offset, runs[i].Len) {
				return false, nil
			}
		}
		for a.Operator.Unit == 0 && i < len(runs) && r.Holds(runs[i].Offset, runs[i].Len) {
			i++
		}
		if err, runs = s.self.Do(&r, a, runs[:i]), runs[i:]; err != nil {
			return false, err
		}
	}
	return true, nil
}

func (s *service) bulk(origin int, o order) error {
	if o.verb > Get || o.at.Len < 1 || o.at.Len > longestBulk {
		return nonsense(origin, o)
	}
	r, err := s.self.Locate(o.at.Offset)
	if err != nil {
		return err
	}
	var memory layout.Data
	if r.Holds(o.at.Offset, o.at.Len) {
		memory = layout.Of(r.Mapped[o.at.Offset-r.Start:][:o.at.Len])
	}
	if s.pending = o; o.verb == Get {
		s.add(origin, replyTag, memory, false)
	} else {
		s.add(origin, bulkTag, memory, true)
	}
	return nil
}

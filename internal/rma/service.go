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
type service struct {
	*Window
	post    post
	batch   [batchSize / 8]uint64
	answer  [1]answer
	fetched [piece]byte
	refused map[int]Run  // by origin, since its last flush
	bidders map[int]bool // the origins that hold the lock or wait for it
	stopped bool
}

// A post carries a service's messages.
type post interface {
	Send(engine.Envelope, layout.Data) error
	Recv(engine.Envelope, layout.Data) (engine.Result, error)
}

func (w *Window) newService(p post) *service {
	return &service{Window: w, post: p, refused: make(map[int]Run), bidders: make(map[int]bool)}
}

// startService may run with the engine's lock held.
func (w *Window) startService() {
	if w.self.control.serving.Swap(true) {
		return
	}
	w.Go(func() {
		defer close(w.served)
		if err := w.newService(w.Engine).run(); err != nil {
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
	for room := layout.Of(s.batch[:]); !s.stopped; {
		result, err := s.post.Recv(s.envelope(engine.Any, orderTag), room)
		if err != nil {
			return err
		}
		origin, member := s.Group.Find(result.Peer)
		if !member {
			return fmt.Errorf("%w: rank %d sent an order to a window that it has no part in", engine.ErrProtocol, result.Peer)
		}
		s.ordered()
		for batch := room.Bytes()[:result.Size]; len(batch) > 0 && err == nil; {
			batch, err = s.obey(origin, batch)
		}
		if s.ordered(); err != nil {
			return err
		}
	}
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

func (s *service) reply(origin int, data layout.Data) error {
	s.ordered()
	return s.post.Send(s.envelope(origin, replyTag), data)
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
	s.answer[0] = a
	return cmp.Or(err, s.reply(origin, layout.Of(s.answer[:])))
}

// refuse answers an access that is out of range, or notes it for the next flush.
func (s *service) refuse(origin int, first Run, fetch bool) error {
	if fetch {
		return s.reply(origin, layout.Data{})
	}
	s.refused[origin] = cmp.Or(s.refused[origin], first)
	return nil
}

func (s *service) access(origin int, o order, body []byte) error {
	a, runs, ok := parse(o, s.Resolve, body, s.fetched[:])
	if !ok {
		return nonsense(origin, o)
	}
	reply, first := a.Result, runs[0]
	var r Region
	for len(runs) > 0 {
		var err error
		if !r.Holds(runs[0].Offset, runs[0].Len) {
			if r, err = s.self.Locate(runs[0].Offset); err != nil {
				return err
			}
		}
		// The runs of one element go together.
		i := 0
		for n := 0; i == 0 || n < int(a.Operator.Unit); i++ {
			if n += runs[i].Len; !r.Holds(runs[i].Offset, runs[i].Len) {
				return s.refuse(origin, first, o.fetch)
			}
		}
		if err, runs = s.self.Do(&r, &a, runs[:i]), runs[i:]; err != nil {
			return err
		}
	}
	if !o.fetch {
		return nil
	}
	return s.reply(origin, reply)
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
	if o.verb == Get {
		return s.reply(origin, memory)
	}
	result, err := s.post.Recv(s.envelope(origin, bulkTag), memory)
	switch {
	case result.Size != o.at.Len:
		return cmp.Or(err, nonsense(origin, o))
	case memory.Len() == 0: // and so the receive has dropped the bytes
		return s.refuse(origin, o.at, false)
	}
	return err
}

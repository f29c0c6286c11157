package rma

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// An order is the start of a message to a target's service. The service takes
// each origin's orders in sequence.
type order struct {
	kind orderKind
	bid  bid // of a lockOrder

	// An accessOrder is followed by its runs, its operand and what it compares.
	// If it fetches, the reply is the bytes, or empty if they are out of range.
	verb     Verb
	operator Operator
	fetch    bool
	runs     int

	offset int // of a locateOrder
}

type orderKind uint8

const (
	accessOrder orderKind = iota
	stopOrder
	// The rest get an answer.
	flushOrder
	locateOrder
	lockOrder
	unlockOrder
)

type answer struct {
	refused Run // of a flushOrder: the first that was out of range, if any
	extent  Extent
	verdict verdict
}

// MaxRuns is the most runs that travel in one message.
const MaxRuns = 128

// A parcel is room for the longest message.
type parcel struct {
	order order
	body  [MaxRuns*runSize + piece]byte
}

// A courier sends a window's orders, one at a time, so that replies come in the
// sequence in which their receives were posted.
type courier struct {
	used atomic.Bool
	sync.Mutex
	parcel []parcel // one, once used
	answer [1]answer
}

// pending is what messages have left incomplete at a target. The courier's lock
// covers it.
type pending struct {
	any     atomic.Bool
	written bool // no reply will tell when some access has been done
	replies []reply
}

type reply struct {
	handle engine.Handle
	first  Run
}

// maxReplies bounds pending.replies.
const maxReplies = 64

// begin locks the courier, and returns its parcel once t's service is running.
func (t *Target) begin() (*parcel, error) {
	w := t.window
	if w.courier.Lock(); w.courier.parcel == nil {
		w.courier.parcel = make([]parcel, 1)
		w.courier.used.Store(true)
	}
	// The ranks did not foresee this order if the system has changed its mind,
	// or the memory was attached later.
	for pause := 50 * time.Microsecond; t.control != nil && !t.control.serving.Load(); pause = min(2*pause, 10*time.Millisecond) {
		w.Engine.Summon(t.peer, w.Context)
		time.Sleep(pause)
		if err := w.Engine.Relax(); err != nil {
			return nil, err
		}
	}
	return &w.courier.parcel[0], nil
}

// ship sends the courier's order and the first n bytes of the body.
func (t *Target) ship(n int) error {
	w := t.window
	return w.Engine.Send(w.envelope(t.rank, orderTag), layout.Of(w.courier.parcel).Slice(0, sizeOf[order]()+n))
}

// send is Do in messages.
func (t *Target) send(a *Access, runs []Run) error {
	w := t.window
	p, err := t.begin()
	defer w.courier.Unlock()
	t.pending.any.Store(true)
	for err == nil && len(runs) > 0 {
		taken, n := layout.As[Run](p.body[:])[:0], 0
		for len(runs) > 0 && len(taken) < MaxRuns && n+min(runs[0].Len, piece) <= piece {
			run := Run{runs[0].Offset, min(runs[0].Len, piece)}
			taken, n, runs = append(taken, run), n+run.Len, advance(runs, run.Len)
		}
		p.order = order{kind: accessOrder, verb: a.Verb, operator: a.Operator, fetch: a.Result.Len() > 0, runs: len(taken)}
		body := p.body[:len(taken)*runSize+min(n, a.Operand.Len())]
		a.Operand.Pack(body[len(taken)*runSize:])
		body = append(body, a.Compare...)

		if p.order.fetch {
			handle := w.Engine.Irecv(w.envelope(t.rank, replyTag), a.Result.Slice(0, n))
			t.pending.replies = append(t.pending.replies, reply{handle, taken[0]})
		} else {
			t.pending.written = true
		}
		a.skip(n)
		if err = t.ship(len(body)); err == nil && len(t.pending.replies) == maxReplies {
			err = t.collect()
		}
	}
	return err
}

// collect waits for the replies to accesses. The courier is locked.
func (t *Target) collect() (first error) {
	replies := t.pending.replies
	t.pending.replies = replies[:0]
	t.window.Engine.Complete(engine.All, engine.Patience{Wait: true}, len(replies),
		func(i int) engine.Handle { return replies[i].handle },
		func(i int, result engine.Result, err error) {
			if err == nil && result.Size == 0 {
				err = t.refusal(replies[i].first)
			}
			first = cmp.Or(first, err)
		})
	return first
}

func (t *Target) refusal(run Run) error {
	return fmt.Errorf("%w: rank %d refused an access that began with %d bytes at offset %d", ErrRange, t.rank, run.Len, run.Offset)
}

// settle is Flush after messages.
func (t *Target) settle(local bool) error {
	t.window.courier.Lock()
	defer t.window.courier.Unlock()
	err := t.collect()
	if t.pending.written && !local {
		a, failure := t.askLocked(order{kind: flushOrder})
		if t.pending.written, err = false, cmp.Or(err, failure); a.refused != (Run{}) {
			err = cmp.Or(err, t.refusal(a.refused))
		}
	}
	t.pending.any.Store(t.pending.written)
	return err
}

// ask sends an order and waits for its answer.
func (t *Target) ask(o order) (answer, error) {
	_, err := t.begin()
	defer t.window.courier.Unlock()
	if err != nil {
		return answer{}, err
	}
	return t.askLocked(o)
}

func (t *Target) askLocked(o order) (answer, error) {
	w := t.window
	w.courier.parcel[0].order, w.courier.answer[0] = o, answer{}
	err := t.ship(0)
	if err == nil {
		_, err = w.Engine.Recv(w.envelope(t.rank, replyTag), layout.Of(w.courier.answer[:]))
	}
	return w.courier.answer[0], err
}

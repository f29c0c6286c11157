package rma

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// A courier sends a window's orders. It holds them back until a batch is full or
// the program needs their effect, and waits for no reply until then. Its lock
// covers the targets' mail, so that replies come in the sequence in which their
// receives were posted.
type courier struct {
	used atomic.Bool
	sync.Mutex
}

// mail is what messages have left incomplete at a target.
type mail struct {
	batch     []byte // that has not been sent
	transfers []transfer
	written   bool // no reply will tell when some access has been done
	answer    [1]answer

	// A target cannot detach memory that has accesses in progress, so this is
	// attached until the next flush.
	located Extent
}

// A transfer is a reply that is awaited, or the bytes of a bulk Put.
type transfer struct {
	handle engine.Handle
	size   int // of a reply
	first  Run // of its access
}

// maxTransfers bounds mail.transfers.
const maxTransfers = 1024

// open readies t's mail and its service. The courier is locked, here and in all
// that deals with the mail.
func (t *Target) open() error {
	w := t.window
	if t.mail == nil {
		t.mail = new(mail)
		w.courier.used.Store(true)
	}
	// The ranks did not foresee this order if the system has changed its mind,
	// the memory was attached later, or messages are the quicker route.
	for pause := 50 * time.Microsecond; t.control != nil && !t.control.serving.Load(); pause = min(2*pause, 10*time.Millisecond) {
		w.Engine.Summon(t.peer, w.Context)
		w.Engine.Nap(pause)
		if err := w.Engine.Relax(); err != nil {
			return err
		}
	}
	return nil
}

// write adds an order to the batch, and returns the room for its body.
func (t *Target) write(o order, n int) (body []byte, err error) {
	m, size := t.mail, sizeOf[order]()+padded(n)
	if len(m.batch)+size > batchSize {
		err = t.ship()
	}
	at := len(m.batch)
	m.batch, o.body = slices.Grow(m.batch, size)[:at+size], int32(n)
	layout.As[order](m.batch[at:])[0] = o
	return m.batch[at+sizeOf[order]():][:n], err
}

// ship sends the batch.
func (t *Target) ship() error {
	w, batch := t.window, t.mail.batch
	if t.mail.batch = batch[:0]; len(batch) == 0 {
		return nil
	}
	return w.Engine.Send(w.envelope(t.rank, orderTag), layout.Of(batch))
}

// expect posts the receive of the next reply.
func (t *Target) expect(reply layout.Data, first Run) {
	w := t.window
	t.mail.transfers = append(t.mail.transfers, transfer{w.Engine.Irecv(w.envelope(t.rank, replyTag), reply), reply.Len(), first})
}

// send is Do in messages.
func (t *Target) send(a *Access, runs []Run) error {
	t.window.courier.Lock()
	defer t.window.courier.Unlock()
	err := t.open()
	for t.unsettled.Store(true); err == nil && len(runs) > 0; {
		var n int
		if a.Verb <= Get && runs[0].Len > piece {
			n = min(runs[0].Len, longestBulk)
			err = t.sendBulk(a, Run{runs[0].Offset, n})
		} else if runs[0].Len > piece {
			n, err = t.sendRuns(a, []Run{{runs[0].Offset, piece}}, 0, 0)
		} else {
			n, err = t.sendRuns(a, batch(runs), 0, 0)
		}
		runs, err = advance(runs, n), t.sent(a, err)
		a.skip(n)
	}
	return err
}

// sendStrip orders the start of an access, on a strip that fits a piece.
func (t *Target) sendStrip(a *Access, s layout.Strip) error {
	t.window.courier.Lock()
	defer t.window.courier.Unlock()
	if err := t.open(); err != nil {
		return err
	}
	t.unsettled.Store(true)
	_, err := t.sendRuns(a, []Run{{s.At, s.Width}}, s.Count-1, s.Stride)
	return t.sent(a, err)
}

// sent follows each order of an access, whose outcome is err.
func (t *Target) sent(a *Access, err error) error {
	t.mail.written = t.mail.written || a.Result.Len() == 0
	if err == nil && len(t.mail.transfers) >= maxTransfers {
		return t.collect()
	}
	return err
}

// sendRuns orders the start of an access, and returns its length.
func (t *Target) sendRuns(a *Access, runs []Run, repeats, stride int) (n int, err error) {
	for _, run := range runs {
		n += run.Len * (1 + repeats)
	}
	o := order{
		kind: accessOrder, verb: a.Verb, operator: a.Operator, fetch: a.Result.Len() > 0,
		runs: int32(len(runs)), repeats: int32(repeats), stride: stride,
	}
	start, operand := len(runs)*runSize, min(n, a.Operand.Len())
	body, err := t.write(o, start+operand+len(a.Compare))
	copy(layout.As[Run](body), runs)
	a.Operand.Pack(body[start:][:operand])
	if copy(body[start+operand:], a.Compare); o.fetch {
		t.expect(a.Result.Slice(0, n), runs[0])
	}
	return n, err
}

func (t *Target) sendBulk(a *Access, run Run) error {
	w := t.window
	if a.Verb == Get {
		t.expect(a.Result.Slice(0, run.Len), run)
	}
	_, err := t.write(order{kind: bulkOrder, verb: a.Verb, at: run}, 0)
	if err = cmp.Or(err, t.ship()); a.Verb == Put {
		t.mail.transfers = append(t.mail.transfers, transfer{handle: w.Engine.Isend(w.envelope(t.rank, bulkTag), a.Operand.Slice(0, run.Len))})
	}
	return err
}

// collect ships the batch, and waits for the transfers.
func (t *Target) collect() error {
	m, first := t.mail, t.ship()
	transfers := m.transfers
	m.transfers = transfers[:0]
	t.window.Engine.Complete(engine.All, engine.Patience{Wait: true}, len(transfers),
		func(i int) engine.Handle { return transfers[i].handle },
		func(i int, result engine.Result, err error) {
			if err == nil && result.Size < transfers[i].size {
				err = t.refusal(transfers[i].first)
			}
			first = cmp.Or(first, err)
		})
	if refused := &m.answer[0].refused; *refused != (Run{}) {
		first, *refused = cmp.Or(first, t.refusal(*refused)), Run{}
	}
	return first
}

func (t *Target) refusal(run Run) error {
	return fmt.Errorf("%w: rank %d refused an access that began with %d bytes at offset %d", ErrRange, t.rank, run.Len, run.Offset)
}

// pose sends an order whose answer is in the mail after collect.
func (t *Target) pose(o order) error {
	if err := t.open(); err != nil {
		return err
	}
	t.expect(layout.Of(t.mail.answer[:]), Run{})
	_, err := t.write(o, 0)
	return cmp.Or(err, t.ship())
}

// ask sends an order and waits for its answer.
func (t *Target) ask(o order) (answer, error) {
	t.window.courier.Lock()
	defer t.window.courier.Unlock()
	err := cmp.Or(t.pose(o), t.collect())
	return t.mail.answer[0], err
}

// locate is Locate in messages.
func (t *Target) locate(offset int) (Extent, error) {
	t.window.courier.Lock()
	defer t.window.courier.Unlock()
	if t.mail != nil && t.mail.located.Holds(offset, 1) {
		return t.mail.located, nil
	}
	err := cmp.Or(t.pose(order{kind: locateOrder, at: Run{Offset: offset}}), t.collect())
	t.mail.located = t.mail.answer[0].extent
	t.unsettled.Store(true)
	return t.mail.located, err
}

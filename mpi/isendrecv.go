package mpi

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/record"
)

// Isendrecv starts a [Comm.Sendrecv]. Its request completes when both halves have,
// with the status of the receive.
func (c *Comm) Isendrecv(send Buffer, dest, sendTag int, recv Buffer, source, recvTag int) Request {
	const call = "Isendrecv"
	var err error
	if c.observed() {
		defer c.observeAs(record.Starting, call, dest, sendTag, send.data().Len()).end(&err)
	}
	if err = c.checkExchange(call, send, dest, sendTag, recv, source, recvTag); err != nil {
		return c.track(c.settled(recv.elem, err), Buffer{})
	}
	x, sent := new(exchange), send.data()
	x.round = x.room[:0]
	if sent.Overlaps(recv.data()) {
		sent = packed(sent)
	}
	if dest != ProcNull {
		x.round = append(x.round, engine.Transfer{Envelope: c.envelope(send, dest, sendTag), Data: sent})
	}
	if source != ProcNull {
		x.round = append(x.round, engine.Transfer{Envelope: c.envelope(recv, source, recvTag), Data: recv.data(), Receive: true})
	}
	return c.track(Request{c.startExchange(x), c, recv.elem}, Buffer{})
}

func (c *Comm) checkExchange(call string, send Buffer, dest, sendTag int, recv Buffer, source, recvTag int) error {
	return cmp.Or(
		c.failedWith(call, dest, sendTag, c.checkTransfer(send, dest, sendTag, false)),
		c.failedWith(call, source, recvTag, c.checkTransfer(recv, source, recvTag, true)),
	)
}

// An exchange is a task of one round.
type exchange struct {
	round []engine.Transfer
	room  [2]engine.Transfer
	begun bool
}

func (x *exchange) Next() (round []engine.Transfer, err error) {
	if !x.begun {
		x.begun = true
		return x.round, nil
	}
	for _, t := range x.round {
		err = cmp.Or(err, t.Err)
	}
	return nil, err
}

func (x *exchange) Received() engine.Result {
	if n := len(x.round); n > 0 && x.round[n-1].Receive {
		return x.round[n-1].Result
	}
	return engine.Result{Peer: nobody}
}

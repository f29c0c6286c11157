package engine

import "github.com/parley-mpi/parley/internal/layout"

// Send returns when data is the caller's again.
func (e *Engine) Send(v Envelope, data layout.Data) (err error) {
	e.lockToSend()
	if h := e.send(v, data); h.request != nil {
		_, _, err = e.finish(h)
	}
	e.leave()
	return err
}

// Recv waits for a message and stores it in data.
func (e *Engine) Recv(v Envelope, data layout.Data) (Result, error) {
	e.lock()
	result, h := e.catch(v, data)
	if h.request == nil {
		e.unlock()
		return result, nil
	}
	result, _, err := e.finish(h)
	e.leave()
	return result, err
}

// Isend starts a send. The data is the caller's again once it is collected.
func (e *Engine) Isend(v Envelope, data layout.Data) Handle {
	e.lockToSend()
	e.manner = leaving
	h := e.send(v, data)
	if e.manner = waiting; h.request == nil {
		h = e.settled(v, nil)
	}
	e.leave()
	return h
}

// Issend is an Isend that completes only once a receive has matched it.
func (e *Engine) Issend(v Envelope, data layout.Data) Handle {
	e.lock()
	defer e.leave()
	e.manner = leaving
	h := e.sendOffer(e.peer(int(v.Peer)), v, data, 0)
	e.manner = waiting
	return h
}

// IrecvInto is an Irecv whose memory is made when the message's size is known.
// Allocate runs with the lock held.
func (e *Engine) IrecvInto(v Envelope, allocate func(size int) layout.Data) Handle {
	e.lock()
	defer e.leave()
	if e.err != nil {
		return e.settled(v, e.err)
	}
	r := e.newRequest(v, layout.Data{})
	r.allocate = allocate
	return e.post(r)
}

// Irecv starts a receive. The data is the caller's again once it is collected.
func (e *Engine) Irecv(v Envelope, data layout.Data) (h Handle) {
	if e.lock(); data.Len() > EagerLimit {
		h = e.receiveLeaving(v, data)
	} else {
		h = e.receive(v, data)
	}
	e.leave()
	return h
}

// Settled returns an operation that has already ended, with err, and has moved
// no data.
func (e *Engine) Settled(v Envelope, err error) Handle {
	e.lock()
	defer e.leave()
	return e.settled(v, err)
}

func (e *Engine) settled(v Envelope, err error) Handle {
	r := e.newRequest(v, layout.Data{})
	h := r.handle()
	r.err = err
	e.complete(r)
	return h
}

// A Transfer is one send or receive of an [Engine.Exchange].
type Transfer struct {
	Envelope
	Data    layout.Data
	Receive bool

	Result Result // of a receive, or of a send that failed
	Err    error
	handle Handle
}

// Exchange starts the sends in order, and the receives likewise, and waits for
// all of them.
func (e *Engine) Exchange(transfers []Transfer) {
	e.lock()
	if e.manner = meeting; transfers[len(transfers)-1].Receive {
		e.manner = crossing
	}
	pending := false
	for i := range transfers {
		if t := &transfers[i]; !t.Receive {
			t.handle, t.Err = e.send(t.Envelope, t.Data), nil
			pending = pending || t.handle.request != nil
		}
	}
	e.manner = waiting
	for i := range transfers {
		if t := &transfers[i]; t.Receive {
			t.Result, t.handle = e.catch(t.Envelope, t.Data)
			t.Err, pending = nil, pending || t.handle.request != nil
		}
	}
	for i := 0; pending && i < len(transfers); i++ {
		if t := &transfers[i]; t.handle.request != nil {
			t.Result, _, t.Err = e.finish(t.handle)
		}
	}
	e.leave()
}

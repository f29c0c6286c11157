package capi

import (
	"cmp"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A request keeps its handle when it ends, and is used again with it.
type request struct {
	object
	mpi.Request
	state    state
	peculiar bool    // it is persistent, generalized or a file's, or may have been cancelled
	unit     int     // the bytes in an element of its count
	subject  subject // whose handler gets its error

	persistent *mpi.Persistent // nil unless it is
	general    *general        // nil unless it is
	next       *request        // if it is spare
}

type state uint8

const (
	spare state = iota
	inactive
	active
)

type requestTable struct {
	table[request, *request]
	spares *request // under the table's lock, if threads may call at once
}

var requests = requestTable{table: table[request, *request]{kind: kind{abi.REQUEST_NULL, abi.ERR_REQUEST}}}

func (t *requestTable) get(h handle) *request {
	if r := t.table.get(h); r != nil && r.state != spare {
		return r
	}
	return nil
}

func (t *requestTable) handleOf(r *request) handle {
	if r == nil {
		return abi.REQUEST_NULL
	}
	return r.handle
}

// newRequest returns the request of an operation that has started. Its errors are
// raised on s, and its count is in elements of unit bytes.
func newRequest(s subject, started mpi.Request, unit int) *request {
	threaded := threadLevel == abi.THREAD_MULTIPLE
	if threaded {
		requests.mu.Lock()
	}
	r := requests.spares
	if r != nil {
		requests.spares = r.next
	}
	if threaded {
		requests.mu.Unlock()
	}
	if r == nil {
		r = new(request)
		requests.table.handleOf(r)
	}
	r.Request, r.state, r.peculiar, r.unit, r.subject = started, active, false, unit, s
	return r
}

// launched is newRequest for a call that may have been refused. Package mpi tells that
// at the wait, and C at once.
func launched(s subject, started mpi.Request, unit int) (*request, error) {
	if err := started.Refusal(); err != nil {
		return nil, err
	}
	return newRequest(s, started, unit), nil
}

// newPersistent is newRequest for an operation that has yet to be started.
func newPersistent(c *comm, p *mpi.Persistent, unit int, err error) (*request, error) {
	if err != nil {
		return nil, err
	}
	r := newRequest(c, mpi.Request{}, unit)
	r.state, r.peculiar, r.persistent = inactive, true, p
	return r, nil
}

// recycle ends the use of r, whose handle the program has in h.
func (r *request) recycle(h *handle) {
	*h, r.state = abi.REQUEST_NULL, spare
	threaded := threadLevel == abi.THREAD_MULTIPLE
	if threaded {
		requests.mu.Lock()
	}
	r.next, requests.spares = requests.spares, r
	if threaded {
		requests.mu.Unlock()
	}
}

// assist does the work of r, if it is a file's, for a caller that would only wait for it.
func (r *request) assist() {
	if f, ok := r.subject.(*file); ok {
		f.Assist(r.Request)
	}
}

// report stores the outcome of r in s, and returns its error.
func (r *request) report(outcome mpi.Status, err error, s *status) error {
	if r.general != nil {
		return r.general.report(s)
	}
	if s.set(outcome, r.unit); err != nil {
		return blame(r.subject, s.cancel(err))
	}
	return nil
}

// end is report for a request that a wait has collected.
func (r *request) end(h *handle, outcome mpi.Status, err error, s *status) error {
	err = r.report(outcome, err, s)
	switch {
	case r.persistent != nil:
		r.state = inactive
		return err
	case r.general != nil:
		err, r.general = cmp.Or(err, r.general.release()), nil
	}
	r.recycle(h)
	return err
}

var errRequest = errorf(abi.ERR_REQUEST, "the handle is null, freed or no handle at all")

// one returns the request that a pointer refers to.
func (p handles) one() (*handle, *request, error) {
	if p != 0 {
		h := at[handle](address(p))
		if r := requests.get(*h); r != nil {
			return h, r, nil
		} else if *h == abi.REQUEST_NULL {
			return h, nil, nil
		}
	}
	return nil, nil, errRequest
}

func mpiStart(p handles) error {
	_, r, _ := p.one()
	if r == nil || r.persistent == nil {
		return errorf(abi.ERR_REQUEST, "it is not persistent")
	}
	if err := r.persistent.Start(); err != nil {
		return blame(r.subject, err)
	}
	r.Request, r.state = r.persistent.Request(), active
	return nil
}

func mpiStartall(n int, all handles) error {
	list, err := all.get(n)
	for i := range list {
		err = cmp.Or(err, mpiStart(handles(addressOf(list[i:]))))
	}
	return err
}

func mpiCancel(p handles) error {
	_, r, _ := p.one()
	switch {
	case r == nil:
		return errRequest
	case r.general != nil:
		return r.general.cancel()
	}
	r.peculiar = true
	r.Cancel()
	return nil
}

func mpiRequestFree(p handles) error {
	h, r, _ := p.one()
	if r == nil {
		return errRequest
	}
	if r.Free(); r.general != nil {
		*h = abi.REQUEST_NULL
		return r.finishGeneral(&r.general.freed)
	}
	r.persistent = nil
	r.recycle(h)
	return nil
}

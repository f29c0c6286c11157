package capi

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

func mpiWait(p handles, s *status) error {
	h, r, err := p.one()
	if r == nil || r.state != active {
		s.empty()
		return err
	}
	r.assist()
	outcome, err := r.Wait()
	return r.end(h, outcome, err, s)
}

func mpiTest(p handles, s *status) (bool, error) {
	h, r, err := p.one()
	if r == nil || r.state != active {
		s.empty()
		return err == nil, err
	}
	outcome, done, err := r.Test()
	if !done {
		return false, nil
	}
	return true, r.end(h, outcome, err, s)
}

func mpiRequestGetStatus(r *request, s *status) (bool, error) {
	if r == nil || r.state != active {
		s.empty()
		return true, nil
	}
	outcome, done, err := r.Peek()
	if !done {
		return false, nil
	}
	return true, r.report(outcome, err, s)
}

// A manner is how a call treats several requests.
type manner uint8

const (
	waiting manner = iota
	polling
	peeking
)

// A batch is the state of a call on several requests.
type batch struct {
	handles     []handle
	started     []mpi.Request // zero where the request is null or inactive
	active      int
	completions []mpi.Completion
	manner      manner
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// complete fills in the batch, and reports whether the goal was met.
func (b *batch) complete(goal mpi.Goal, m manner, n int, all handles) (done bool, err error) {
	b.started, b.completions, b.active, b.manner = b.started[:0], b.completions[:0], 0, m
	if b.handles, err = all.get(n); err != nil {
		return false, err
	}
	for i, h := range b.handles {
		if r := requests.get(h); r != nil && r.state == active {
			b.started, b.active = append(b.started, r.Request), b.active+1
			if m == waiting && goal == mpi.All {
				r.assist()
			}
		} else if b.started = append(b.started, mpi.Request{}); r == nil && h != abi.REQUEST_NULL {
			return false, errorf(abi.ERR_REQUEST, "handle %d of the array is freed or no handle at all", i)
		}
	}
	if m == peeking {
		return b.peek(goal), nil
	}
	b.completions, done, _ = mpi.Complete(goal, m == waiting, b.completions, b.started) // each has its own error
	return done, nil
}

func (b *batch) peek(goal mpi.Goal) bool {
	for i, r := range b.started {
		if r == (mpi.Request{}) || goal == mpi.Any && len(b.completions) > 0 {
			continue
		}
		if outcome, done, err := r.Peek(); done {
			b.completions = append(b.completions, mpi.Completion{Index: i, Status: outcome, Err: err})
		}
	}
	return len(b.completions) == b.active || goal != mpi.All && len(b.completions) > 0
}

// deliver stores a completion in s, and returns its error.
func (b *batch) deliver(c *mpi.Completion, s *status) error {
	h := &b.handles[c.Index]
	if b.manner == peeking {
		return requests.get(*h).report(c.Status, c.Err, s)
	}
	return requests.get(*h).end(h, c.Status, c.Err, s)
}

// deliverAll stores the completions, at their requests' indexes or else side by side.
// If any has failed, each status gets its code.
func (b *batch) deliverAll(out statuses, spread bool) (failure error) {
	place := func(i int) *status {
		if spread {
			i = b.completions[i].Index
		}
		return out.at(i)
	}
	for i := range b.completions {
		err := b.deliver(&b.completions[i], place(i))
		if err != nil && failure == nil {
			failure = inStatus(err)
			for j := 0; j < i && out != abi.STATUSES_IGNORE; j++ {
				place(j).code = abi.SUCCESS
			}
		}
		if failure != nil && out != abi.STATUSES_IGNORE {
			place(i).code = int32(classOf(err))
		}
	}
	return failure
}

// inStatus returns the error of a call on several requests, the first of which to fail
// had err. That is what a handler is told of.
func inStatus(err error) error {
	b := &blamed{error: fmt.Errorf("%w: %w", class(abi.ERR_IN_STATUS), err), code: classOf(err)}
	if own, ok := errors.AsType[*blamed](err); ok {
		b.subject = own.subject
	}
	return b
}

func completeAll(m manner, n int, all handles, out statuses) (bool, error) {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	if done, err := b.complete(mpi.All, m, n, all); !done {
		return false, err
	}
	for i := 0; i < n && b.active < n; i++ {
		if b.started[i] == (mpi.Request{}) {
			out.at(i).empty()
		}
	}
	return true, b.deliverAll(out, true)
}

func completeAny(m manner, n int, all handles, s *status) (index int, done bool, err error) {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	if done, err = b.complete(mpi.Any, m, n, all); len(b.completions) > 0 {
		return b.completions[0].Index, true, b.deliver(&b.completions[0], s)
	}
	if done {
		s.empty()
	}
	return mpi.Undefined, done, err
}

func completeSome(m manner, n int, all handles, indexes ints, out statuses) (int, error) {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	if n > 0 && indexes.address == 0 {
		return 0, errorf(abi.ERR_ARG, "the array of indexes is null")
	}
	if _, err := b.complete(mpi.Some, m, n, all); err != nil || b.active == 0 {
		return mpi.Undefined, err
	}
	for i, c := range b.completions {
		indexes.set(i, c.Index)
	}
	return len(b.completions), b.deliverAll(out, false)
}

// waitPlainly is the quick form of a Waitall that ignores the statuses. It is for requests
// that are all alike, so that no outcome matters but the first error. Otherwise it does nothing.
func waitPlainly(list []handle) (done bool, err error) {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	b.started = slices.Grow(b.started[:0], len(list))[:len(list)]
	first := requests.get(list[0])
	for i, h := range list {
		r := requests.get(h)
		if r == nil || r.peculiar || r.subject != first.subject {
			return false, nil
		}
		b.started[i] = r.Request
	}
	if err = mpi.Waitall(b.started...); err != nil {
		err = inStatus(blame(first.subject, err))
	}
	for i, h := range list {
		if r := requests.get(h); r != nil { // unless the list has it twice
			r.recycle(&list[i])
		}
	}
	return true, err
}

func mpiWaitall(n int, all handles, out statuses) error {
	if list := array[handle](address(all), n); list != nil && out == abi.STATUSES_IGNORE {
		if done, err := waitPlainly(list); done {
			return err
		}
	}
	_, err := completeAll(waiting, n, all, out)
	return err
}

func mpiWaitany(n int, all handles, s *status) (int, error) {
	index, _, err := completeAny(waiting, n, all, s)
	return index, err
}

func mpiWaitsome(n int, all handles, indexes ints, out statuses) (int, error) {
	return completeSome(waiting, n, all, indexes, out)
}

func mpiTestall(n int, all handles, out statuses) (bool, error) {
	return completeAll(polling, n, all, out)
}

func mpiTestany(n int, all handles, s *status) (int, bool, error) {
	return completeAny(polling, n, all, s)
}

func mpiTestsome(n int, all handles, indexes ints, out statuses) (int, error) {
	return completeSome(polling, n, all, indexes, out)
}

func mpiRequestGetStatusAll(n int, all handles, out statuses) (bool, error) {
	return completeAll(peeking, n, all, out)
}

func mpiRequestGetStatusAny(n int, all handles, s *status) (int, bool, error) {
	return completeAny(peeking, n, all, s)
}

func mpiRequestGetStatusSome(n int, all handles, indexes ints, out statuses) (int, error) {
	return completeSome(peeking, n, all, indexes, out)
}

package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/race"
)

// Waitall waits for all the requests, and returns the first one's error among
// those that failed. For their statuses, call Wait on each instead.
func Waitall(requests ...Request) error {
	_, err := finish("Waitall", engine.All, true, requests, nil)
	return err
}

// Testall is a [Waitall] if all the requests are complete. Otherwise it leaves
// all of them active and returns false.
func Testall(requests ...Request) (done bool, err error) {
	return finish("Testall", engine.All, false, requests, nil)
}

// Waitany waits for one of the active requests, and returns its index and
// outcome. The index is -1 if none was active.
func Waitany(requests ...Request) (index int, status Status, err error) {
	index, status, _, err = one("Waitany", true, requests)
	return index, status, err
}

// Testany is a [Waitany] if that would not wait. Otherwise done is false.
func Testany(requests ...Request) (index int, status Status, done bool, err error) {
	return one("Testany", false, requests)
}

func one(call string, wait bool, requests []Request) (index int, status Status, done bool, err error) {
	index = -1
	done, err = finish(call, engine.One, wait, requests, func(i int, s Status, _ error) { index, status = i, s })
	return index, status, done, err
}

// A Completion is the outcome of one of several requests.
type Completion struct {
	Index int
	Status
	Err error
}

// Waitsome waits for one of the active requests, and returns the outcomes of
// all that are then complete, with the first of their errors. It returns none
// if none was active.
func Waitsome(requests ...Request) ([]Completion, error) { return some("Waitsome", true, requests) }

// Testsome is a [Waitsome] that does not wait, and so may return no outcome.
func Testsome(requests ...Request) ([]Completion, error) { return some("Testsome", false, requests) }

func some(call string, wait bool, requests []Request) ([]Completion, error) {
	completions, _, err := collect(call, engine.Some, wait, nil, requests)
	return completions, err
}

// A Goal says which of several requests [Complete] is after.
type Goal = engine.Goal

const (
	All  = engine.All  // every request
	Any  = engine.One  // one request
	Some = engine.Some // all that are complete, and at least one
)

// Complete is the Wait or, unless wait is set, the Test of a goal. It appends the
// outcomes to completions, in the order of the requests, and so need not allocate.
func Complete(goal Goal, wait bool, completions []Completion, requests []Request) (_ []Completion, done bool, err error) {
	calls := [...]string{All: "Testall", Any: "Testany", Some: "Testsome"}
	if wait {
		calls = [...]string{All: "Waitall", Any: "Waitany", Some: "Waitsome"}
	}
	if int(goal) >= len(calls) {
		return completions, false, localError("Complete", fmt.Errorf("%w: the goal is %d, not All, Any or Some", ErrArg, goal))
	}
	return collect(calls[goal], goal, wait, completions, requests)
}

func collect(call string, goal Goal, wait bool, completions []Completion, requests []Request) (_ []Completion, done bool, err error) {
	done, err = finish(call, goal, wait, requests, func(i int, status Status, err error) {
		completions = append(completions, Completion{}) // field by field, which spares a stall
		c := &completions[len(completions)-1]
		c.Index, c.Source, c.Tag, c.Count, c.Err = i, status.Source, status.Tag, status.Count, err
	})
	return completions, done, err
}

// finish is the whole Wait and Test family. It gives each outcome to report, if
// that is not nil, and returns the first error. A call without a name is not
// observed.
func finish(call string, goal engine.Goal, wait bool, requests []Request, report func(int, Status, error)) (done bool, err error) {
	if goal == engine.One && len(requests) > lookAhead {
		return finishOneOfMany(call, wait, requests, report)
	}
	return finishAmong(call, goal, wait, requests, report)
}

// lookAhead is how many requests a wait for one of many tests before it looks at all.
const lookAhead = 8

// finishOneOfMany first looks past the request that it found last. Requests mostly
// complete in order, and a loop over n of them then takes O(n) time instead of O(n²).
func finishOneOfMany(call string, wait bool, requests []Request, report func(int, Status, error)) (done bool, err error) {
	last := requests[len(requests)-1].comm
	if last == nil || last.observed() { // to whom a call must be one call
		return finishAmong(call, engine.One, wait, requests, report)
	}
	next, found := &last.member.nextRequest, false
	start := int(next.Load()) % len(requests)
	note := func(i int, status Status, err error) {
		found = true
		kernel.StoreRelease(next, uint32(start+i+1))
		report(start+i, status, err)
	}
	if done, err = finishAmong(call, engine.One, false, requests[start:min(start+lookAhead, len(requests))], note); found {
		return done, err
	}
	start = 0
	return finishAmong(call, engine.One, wait, requests, note)
}

func finishAmong(call string, goal engine.Goal, wait bool, requests []Request, report func(int, Status, error)) (done bool, first error) {
	var owner *Comm
	for i := range requests {
		switch c := requests[i].comm; {
		case c == nil || c == owner:
		case owner == nil:
			owner = c
		case c.engine != owner.engine:
			return false, owner.failed(call, fmt.Errorf("%w: request %d belongs to another rank, or to a nil communicator", ErrRequest, i))
		}
	}
	if owner == nil {
		return true, nil
	}
	if call != "" && owner.observed() {
		defer owner.observeAs(waitOrPoll(wait), call, Undefined, Undefined, 0).end(&first)
	}
	done = owner.complete(goal, wait, requests, func(i int, result engine.Result, err error) {
		r := &requests[i]
		if report == nil && err == nil && !ragged(r.elem, result.Size) {
			return
		}
		status, err := r.outcome("", result, err)
		if first == nil {
			first = err
		}
		if report != nil {
			report(i, status, err)
		}
	})
	if !done {
		return false, owner.failed(cmp.Or(call, "Wait"), owner.interrupted(wait, nil))
	}
	return true, first
}

// complete is [engine.Engine.Complete] for requests, with the context of c.
func (c *Comm) complete(goal engine.Goal, wait bool, requests []Request, report func(int, engine.Result, error)) bool {
	patience, stop := c.patience(wait)
	defer stop()
	handle := func(i int) engine.Handle { return requests[i].handle }
	if !race.Enabled && !c.observed() {
		return c.engine.Complete(goal, patience, len(requests), handle, report)
	}
	t := c.thread()
	return c.engine.Complete(goal, patience, len(requests), handle, func(i int, result engine.Result, err error) {
		r := &requests[i]
		if t != nil {
			recordEnd(t, slotOf(r.handle), r.elem, result, err)
		}
		if c.member.tracks() {
			if ended := c.member.forget(r.handle); ended != nil {
				ended(result, err)
			}
		}
		report(i, result, err)
	})
}

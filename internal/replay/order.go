package replay

import (
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/trace"
)

// A trace does not show how goroutines wait for each other. So a call follows
// its own goroutine's last, and the calls of goroutines that have ended. The time
// since its own last call is computation, unless another goroutine's call ended
// just before, and so seems to be what it waited for.
const (
	handoverShare = 8                     // "just" is within this part of that time
	handoverTime  = 50 * time.Microsecond // and within this, if the other goroutine goes on
)

// A place says how a call is ordered among its rank's others. The fields are
// indexes of calls, or trace.None.
type place struct {
	after int32 // the time since the end of this one is computation
	next  int32 // the first call that comes after this one

	forks, forkedWith int32 // the list of the others that come after this one
	joins, joinedWith int32 // the list of the others that must have ended first
	joined            bool  // it is in such a list

	sameThread bool // as after, and so it computes while those others end
}

// An order has the place of each call of an outline. It is nil if one goroutine made
// them all, so that each follows the one before.
type order []place

// after returns the fields of that name and sameThread.
func (o order) after(call int32) (int32, bool) {
	if o == nil {
		return call - 1, call > 0
	}
	return o[call].after, o[call].sameThread
}

func orderOf(h *outline) order {
	const none = trace.None
	if !slices.ContainsFunc(h.Calls, func(c trace.Call) bool { return c.Thread != h.Calls[0].Thread }) {
		return nil
	}
	n := int(h.length)
	order, byEnd := huge.List[place](n), trace.OrderBy(n, h.endOf)
	previous, final := huge.List[int32](n), make([]bool, n) // in its goroutine
	latest := make(map[int32]int32)
	for i := range h.length {
		order[i], previous[i], final[i] = place{none, none, none, none, none, none, false, false}, none, true
		if thread := h.call(i).Thread; i > 0 && thread == h.call(i-1).Thread {
			previous[i] = i - 1
		} else if i > 0 {
			latest[h.call(i-1).Thread] = i - 1
			if j, known := latest[thread]; known {
				previous[i] = j
			}
		}
		if previous[i] != none {
			final[previous[i]] = false
		}
	}

	ended := 0 // the index in byEnd of the last call to have ended
	for i := int32(1); i < h.length; i++ {
		own, begin := &order[i], h.call(i).Begin
		join := func(j int32) { order[j].joined, order[j].joinedWith, own.joins = true, own.joins, j }
		for ; byEnd[ended+1] < i && h.endOf(byEnd[ended+1]) <= begin; ended++ {
			if final[byEnd[ended+1]] {
				join(byEnd[ended+1])
			}
		}
		own.after = byEnd[ended]
		if j := previous[i]; j != none && j != own.after {
			if since := begin - h.endOf(own.after); since*handoverShare < begin-h.endOf(j) && (final[own.after] || since < handoverTime) {
				join(j)
			} else {
				own.after = j
			}
		}
		own.sameThread = own.after == previous[i]
		if last := &order[own.after]; last.next == none {
			last.next = i
		} else {
			own.forkedWith, last.forks = last.forks, i
		}
	}
	return order
}

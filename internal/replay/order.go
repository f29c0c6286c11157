package replay

import (
	"cmp"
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

// orderOf orders an outline.
func orderOf(calls []trace.Call) []place {
	const none = trace.None
	order, byEnd := huge.List[place](len(calls)), huge.List[int32](len(calls))
	previous, final := huge.List[int32](len(calls)), make([]bool, len(calls)) // in its goroutine
	latest := make(map[int32]int32)
	for i := range int32(len(calls)) {
		order[i], byEnd[i], previous[i], final[i] = place{none, none, none, none, none, none, false, false}, i, none, true
		if i > 0 && calls[i].Thread == calls[i-1].Thread {
			previous[i] = i - 1
		} else if i > 0 {
			latest[calls[i-1].Thread] = i - 1
			if j, known := latest[calls[i].Thread]; known {
				previous[i] = j
			}
		}
		if previous[i] != none {
			final[previous[i]] = false
		}
	}
	sortIfNeeded(byEnd, func(i, j int32) int { return cmp.Compare(calls[i].End, calls[j].End) })

	ended := 0 // the index in byEnd of the last call to have ended
	for i := int32(1); int(i) < len(calls); i++ {
		own, begin := &order[i], calls[i].Begin
		join := func(j int32) { order[j].joined, order[j].joinedWith, own.joins = true, own.joins, j }
		for ; byEnd[ended+1] < i && calls[byEnd[ended+1]].End <= begin; ended++ {
			if final[byEnd[ended+1]] {
				join(byEnd[ended+1])
			}
		}
		own.after = byEnd[ended]
		if j := previous[i]; j != none && j != own.after {
			if since := begin - calls[own.after].End; since*handoverShare < begin-calls[j].End && (final[own.after] || since < handoverTime) {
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

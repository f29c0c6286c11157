package replay

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/trace"
)

// A place says how a call is ordered among its rank's others. A trace does not
// tell goroutines apart, so a call follows all that had ended when it began, and
// is independent of those that it overlaps. The fields are indexes of calls, or
// trace.None.
type place struct {
	after int32 // the last to end before it; the time between them is computation
	next  int32 // the first call that comes after this one

	forks, forkedWith int32 // the list of the others that come after this one
	joins, joinedWith int32 // the list of those that it is the first to follow, though not directly
	joined            bool  // it is in such a list
}

// orderOf orders calls, of which the first ends before any other begins.
func orderOf(calls []trace.Call) []place {
	const none = trace.None
	order, byEnd := make([]place, len(calls)), make([]int32, len(calls))
	for i := range calls {
		order[i], byEnd[i] = place{none, none, none, none, none, none, false}, int32(i)
	}
	sortIfNeeded(byEnd, func(i, j int32) int { return cmp.Compare(calls[i].End, calls[j].End) })
	ended := 0 // the index in byEnd of the last call to have ended
	for i := int32(1); int(i) < len(calls); i++ {
		own := &order[i]
		for ; byEnd[ended+1] < i && calls[byEnd[ended+1]].End <= calls[i].Begin; ended++ {
			if passed := &order[byEnd[ended]]; passed.next == none {
				passed.joined, passed.joinedWith, own.joins = true, own.joins, byEnd[ended]
			}
		}
		own.after = byEnd[ended]
		if last := &order[own.after]; last.next == none {
			last.next = i
		} else {
			own.forkedWith, last.forks = last.forks, i
		}
	}
	return order
}

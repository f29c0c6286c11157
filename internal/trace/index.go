package trace

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/huge"
)

// An Index has a rank's events in the order of their calls.
type Index struct {
	order Order
	first []int32 // where each call's events start in that order, and then their number
}

// Index returns the index of r's events.
func (r *Rank) Index() Index {
	x, mixed := Index{first: huge.List[int32](len(r.Calls) + 1)}, false
	for i := range r.Events {
		x.first[r.Events[i].Call+1]++
		mixed = mixed || i > 0 && r.Events[i-1].Call > r.Events[i].Call
	}
	for i := range r.Calls {
		x.first[i+1] += x.first[i]
	}
	if mixed {
		x.order = OrderBy(len(r.Events), func(i int32) int32 { return r.Events[i].Call })
	}
	return x
}

// Count returns how many events a call has.
func (x *Index) Count(call int32) int32 { return x.first[call+1] - x.first[call] }

// Before returns how many events the calls before one have.
func (x *Index) Before(call int32) int32 { return x.first[call] }

// Event returns where a call's i'th event is in the rank's. A negative i reaches back
// into the calls before it.
func (x *Index) Event(call, i int32) int32 { return x.order.At(x.first[call] + i) }

// An Order is a permutation. Nil stands for 0, 1, 2 and so on, which is the usual one
// for a rank with one goroutine.
type Order []int32

// OrderBy returns the numbers below n in order of their keys, and then of themselves.
func OrderBy[K cmp.Ordered](n int, key func(int32) K) Order {
	order := make(Order, n)
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(cmp.Compare(key(i), key(j)), cmp.Compare(i, j)) })
	return order
}

// At returns the i'th number.
func (o Order) At(i int32) int32 {
	if o == nil {
		return i
	}
	return o[i]
}

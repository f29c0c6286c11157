package capi

import (
	"slices"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A form says whether a collective is blocking, nonblocking or persistent.
type form struct {
	request    address // where its handle goes; 0 if it is blocking
	persistent bool
}

func (how form) blocking() bool { return how.request == 0 }

// operands are the arguments of a collective, as package mpi takes them.
type operands struct {
	send, recv   mpi.Buffer
	sends, recvs parts
	op           mpi.Op
	root         int
}

// start begins a collective that is not blocking, or prepares it.
func (how form) start(c *comm, a *operands, begin func(*mpi.Comm, operands) mpi.Request) error {
	r, err := how.begin(c, a, begin)
	*at[handle](how.request) = requests.handleOf(r)
	return err
}

func (how form) begin(c *comm, a *operands, begin func(*mpi.Comm, operands) mpi.Request) (*request, error) {
	if how.persistent {
		kept := *a
		kept.sends, kept.recvs = a.sends.clone(), a.recvs.clone()
		p, err := c.CollectiveInit(func(c *mpi.Comm) mpi.Request { return begin(c, kept) })
		return newPersistent(c, p, 0, err)
	}
	return launched(c, begin(c.Comm, *a), 0)
}

// peers returns the number of ranks that a collective's blocks go to or come from.
func (c *comm) peers() int {
	if c.IsInter() {
		return c.RemoteSize()
	}
	return c.Size()
}

// servedBy is peers at the root, and 0 elsewhere, where the root's arguments may be anything.
func (c *comm) servedBy(root int) int {
	if root == mpi.Root || root == c.Rank() && !c.IsInter() {
		return c.peers()
	}
	return 0
}

// parts say how a buffer is shared among the peers.
type parts struct {
	counts, displs []int
	buffers        []mpi.Buffer
}

func (p parts) clone() parts {
	return parts{slices.Clone(p.counts), slices.Clone(p.displs), slices.Clone(p.buffers)}
}

var noArray = mpi.Invalid(errorf(abi.ERR_ARG, "an array of counts, displacements or datatypes is null"))

// divide sets p to n parts in the arrays of store, and returns the Buffer that just spans them.
func (p *parts) divide(store *parts, base address, counts, displs ints, t *datatype, n int) mpi.Buffer {
	if base == abi.IN_PLACE || n == 0 {
		return t.buffer(base, 0)
	}
	store.counts, store.displs = counts.appendTo(store.counts[:0], n), displs.appendTo(store.displs[:0], n)
	if p.counts, p.displs = store.counts, store.displs; len(p.counts) != n || len(p.displs) != n {
		return noArray
	}
	low, high := 0, 0
	for i, count := range p.counts {
		if count < 0 {
			return negativeCount
		} else if count > 0 {
			low, high = min(low, p.displs[i]), max(high, p.displs[i]+count)
		}
	}
	if t == nil {
		return t.buffer(base, high-low)
	}
	for i, elements := 0, t.Size/t.unit; i < n; i++ {
		p.counts[i], p.displs[i] = p.counts[i]*elements, (p.displs[i]-low)*elements
	}
	return t.buffer(base+address(low*t.Extent), high-low)
}

// separate sets p to n Buffers, in the array of store.
func (p *parts) separate(store *parts, base address, counts, displs ints, types handles, n int) {
	store.buffers = store.buffers[:0]
	switch list := array[handle](address(types), n); {
	case base == abi.IN_PLACE:
		store.buffers = append(store.buffers, mpi.InPlace)
	case len(list) != n || n > 0 && (counts.address == 0 || displs.address == 0):
		store.buffers = append(store.buffers, slices.Repeat([]mpi.Buffer{noArray}, n)...)
	default:
		for i, h := range list {
			var buf mpi.Buffer
			if count := counts.at(i); count != 0 {
				buf = datatypes.get(h).buffer(base+address(displs.at(i)), count)
			}
			store.buffers = append(store.buffers, buf)
		}
	}
	p.buffers = store.buffers
}

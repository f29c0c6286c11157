package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/layout"
)

// A plan is a collective's arguments as the runner takes them, or the first
// fault in them.
type plan struct {
	coll.Call
	coll.Operands
	form // with the buffers that this rank does not use struck out
	elem *layout.Type
	err  error
}

func (x *plan) fail(err error) { x.err = cmp.Or(x.err, err) }

// prepare fills in the plan, and reports whether the call can go ahead.
func (x *plan) prepare(c *Comm, a *arguments, d *division) bool {
	x.Size, x.Rank, x.Crowded, x.Force = c.group.Size(), c.rank, c.member.crowded, c.collective().force
	x.Kind, x.As, x.form, x.err = a.kind, a.name(), forms[a.kind], a.fault
	if c.inter || x.flow != amongAll {
		x.cast(c, a.root)
	}
	switch {
	case x.err != nil || x.Kind == coll.Barrier:
	case x.reduces:
		if !x.plainReduction(a) {
			x.reduction(c, a, d)
		}
	case x.Kind == coll.Bcast:
		x.broadcast(a.send)
	case x.Pieces():
		x.pieces(c, a, d)
	default:
		x.blocks(a.send, a.recv)
	}
	if c.member.hosts != nil {
		x.Exact = isExact(x.Op, cmp.Or(x.elem, a.send.elem))
	}
	return x.err == nil
}

// release lets go of the caller's memory.
func (x *plan) release() {
	if x.Varying != nil {
		x.Reset()
	}
}

// cast finds this rank's peers and its role among them.
func (x *plan) cast(c *Comm, root int) {
	if c.inter {
		if x.Remote = c.peers.Size(); !x.Kind.Between() {
			x.fail(fmt.Errorf("%w: the call is not defined on an intercommunicator", ErrComm))
		}
	}
	switch x.flow {
	case amongAll:
		return
	case alongEdges:
		if x.Neighbours = &c.collective().neighbours; c.neighbours == nil {
			x.fail(fmt.Errorf("%w: the communicator has none", ErrTopology))
		}
		return
	}
	roots, others := &x.recv, &x.send // the buffer of the root alone, and the other
	if x.flow == fromRoot {
		roots, others = others, roots
	}
	switch x.Root = root; {
	case c.inter && root == Root:
		x.Root, *others = coll.RootHere, unused
	case c.inter && root == ProcNull:
		x.Root, *roots, *others = coll.RootAside, unused, unused
	case uint(root) >= uint(c.peers.Size()):
		x.fail(fmt.Errorf("%w: %s is not among the ranks 0 to %d", ErrRoot, spell(root), c.peers.Size()-1))
	case c.inter || root != c.rank:
		*roots = unused
	}
}

func (x *plan) broadcast(buf Buffer) {
	switch {
	case x.send != unused:
		x.Bytes = buf.data().Len()
		x.Memory[coll.In] = x.take(buf, x.Bytes, false)
	case x.recv != unused:
		x.Bytes = buf.data().Len()
		x.Memory[coll.Out] = x.take(buf, x.Bytes, true)
	}
}

// twoSided reports whether this rank's own data goes from one of its buffers to
// the other, so that one of them may be InPlace.
func (x *plan) twoSided() bool {
	return x.send != unused && x.recv != unused && x.Remote == 0 && x.Neighbours == nil
}

// keepsOwn finds out if the rank's own block is already in place among all the
// ranks', and then strikes out its buffer.
func (x *plan) keepsOwn(send, recv Buffer) {
	switch {
	case !x.twoSided():
	case x.send == whole && (send == InPlace || send == recv && send.data().Len() > 0):
		x.InPlace, x.send = true, unused
	case x.recv == whole && (recv == InPlace || send == recv && recv.data().Len() > 0):
		x.InPlace, x.recv = true, unused
	}
}

// blocks takes the buffers of a call whose blocks all have one length.
func (x *plan) blocks(send, recv Buffer) {
	if x.keepsOwn(send, recv); x.Kind == coll.Alltoall && send == InPlace {
		send = recv
	}
	switch {
	case x.send == whole:
		x.Bytes = send.data().Len()
	case x.recv == whole:
		x.Bytes = recv.data().Len()
	case x.send == even:
		x.Bytes = x.divide(send, x.Size, "ranks")
	default:
		x.Bytes = x.divide(recv, x.Size, "ranks")
	}
	in, out := &x.Memory[coll.In], &x.Memory[coll.Out]
	if x.send != unused {
		*in = x.take(send, x.send.blocks(x.Size)*x.Bytes, false)
	}
	if x.recv != unused {
		*out = x.take(recv, x.recv.blocks(x.Size)*x.Bytes, true)
	}
	if x.err == nil && in.Overlaps(*out) {
		x.overlap(x.own(*in, x.send), x.own(*out, x.recv))
	}
}

// own returns this rank's block of a buffer.
func (x *plan) own(data layout.Data, s share) layout.Data {
	if s == whole {
		return data
	}
	return data.Slice(x.Rank*x.Bytes, x.Bytes)
}

// overlap deals with buffers that overlap, given the rank's own block of each.
func (x *plan) overlap(from, to layout.Data) {
	if x.twoSided() && (x.send == whole || x.recv == whole || x.Kind == coll.Alltoall) && from.Same(to) {
		x.InPlace = true
	} else {
		x.Overlapping = true
	}
}

// divide returns the size of an equal share of buf.
func (x *plan) divide(buf Buffer, shares int, among string) int {
	n := buf.data().Len()
	if n == 0 || shares == 0 {
		return 0
	}
	if n%shares != 0 || n/shares%buf.elem.Size != 0 {
		x.fail(fmt.Errorf("%w: %s cannot be shared equally among %d %s", ErrBuffer, amount(n, buf.elem), shares, among))
	}
	return n / shares
}

// take returns the first bytes of buf, whose type must be the call's.
func (x *plan) take(buf Buffer, bytes int, receive bool) layout.Data {
	switch {
	case !buf.usable(receive):
		x.fail(buf.check(receive))
	case buf.data().Len() < bytes:
		x.fail(tooShort(buf, bytes, receive))
	case x.elem == nil || x.Bytes == 0 || buf.signature().Matches(x.Signature):
		if x.Signature == layout.Untyped && buf.elem != nil {
			x.elem, x.Signature = buf.elem, buf.signature()
		}
		return buf.data().Slice(0, bytes)
	case bytes > 0:
		x.fail(fmt.Errorf("%w: one buffer holds %v and the other %v", ErrType, x.elem.Go, buf.elem.Go))
	}
	return layout.Data{}
}

func tooShort(buf Buffer, bytes int, receive bool) error {
	class, verb := ErrTruncate, "receives"
	if !receive {
		class, verb = ErrBuffer, "sends"
	}
	return fmt.Errorf("%w: the buffer holds %s, but the call %s %s", class, amount(buf.data().Len(), buf.elem), verb, amount(bytes, buf.elem))
}

// plainReduction is the quick form of reduction, for like slices and a built-in
// operation. Otherwise it returns false.
func (x *plan) plainReduction(a *arguments) bool {
	send, recv := a.send, a.recv
	result := x.recv != unused && (x.Kind != coll.Exscan || x.Rank > 0)
	if !result {
		recv = send
	} else if send.elem == inPlace {
		send = recv
	}
	if x.Combine = a.op.plain(send, recv); x.Combine == nil || x.send != whole || x.Remote > 0 {
		return false
	}
	x.Memory[coll.In], x.elem, x.Signature = send.data(), send.elem, send.elem.Signature
	x.Bytes, x.Unit, x.Op = send.data().Len(), maxBasicSize, a.op.builtin
	if result {
		x.Memory[coll.Out], x.InPlace = recv.data(), send.memory == recv.memory
	}
	return true
}

// reduction takes the buffers and the operation of a reduction.
func (x *plan) reduction(c *Comm, a *arguments, d *division) {
	send, in, out := a.send, &x.Memory[coll.In], &x.Memory[coll.Out]
	if send == InPlace && x.twoSided() {
		send = a.recv
	}
	if x.Kind == coll.Exscan && x.Rank == 0 {
		x.recv = unused
	}
	var result int
	switch x.send {
	case unused:
		if x.recv != unused {
			x.Bytes = a.recv.data().Len()
		}
		result = x.Bytes
	case whole:
		x.Bytes = send.data().Len()
		result = x.Bytes
	default:
		result = x.deal(c, send, d)
	}
	if x.send != unused {
		*in = x.take(send, x.Bytes, false)
	}
	if x.recv != unused {
		*out = x.take(a.recv, result, true)
	}
	if x.err != nil {
		return
	}
	if in.Overlaps(*out) {
		x.InPlace = x.send == whole && in.Same(*out)
		x.Overlapping = !x.InPlace
	}
	x.Scattered = !in.Contiguous() || !out.Contiguous()
	if x.operate(a.op); a.op == ExactSum && x.err == nil && x.Bytes > 0 && x.Size+x.Remote > 2 {
		x.widen()
	}
}

func (x *plan) operate(op Op) {
	if x.Op = op.builtin; op == Replace || op == NoOp {
		x.fail(fmt.Errorf("%w: %v is only for one-sided calls", ErrOp, op))
		return
	}
	if x.Combine, x.Unit, x.err = op.resolve(x.elem); x.err != nil || op.user == nil || x.Bytes == 0 {
		return
	}
	x.Foreground = op.user.foreground
	ends := []int{x.Bytes}
	if x.Varying != nil {
		ends = x.Offsets
	}
	for _, end := range ends {
		if end%x.Unit != 0 {
			x.fail(fmt.Errorf("%w: %s are not a whole number of the %v that it takes", ErrOp, amount(end, x.elem), op.user.elem.Go))
		}
	}
}

package mpi

import (
	"fmt"
	"math/bits"

	"github.com/parley-mpi/parley/internal/coll"
)

// pieces takes the buffers of a call in which each peer's part has a place and a
// length of its own.
func (x *plan) pieces(c *Comm, a *arguments, d *division) {
	if x.Varying = &c.collective().varying; d == nil {
		d = new(division)
	}
	destinations, sources := c.peers.Size(), c.peers.Size()
	if n := x.Neighbours; n != nil {
		destinations, sources = len(n.Destinations), len(n.Sources)
	}
	x.keepsOwn(a.send, a.recv)
	x.Outs = x.cut(x.Outs, a.recv, x.recv, &d.recv, sources, true)
	if x.Neighbours != nil && x.err == nil {
		for edge, source := range x.Neighbours.Sources {
			if source == ProcNull { // its part is not the call's, and may lie over another
				x.Outs[edge] = coll.Piece{}
			}
		}
	}
	if x.twoSided() && x.send == x.recv && (a.send == InPlace || len(d.send.buffers) == 1 && d.send.buffers[0] == InPlace) {
		x.Ins, x.Overlapping = append(x.Ins, x.Outs...), true
		return
	}
	if x.Ins = x.cut(x.Ins, a.send, x.send, &d.send, destinations, false); x.err != nil {
		return
	}
	if x.Kind == coll.Allgatherv && x.Remote == 0 {
		x.Offsets = append(x.Offsets, 0)
		for _, piece := range x.Outs {
			x.Bytes += piece.Len()
			x.Offsets = append(x.Offsets, x.Bytes)
		}
		x.Signature = a.recv.signature()
	}
	if x.send == unused || x.recv == unused {
		return
	}
	from, to := new(coll.Piece), new(coll.Piece)
	if x.twoSided() { // a whole buffer is the one piece
		from, to = &x.Ins[min(x.Rank, len(x.Ins)-1)], &x.Outs[min(x.Rank, len(x.Outs)-1)]
		x.checkOwn(from, to)
	}
	if a.send.data().Overlaps(a.recv.data()) {
		x.overlap(from.Data, to.Data)
	}
	for i := range min(len(d.send.buffers), len(d.recv.buffers)) {
		x.Overlapping = x.Overlapping || d.send.buffers[i].data().Overlaps(d.recv.buffers[i].data())
	}
}

// checkOwn compares what a rank sends itself with what it receives.
func (x *plan) checkOwn(from, to *coll.Piece) {
	switch {
	case from.Len() != to.Len():
		class := ErrMismatch
		if from.Len() > to.Len() {
			class = ErrTruncate
		}
		x.fail(fmt.Errorf("%w: rank %d sends itself %d bytes, but expects %d", class, x.Rank, from.Len(), to.Len()))
	case from.Len() > 0 && !from.Signature.Matches(to.Signature):
		x.fail(fmt.Errorf("%w: rank %d sends itself %v, but expects %v", ErrType, x.Rank, from.Signature, to.Signature))
	}
}

// cut appends the pieces of a buffer.
func (x *plan) cut(pieces []coll.Piece, buf Buffer, s share, p *parts, peers int, receive bool) []coll.Piece {
	if s == unused {
		return pieces
	}
	// Counts may leave out the elements that overlap, as with tiles of a matrix
	// whose extent is one element, so there each part is checked alone.
	if !buf.usable(receive && s != counted) {
		x.fail(buf.check(receive))
		return pieces
	}
	add := func(buf Buffer, offset, n int) { // field by field, which spares a stall
		pieces = append(pieces, coll.Piece{})
		piece := &pieces[len(pieces)-1]
		piece.Data, piece.Signature = buf.data().Slice(offset, n), buf.signature()
	}
	switch s {
	case whole:
		add(buf, 0, buf.data().Len())
	case even:
		n := x.divide(buf, peers, "peers")
		for i := range peers {
			add(buf, i*n, n)
		}
	case counted:
		x.eachPart(buf, p, peers, receive, func(offset, n int) {
			if add(buf, offset, n); receive && buf.data().Slice(0, n).Repeats() {
				x.fail(buf.check(receive))
			}
		})
	case separate:
		x.checkLength("buffers", len(p.buffers), peers)
		for _, buf := range p.buffers {
			x.fail(buf.check(receive))
			add(buf, 0, buf.data().Len())
		}
	}
	return pieces
}

func (x *plan) checkLength(what string, n, peers int) {
	if n != peers {
		x.fail(fmt.Errorf("%w: there are %d %s for %d peers", ErrArg, n, what, peers))
	}
}

// eachPart checks counts and displacements, and yields them in bytes.
func (x *plan) eachPart(buf Buffer, p *parts, peers int, receive bool, yield func(offset, n int)) {
	if x.checkLength("counts", len(p.counts), peers); p.displs != nil {
		x.checkLength("displacements", len(p.displs), peers)
	}
	size := 1
	if buf.elem != nil {
		size = buf.elem.Size
	}
	for i, start := 0, 0; i < peers && x.err == nil; i++ {
		if p.displs != nil {
			start = p.displs[i]
		}
		count := p.counts[i]
		switch overflow, end := bits.Mul(uint(start)+uint(count), uint(size)); {
		case count == 0: // it may be anywhere
			yield(0, 0)
		case count < 0 || start < 0:
			x.fail(fmt.Errorf("%w: part %d has count %d and displacement %d", ErrArg, i, count, start))
		case overflow > 0 || end > uint(buf.data().Len()):
			class := ErrBuffer
			if receive {
				class = ErrTruncate
			}
			x.fail(fmt.Errorf("%w: the buffer holds %s, but part %d has %d from element %d on", class, amount(buf.data().Len(), buf.elem), i, count, start))
		default:
			yield(start*size, count*size)
			start += count
		}
	}
}

// deal shares the result of a ReduceScatter among the ranks, and returns the
// length of this one's part.
func (x *plan) deal(c *Comm, send Buffer, d *division) int {
	x.Varying = &c.collective().varying
	x.Offsets = append(x.Offsets, 0)
	add := func(_, n int) {
		x.Bytes += n
		x.Offsets = append(x.Offsets, x.Bytes)
	}
	if x.fail(send.check(false)); x.send == counted {
		x.eachPart(send, &d.send, x.Size, false, add)
	} else {
		n := x.divide(send, x.Size, "ranks")
		for range x.Size {
			add(0, n)
		}
	}
	if x.err != nil {
		return 0
	}
	return x.Offsets[x.Rank+1] - x.Offsets[x.Rank]
}

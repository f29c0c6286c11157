package engine

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/transport"
)

// In a direct transfer, sender and receiver claim chunks from a shared word
// and copy them at the same time. Either one finishes alone if the other is
// busy. The lower rank works from the front and the higher from the back, so
// data that goes to and fro is always copied by the core that has it in cache.
//
// The word holds the transfer's number, which keeps a late claim away from the
// word's next transfer, then the first unclaimed chunk and the one past the last.
const (
	numberShift = 32
	frontShift  = 16
	maxChunks   = 1<<frontShift - 1
)

// directChunk is long enough to hide a system call, and short enough that the
// two sides finish together.
const directChunk = 512 << 10

// A directCopy is this rank's part in a direct transfer. Its request is certain
// to be in progress only while it has a claim, or bytes that it has not settled.
type directCopy struct {
	peer    *peer
	request *request
	remote  offer
	send    bool

	invited   bool // the request holds the word
	tentative bool // and the sender may not have come

	size, chunk int
	copied      int // and not yet settled

	word   *atomic.Uint64 // nil if this side copies alone
	index  uint8          // of word, among the receiver's
	number uint32
	next   int // if alone: the next chunk
}

// newDirectCopy divides a transfer into at least so many pairs of chunks.
func newDirectCopy(p *peer, r *request, remote offer, size, pairs int) directCopy {
	pairs = min(max((size-1)/(2*directChunk)+1, pairs), maxChunks/2)
	const page = 4096
	chunk := ((size-1)/(2*pairs) + page) &^ (page - 1)
	return directCopy{peer: p, request: r, remote: remote, size: size, chunk: chunk}
}

func (c *directCopy) chunks() int { return (c.size-1)/c.chunk + 1 }

// startDirect decides who copies, and begins the receiver's part. It reports
// false if frames would be faster. What a copy costs depends on the memory of the
// other side.
func (e *Engine) startDirect(p *peer, r *request, o offer) bool {
	address, cost := e.address(r.data)
	short := r.data.Len() < e.Cache
	// Frames beat a copy from small pages, unless the sender can share a long one more
	// cheaply. But they keep both ranks busy, so each must be there and have a core.
	framesWin := o.cost == transport.PerPage && (cost == o.cost || short || e.offers > 0) && !o.left && !e.crowded
	if framesWin || !e.direct.Reaches(p.rank, o.address) {
		return false
	}
	pairs := 1
	if cost != o.cost { // the faster side must be able to take more
		pairs = 2
	}
	c := newDirectCopy(p, r, o, r.data.Len(), pairs)
	share := outgoing{
		header:    transport.Header{Kind: shareFrame, Context: uint64(o.id), Tag: noWord, Size: uint32(pairs)},
		arguments: arguments{uint64(r.id), uint64(address), uint64(c.size)},
	}
	// When messages cross, each side has enough to do with one of them. A short
	// one gains nothing by help that pays for each page, nor a crowded rank by costlier help.
	switch alone := e.offers > 0 || short && cost == transport.PerPage || len(e.words) == 0 || e.crowded && o.cost < cost; {
	case alone && cost < o.cost && address != 0 && !o.left:
		e.expect(p)
		e.transmit(p, share)
	case alone:
		e.copies.push(c.alone())
	default:
		c.index, c.number = e.takeWord(uint64(c.chunks()))
		c.word = e.direct.Word(e.Rank, int(c.index))
		share.header.Tag, share.header.Check = int32(c.index), uint64(c.number)
		e.transmit(p, share)
		e.copies.push(c)
	}
	return true
}

// noWord is the Tag of a share frame that leaves all the copying to the sender.
const noWord = -1

func (c directCopy) alone() directCopy {
	c.chunk = directChunk
	return c
}

// takeWord gives one of this rank's free words to a new transfer.
func (e *Engine) takeWord(chunks uint64) (index uint8, number uint32) {
	e.shares++
	index, e.words = e.words[len(e.words)-1], e.words[:len(e.words)-1]
	e.direct.Word(e.Rank, int(index)).Store(uint64(e.shares)<<numberShift | chunks)
	return index, e.shares
}

// receiveShare begins the sender's part.
func (e *Engine) receiveShare(p *peer, f *transport.Frame, size int, o offer) bool {
	r := e.subject(f)
	if r == nil || r.state != offered || e.direct == nil || p.far || !r.data.Contiguous() ||
		size == 0 || size > r.data.Len() || f.Tag < noWord || f.Tag >= transport.Words {
		return false
	}
	c := newDirectCopy(p, r, o, size, int(f.Size))
	c.send = true
	switch reaches := o.address != 0 && e.direct.Reaches(p.rank, o.address); {
	case reaches && f.Tag == noWord:
		e.copies.push(c.alone())
	case reaches:
		c.word, c.number = e.direct.Word(p.rank, int(f.Tag)), uint32(f.Check)
		e.copies.push(c)
	case f.Tag == noWord:
		e.stream(p, r, o.id, 0, size)
	}
	return true
}

// claim returns a chunk that nobody else will copy, if any is left.
func (c *directCopy) claim(fromFront bool) (chunk int, ok bool) {
	if c.word == nil {
		c.next++
		return c.next - 1, c.next <= c.chunks()
	}
	for {
		w := c.word.Load()
		front, back := int(uint16(w>>frontShift)), int(uint16(w))
		switch {
		case uint32(w>>numberShift) != c.number || front >= back:
			return 0, false
		case fromFront && c.word.CompareAndSwap(w, w+1<<frontShift):
			return front, true
		case !fromFront && c.word.CompareAndSwap(w, w-1):
			return back - 1, true
		}
	}
}

// copyChunk advances the oldest direct transfer. It lets go of the lock.
func (e *Engine) copyChunk() {
	c := e.copies.pop()
	if c.tentative {
		e.comeBack(c)
		return
	}
	chunk, ok := c.claim(e.Rank < c.peer.rank)
	if !ok {
		if c.word != nil && !c.send && !c.invited {
			e.words = append(e.words, c.index)
		}
		if c.copied > 0 {
			e.settle(c.peer, c.request, c.remote.id, c.copied)
		}
		return
	}
	offset := chunk * c.chunk
	n := min(c.chunk, c.size-offset)
	local, remote := c.request.data.Slice(offset, n).Bytes(), c.remote.address+transport.Address(offset)

	e.copying++
	e.unlock()
	var err error
	if c.send {
		err = e.direct.Write(c.peer.rank, remote, local)
	} else {
		err = e.direct.Read(c.peer.rank, local, remote)
	}
	e.lock()
	e.copying--

	switch {
	case e.err != nil:
		return
	case err == nil:
		c.copied += n
	case c.send: // the system has changed its mind, or the memory is special
		e.stream(c.peer, c.request, c.remote.id, offset, n)
	default:
		e.pull(c.peer, c.request, c.remote.id, offset, n)
	}
	e.copies.pushFront(c)
}

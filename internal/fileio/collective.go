package fileio

import (
	"math"
	"math/bits"

	"github.com/parley-mpi/parley/internal/layout"
)

// Peers are the ranks that have opened a file together. Messages between two of
// them arrive in order. An error means that they cannot go on.
type Peers interface {
	Rank() int
	Size() int
	// Allgather fills in the other ranks' equal parts of all.
	Allgather(all layout.Data) error
	// Transfer sends or receives a message, and Start begins to.
	Transfer(data layout.Data, peer, tag int, send bool) error
	Start(data layout.Data, peer, tag int, send bool)
	// Wait waits for all that Start has begun.
	Wait() error
	// Probe returns the length of the next message.
	Probe(peer, tag int) (int, error)
}

// A sketch is what the ranks tell each other of their accesses.
type sketch struct {
	low, high     int
	bytes, pieces int
	edges         int // the "or" of all offsets at which a piece starts or ends
	write         bool
	jumbled       bool // the access does not ascend
}

func (a *Access) sketch() sketch {
	if a.Data.Len() == 0 {
		return sketch{low: math.MaxInt, write: a.Write}
	}
	k := sketch{bytes: a.Data.Len(), write: a.Write, jumbled: !a.ascends()}
	k.low, k.high = a.span()
	a.eachStrip(0, func(s layout.Strip) {
		k.pieces += s.Count
		k.edges |= s.At | s.Stride | s.Width
	})
	return k
}

// combine returns the sketch of all the accesses together, and whether it pays
// to merge them: their pieces must be small, and interleave, unless a write may
// fill the gaps. Ranks that disagree on the direction must not exchange anything.
func combine(sketches []sketch, fills bool) (all sketch, merge bool) {
	all.low = math.MaxInt
	spans := 0.0
	for _, k := range sketches {
		all = sketch{
			min(all.low, k.low), max(all.high, k.high), all.bytes + k.bytes, all.pieces + k.pieces,
			all.edges | k.edges, k.write, all.jumbled || k.jumbled || k.write != sketches[0].write,
		}
		spans += float64(max(k.high-k.low, 0))
	}
	span := all.high - all.low
	tangled := spans > float64(span) || fills && all.pieces > len(sketches)
	return all, all.bytes > 0 && !all.jumbled && tangled && all.pieces > span/callBytes
}

// Collective is [File.Independent] for an access that all peers make at once.
// After an error on any rank, the counts of all are meaningless: that rank may
// have failed to move the bytes of others.
func (f *File) Collective(peers Peers, a Access) (moved int, err error) {
	if !a.Write && a.Data.Len() > 0 && a.ascends() {
		var size int
		size, err = f.Size()
		a = a.takeBelow(size)
	}
	s := f.scratch()
	defer f.scratches.Put(s)
	resize(&s.sketches, peers.Size())[peers.Rank()] = a.sketch()
	if err := peers.Allgather(layout.Of(s.sketches)); err != nil {
		return 0, err
	}
	all, merge := combine(s.sketches, a.Write && a.Exclusive)
	if !merge {
		if err != nil {
			return 0, err
		}
		a.Exclusive = false // the others write meanwhile
		return f.Independent(a)
	}

	t := twoPhase{File: f, scratch: s, peers: peers, all: all, write: a.Write, err: err}
	t.grain = bits.TrailingZeros(uint(all.edges | windowSize))
	if t.fills = a.Write && a.Exclusive && all.bytes < all.high-all.low; t.fills {
		f.writing.Lock()
		defer f.writing.Unlock()
	}
	return a.Data.Len(), t.run(a)
}

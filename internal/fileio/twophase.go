package fileio

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// A twoPhase is a collective access that goes through the file in rounds. In
// each, a few ranks serve one window of the file apiece. Every rank tells each
// server which pieces it has there, and their bytes travel straight between its
// memory and their places in the window, which the server reads or writes whole.
type twoPhase struct {
	*File
	*scratch
	peers Peers
	all   sketch
	write bool
	grain int   // all pieces are aligned to 1<<grain bytes
	fills bool  // a write reads its windows first, so as to write across gaps
	err   error // the first of the file's; the rounds go on, as peers count on them
}

// An exchange is the scratch memory of collective accesses.
type exchange struct {
	sketches []sketch
	nexts    []int
	asked    [maxServers][]piece
	heard    []piece
	covered  []byte // 1 for each grain of the window that has been given
	ones     []byte
}

// A piece is a strip within a window, as it travels.
type piece struct{ at, count, stride, width int32 }

const maxServers = 8

// The tags of messages.
const (
	piecesTag = iota
	bytesTag
)

func (t *twoPhase) run(a Access) error {
	rank, size := t.peers.Rank(), t.peers.Size()
	servers := min(size, maxServers)
	for {
		start, err := t.nextRound(&a)
		if err != nil || start == math.MaxInt {
			return cmp.Or(t.err, err)
		}
		var own Access
		ownStart := -1
		for i := range servers {
			server, low := i*size/servers, start+i*windowSize
			part := a.takeBelow(low + windowSize)
			if server == rank {
				own, ownStart = part, low
				continue
			}
			t.peers.Start(layout.Of(part.describe(low, &t.asked[i])), server, piecesTag, true)
			if part.Data.Len() > 0 {
				t.peers.Start(part.Data, server, bytesTag, t.write)
			}
		}
		if ownStart >= 0 {
			err = t.serve(ownStart, &own)
		}
		if err = cmp.Or(err, t.peers.Wait()); err != nil {
			return cmp.Or(t.err, err)
		}
	}
}

// nextRound returns the start of the first window in which some rank has bytes
// left, or MaxInt. It also keeps a rank from leaving while others write.
func (t *twoPhase) nextRound(a *Access) (int, error) {
	next := math.MaxInt
	if a.Data.Len() > 0 {
		next = a.Offset(a.Position) / windowSize * windowSize
	}
	resize(&t.nexts, t.peers.Size())[t.peers.Rank()] = next
	err := t.peers.Allgather(layout.Of(t.nexts))
	return slices.Min(t.nexts), err
}

// describe sets *pieces to those of an access to the window that starts at start.
func (a *Access) describe(start int, pieces *[]piece) []piece {
	*pieces = (*pieces)[:0]
	a.eachStrip(start, func(s layout.Strip) {
		*pieces = append(*pieces, piece{int32(s.At), int32(s.Count), int32(s.Stride), int32(s.Width)})
	})
	return *pieces
}

// serve moves one window for all ranks, one after the other.
func (t *twoPhase) serve(start int, own *Access) error {
	window := resize(&t.window, min(max(t.all.high-start, 0), windowSize))
	clear(resize(&t.covered, len(window)>>t.grain))
	loaded := t.write && !t.fills
	for i := range t.peers.Size() {
		peer := (t.peers.Rank() + i) % t.peers.Size()
		pieces, err := t.piecesOf(peer, start, own)
		if err != nil {
			return err
		} else if len(pieces) == 0 {
			continue
		}
		if !loaded {
			loaded = true
			t.loadWindow(start)
		}
		switch data := t.place(pieces); {
		case i > 0:
			err = t.peers.Transfer(data, peer, bytesTag, !t.write)
		case t.write:
			layout.Copy(data, own.Data)
		default:
			layout.Copy(own.Data, data)
		}
		if err != nil {
			return err
		}
	}
	if t.write {
		t.storeWindow(start)
	}
	return nil
}

func (t *twoPhase) piecesOf(peer, start int, own *Access) ([]piece, error) {
	if peer == t.peers.Rank() {
		return own.describe(start, &t.heard), nil
	}
	n, err := t.peers.Probe(peer, piecesTag)
	if err != nil {
		return nil, err
	}
	// There cannot be more pieces than bytes, and a longer message fails its receive.
	pieces := resize(&t.heard, min(n/layout.TypeFor[piece]().Size, windowSize))
	if err = t.peers.Transfer(layout.Of(pieces), peer, piecesTag, false); err == nil && !t.fit(pieces) {
		err = fmt.Errorf("rank %d asked for bytes outside the %d at offset %d", peer, len(t.window), start)
	}
	return pieces, err
}

// fit reports whether a peer's pieces are whole grains of the window.
func (t *twoPhase) fit(pieces []piece) bool {
	for _, p := range pieces {
		if p.at < 0 || p.count < 1 || p.width < 1 || p.stride < p.width && (p.count > 1 || p.stride != 0) ||
			(p.at|p.stride|p.width)&(1<<t.grain-1) != 0 || int(p.at)+int(p.count-1)*int(p.stride)+int(p.width) > len(t.window) {
			return false
		}
	}
	return true
}

// place returns the bytes of the window that pieces select. For a write, it notes
// them as covered: counting bytes would not do, since ranks may overlap.
func (t *twoPhase) place(pieces []piece) layout.Data {
	t.stencil.Reset()
	for _, p := range pieces {
		s := layout.Strip{At: int(p.at), Count: int(p.count), Stride: int(p.stride), Width: int(p.width)}
		if t.stencil.Add(s); t.write {
			for len(t.ones) < s.Width>>t.grain {
				t.ones = append(t.ones, 1)
			}
			kernel.CopyStrided(t.covered[s.At>>t.grain:], s.Stride>>t.grain, t.ones, 0, s.Width>>t.grain, s.Count)
		}
	}
	return t.stencil.Over(t.window)
}

func (t *twoPhase) loadWindow(start int) {
	if t.err != nil {
		return
	}
	skip := max(t.all.low-start, 0)
	if t.write {
		t.err = t.load(t.window[skip:], start+skip)
		return
	}
	var n int
	if n, t.err = t.transfer(false, t.window[skip:], start+skip); t.err == nil && skip+n < len(t.window) {
		t.err = io.ErrUnexpectedEOF // the file has shrunk during the call
	}
}

// storeWindow writes what is covered.
func (t *twoPhase) storeWindow(start int) {
	runs, low, high := 0, 0, 0
	for first, end := range t.coveredRuns {
		if runs++; runs == 1 {
			low = first
		}
		high = end
	}
	switch {
	case t.err != nil || runs == 0:
	case t.fills || runs == 1:
		_, t.err = t.transfer(true, t.window[low:high], start+low)
	case t.worthMapping(runs, high-low) && t.storeMapped(start+low, start+high, t.window[high-1:high], func(file []byte) {
		for first, end := range t.coveredRuns {
			copy(file[first-low:], t.window[first:end])
		}
	}):
	default:
		for first, end := range t.coveredRuns {
			if _, t.err = t.transfer(true, t.window[first:end], start+first); t.err != nil {
				return
			}
		}
	}
}

// coveredRuns yields where each covered part of the window starts and ends.
func (t *twoPhase) coveredRuns(yield func(first, end int) bool) {
	for end := 0; ; {
		gap := bytes.IndexByte(t.covered[end:], 1)
		if gap < 0 {
			return
		}
		first := end + gap
		if n := bytes.IndexByte(t.covered[first:], 0); n < 0 {
			end = len(t.covered)
		} else {
			end = first + n
		}
		if !yield(first<<t.grain, end<<t.grain) {
			return
		}
	}
}

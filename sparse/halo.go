package sparse

import (
	"cmp"

	"github.com/parley-mpi/parley/mpi"
)

// A Halo fetches the elements of a vector that a rank needs and other ranks hold:
// its ghosts. It can be used any number of times. Between Start and Wait the
// rank is free to work on its own elements, and to change them.
type Halo struct {
	exchange
	cols      *partition
	positions []int // of the ghosts, in ascending order
	ghosts    []float64
}

func newHalo(c *mpi.Comm, cols *partition, positions []int) (*Halo, error) {
	h := &Halo{exchange: exchange{comm: c}, cols: cols, positions: positions, ghosts: make([]float64, len(positions))}
	counts, wanted := make([]int, c.Size()), make([]int32, len(positions))
	for k, position := range positions {
		owner := cols.owner(position)
		counts[owner]++
		wanted[k] = int32(position - cols.starts[owner])
	}
	asked, askedCounts, err := deal(c, wanted, counts)
	if err != nil {
		return nil, err
	}
	ghosts := h.ghosts
	for rank := range counts {
		if n := counts[rank]; n > 0 {
			h.in, ghosts = append(h.in, link{rank: rank, buffer: ghosts[:n]}), ghosts[n:]
		}
		if n := askedCounts[rank]; n > 0 {
			h.out, asked = append(h.out, link{rank, asked[:n], make([]float64, n)}), asked[n:]
		}
	}
	return h, nil
}

// Indices returns the indices of the ghosts, in the order in which Wait gives them.
func (h *Halo) Indices() []int {
	indices := make([]int, len(h.positions))
	for k, position := range h.positions {
		indices[k] = h.cols.index(position)
	}
	return indices
}

// Start begins an exchange, in which x is this rank's part of the vector. Errors
// come from Wait, which must be called before the next Start.
func (h *Halo) Start(x []float64) {
	h.start(x, checkLength(h.comm, "x", x, h.cols.held()))
}

func (h *Halo) start(x []float64, refusal error) {
	h.receive()
	h.send(x, refusal)
}

// Wait returns the ghosts, which are valid until the next exchange.
func (h *Halo) Wait() ([]float64, error) {
	if refusal, err := h.wait(); err != nil || refusal != nil {
		return nil, cmp.Or(err, refusal)
	}
	return h.ghosts, nil
}

func (h *Halo) fetch(x []float64) ([]float64, error) {
	h.Start(x)
	return h.Wait()
}

// An exchange is a message to each of some ranks, and one from each of some.
// A rank that has no elements to send, since it has refused its vector, sends empty messages.
type exchange struct {
	comm     *mpi.Comm
	in, out  []link
	requests []mpi.Request // those for in come first
	refusal  error
}

// A link carries the elements of a vector that places names.
type link struct {
	rank   int
	places []int32
	buffer []float64
}

// One tag serves all exchanges of a matrix, since they happen in the same order
// on every rank.
const exchangeTag = 0

func (e *exchange) receive() {
	for _, l := range e.in {
		e.requests = append(e.requests, mpi.Irecv(e.comm, l.buffer, l.rank, exchangeTag))
	}
}

// send sends the elements of x, unless there is a refusal.
func (e *exchange) send(x []float64, refusal error) {
	e.refusal = refusal
	for _, l := range e.out {
		if refusal != nil {
			l.places, l.buffer = nil, nil
		}
		for k, i := range l.places {
			l.buffer[k] = x[i]
		}
		e.requests = append(e.requests, mpi.Isend(e.comm, l.buffer, l.rank, exchangeTag))
	}
}

// wait returns this rank's refusal or a neighbour's, and any failure of the messages themselves.
func (e *exchange) wait() (refusal, err error) {
	refusal = e.refusal
	for k, request := range e.requests {
		status, failure := request.Wait()
		if err = cmp.Or(err, failure); refusal == nil && k < len(e.in) && status.Count == 0 {
			refusal = failf(ErrShape, "rank %d has refused its vectors, or needs those of a rank that has", e.in[k].rank)
		}
	}
	e.requests = e.requests[:0]
	return refusal, err
}

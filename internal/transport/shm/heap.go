package shm

import (
	"errors"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/transport"
)

// NewHeap returns the endpoints of a job whose ranks are goroutines.
func NewHeap(ranks int) []*Endpoint {
	g := newGeometry(ranks)
	shared := &heap{geometry: g, pairs: make(map[[2]int][]byte), bells: make([]chan struct{}, ranks)}
	s := newSegment(g, aligned(g.commonSize(), page))
	endpoints := make([]*Endpoint, ranks)
	for rank := range endpoints {
		shared.bells[rank] = make(chan struct{}, 1)
		endpoints[rank] = newEndpoint(&goroutine{heap: shared, bell: shared.bells[rank], timer: time.NewTimer(0)}, s, rank)
	}
	return endpoints
}

func aligned(size, unit int) []byte {
	memory := make([]byte, size+unit)
	return memory[-addressOf(memory)%transport.Address(unit):][:size]
}

// A heap is what the goroutine ranks of a job share.
type heap struct {
	geometry
	bells []chan struct{}

	mu    sync.Mutex
	pairs map[[2]int][]byte
}

// A goroutine is the host of one such rank.
type goroutine struct {
	*heap
	bell  chan struct{}
	timer *time.Timer
}

func (h *heap) pair(low, high int) []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := [2]int{low, high}
	if h.pairs[key] == nil {
		h.pairs[key] = aligned(h.pairSize(), apart)
	}
	return h.pairs[key]
}

func (h *heap) wake(rank int) {
	select {
	case h.bells[rank] <- struct{}{}:
	default:
	}
}

func (g *goroutine) sleep(timeout time.Duration) bool {
	if timeout == transport.Forever {
		<-g.bell
		return true
	}
	g.timer.Reset(timeout)
	defer g.timer.Stop()
	select {
	case <-g.bell:
		return true
	case <-g.timer.C:
		return false
	}
}

func (*heap) Expose(buf []byte) (transport.Address, transport.Cost) {
	return addressOf(buf), transport.Free
}

func (*heap) Reaches(int, transport.Address) bool { return true }

func (*heap) Map(_ int, a transport.Address, n int) []byte { return bytesAt(a, n) }

func (*heap) Read(_ int, dst []byte, src transport.Address) error {
	kernel.Copy(dst, bytesAt(src, len(dst)))
	return nil
}

func (*heap) Write(_ int, dst transport.Address, src []byte) error {
	kernel.Copy(bytesAt(dst, len(src)), src)
	return nil
}

// Spans are for memory that cannot be mapped, and there is none.

func (*heap) ReadSpans(int, []byte, []transport.Span) error  { return errors.ErrUnsupported }
func (*heap) WriteSpans(int, []transport.Span, []byte) error { return errors.ErrUnsupported }

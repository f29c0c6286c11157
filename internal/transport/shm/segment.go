package shm

import (
	"math/bits"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

const (
	line = 64
	// apart separates words that different ranks write: processors fetch lines
	// in pairs.
	apart = 2 * line
	page  = 4096
)

// A control is the shared state of one rank.
type control struct {
	// Peers read armed after every frame, so it is kept with what seldom changes.
	armed atomic.Uint32
	rung  atomic.Uint32 // the futex that Sleep waits on
	identity
	_     [apart - 8 - 32]byte
	words [transport.Words]atomic.Uint64
}

// An identity tells peers how to reach a process's memory. The process writes
// it before it sends its first frame.
type identity struct {
	pid       uint64
	cookie    uint64 // random
	cookieAt  uint64 // an address in the process that holds cookie
	arenaSize uint64
}

const controlSize = apart + 8*transport.Words

// A geometry is the shape of a job's shared memory, which follows from the
// number of ranks alone.
type geometry struct {
	ranks     int
	ringSize  int // a power of two
	cellCount int // a multiple of 64
}

func newGeometry(ranks int) geometry {
	// The rings that lead to one rank hold about 512 KiB together.
	ring := 512 << 10 >> bits.Len(uint(ranks-1))
	pool := min(max(ranks*128<<10, 4<<20), 32<<20)
	return geometry{ranks: ranks, ringSize: min(max(ring, 4<<10), 64<<10), cellCount: roundUp(pool/cellSize, 64)}
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (g geometry) doorbellSize() int { return roundUp(g.ranks, 8*apart) / 8 }
func (g geometry) pairSize() int     { return pairHeaderSize + 2*g.ringSize }

// parts returns the sizes of the parts that all ranks use, in order.
func (g geometry) parts() (controls, doorbells, taken, idle, cells int) {
	return g.ranks * controlSize, g.ranks * g.doorbellSize(), roundUp(g.cellCount/8, apart), g.ranks * (4 + apart), g.cellCount * cellSize
}

func (g geometry) commonSize() int {
	controls, doorbells, taken, idle, cells := g.parts()
	return roundUp(cells+controls+doorbells+taken+idle, page)
}

// A segment is the memory that all ranks of a host use.
type segment struct {
	geometry
	cells     []byte
	controls  []control
	doorbells []atomic.Uint64 // for each rank, a bit for each peer
	taken     []atomic.Uint64 // a bit for each cell that is not in the pool
	idle      []atomic.Uint32 // see Endpoint.Crowd
}

// newSegment lays a segment over commonSize bytes that start on a page.
func newSegment(g geometry, memory []byte) *segment {
	next := func(n int) (part []byte) {
		part, memory = memory[:n], memory[n:]
		return part
	}
	controls, doorbells, taken, idle, cells := g.parts()
	return &segment{
		geometry:  g,
		cells:     next(cells),
		controls:  layout.As[control](next(controls)),
		doorbells: layout.As[atomic.Uint64](next(doorbells)),
		taken:     layout.As[atomic.Uint64](next(taken))[:g.cellCount/64],
		idle:      layout.As[atomic.Uint32](next(idle)),
	}
}

func (s *segment) doorbell(rank int) []atomic.Uint64 {
	return s.doorbells[rank*s.doorbellSize()/8:][:(s.ranks+63)/64]
}

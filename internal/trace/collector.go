package trace

import (
	"encoding/binary"
	"math"
	"sync"
	"time"
)

// A Sink takes what a [Collector] gathers. It is a [Writer], or the way to one.
type Sink interface {
	// Put returns once the writer has the piece, or cannot be reached. It does not
	// keep the piece.
	Put(piece []byte)
	// Now returns the time on the writer's clock at some moment during the call,
	// or false if that cannot be reached.
	Now() (time.Duration, bool)
}

const (
	// markEvery keeps the error from a changing drift to microseconds.
	markEvery = 2 * time.Second
	// roundTrips is how many a mark takes the shortest of.
	roundTrips = 8
	// baseline parts the first two marks, which give the rate of the ticks.
	baseline = time.Millisecond
)

// spoolSize returns the memory of each of a machine's spools.
func spoolSize(ranks int) int {
	const most, together = 1 << 20, 256 << 20
	return min(max(together/ranks/MinSpool, 1)*MinSpool, most)
}

// SpoolMemory returns how much memory the spools of a machine's ranks need.
func SpoolMemory(ranks int) int { return ranks * spoolSize(ranks) }

// SpoolIn returns the part of such memory that is for the machine's i'th rank.
func SpoolIn(memory []byte, i, ranks int) []byte {
	size := spoolSize(ranks)
	return memory[i*size:][:size:size]
}

// A Collector empties the spools of one machine's ranks into a [Sink], with the
// marks that turn their ticks into the job's time. It is safe for concurrent use.
type Collector struct {
	machine int32
	ranks   []int
	clock   Clock
	start   time.Time

	mu     sync.Mutex
	sink   Sink // nil once closed
	taps   []Tap
	piece  []byte
	marked time.Time // zero before the first mark
}

// NewCollector returns the collector for the ranks of the given machine of the
// [Header]. Their spools are in memory, as [SpoolIn] divides it.
func NewCollector(sink Sink, machine int, ranks []int, memory []byte, clock Clock) *Collector {
	c := &Collector{machine: int32(machine), ranks: ranks, clock: clock, start: time.Now(), sink: sink, piece: []byte{pieceStreams}}
	for i := range ranks {
		c.taps = append(c.taps, NewTap(SpoolIn(memory, i, len(ranks))))
	}
	return c
}

// Drain empties the spools of the machine's ranks from the i'th up to the j'th.
func (c *Collector) Drain(i, j int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drain(i, j)
}

// DrainAll empties every spool.
func (c *Collector) DrainAll() { c.Drain(0, len(c.ranks)) }

func (c *Collector) drain(i, j int) {
	if c.sink == nil {
		return
	}
	if c.marked.IsZero() {
		c.mark()
		time.Sleep(baseline)
		c.mark()
	}
	for ; i < j; i++ {
		c.taps[i].Drain(func(stream []byte) {
			for len(stream) > 0 {
				n := min(len(stream), batch-len(c.piece))
				c.piece = binary.AppendUvarint(binary.AppendUvarint(c.piece, uint64(c.ranks[i])), uint64(n))
				if c.piece, stream = append(c.piece, stream[:n]...), stream[n:]; len(c.piece) >= batch {
					c.flush()
				}
			}
		})
	}
	c.flush()
}

func (c *Collector) flush() {
	if len(c.piece) == 1 {
		return
	}
	if time.Since(c.marked) >= markEvery {
		c.mark()
	}
	c.sink.Put(c.piece)
	c.piece = c.piece[:1]
}

// mark relates the ticks to this machine's time, and that to the job's. Each is
// read between two readings of the other, and the closest such pair counts.
func (c *Collector) mark() {
	c.marked = time.Now()
	m := mark{Machine: c.machine, RoundTrip: math.MaxInt64}
	var offset time.Duration
	closest := time.Duration(math.MaxInt64)
	for range roundTrips {
		before, ticks, sent := time.Since(c.start), c.clock.Now(), time.Since(c.start)
		job, ok := c.sink.Now()
		back := time.Since(c.start)
		if !ok {
			return
		}
		if sent-before < closest {
			closest, m.Ticks, m.Local = sent-before, ticks, (before+sent)/2
		}
		if back-sent < m.RoundTrip {
			m.RoundTrip, offset = back-sent, job-(sent+back)/2
		}
	}
	m.Job = m.Local + offset
	c.sink.Put(m.piece())
}

// Close empties the spools for the last time, and leaves their memory alone from then on.
func (c *Collector) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drain(0, len(c.ranks)); c.sink != nil {
		c.mark()
		c.sink = nil
	}
}

// Closed reports whether Close has been called.
func (c *Collector) Closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sink == nil
}

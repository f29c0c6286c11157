package wireup

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// drainEvery bounds what is lost with the collector's own process. A spool that
// fills sooner summons the collector itself.
const drainEvery = 250 * time.Millisecond

// tend drains the spools now and then, until the collector is closed.
func tend(c *trace.Collector) {
	for ; !c.Closed(); time.Sleep(drainEvery) {
		c.DrainAll()
	}
}

// A collection is a server's part in a trace.
type collection struct {
	*trace.Collector
	sink      trace.Sink
	memory    *spoolMemory
	offer     message // gives a rank that memory
	processes []int   // of this machine, by rank
	each      int     // the spools of a process
}

// startCollecting makes the spools of this machine, whose index in the trace is
// given. Machines gives each process's machine.
func (s *Server) startCollecting(index int32, machines []int32) (err error) {
	c := &collection{sink: s.uplink, each: s.job.size / len(machines)}
	if a := s.archive.Load(); a != nil {
		c.sink = a.writer
	}
	c.processes = placement.Select(len(machines), func(rank int) bool { return machines[rank] == machines[s.first.Rank] })
	ranks := c.processes
	if s.job.goroutines {
		ranks = everyRank(s.job.size)
	}
	if c.memory, err = newSpoolMemory(trace.SpoolMemory(len(ranks))); err != nil {
		return fmt.Errorf("%s has no memory for the trace: %w", hostName(), err)
	}
	clock := trace.NewClock()
	c.offer = c.memory.offer()
	c.offer.Kind, c.offer.Counter = kindSpools, clock.IsCounter()
	c.Collector = trace.NewCollector(c.sink, int(index), ranks, c.memory.bytes, clock)
	s.collection.Store(c)
	go tend(c.Collector)
	return nil
}

func everyRank(size int) []int { return placement.Select(size, func(int) bool { return true }) }

// answer serves a process's request, which is to drain its spools and perhaps to
// add a piece.
func (c *collection) answer(rank int, request message, m *member) {
	if request.text != "" {
		c.sink.Put([]byte(request.text))
	}
	i, _ := slices.BinarySearch(c.processes, rank)
	if c.Drain(i*c.each, (i+1)*c.each); !c.Closed() {
		m.send(message{header: header{Kind: kindReceipt}})
	} else {
		m.send(message{header: header{Kind: kindCollected}})
	}
}

// FinishTrace sends the hub the rest of the trace, if the job has one, and returns
// once the hub has it or is gone. What the ranks record after that is dropped.
func (s *Server) FinishTrace() {
	if c := s.collection.Load(); c != nil {
		c.Close()
		s.uplink.ask(message{header: header{Kind: kindCollected}})
	}
}

// An uplink is the [trace.Sink] at the other end of a channel. It has one request
// under way at most, so the job's messages never queue behind more than one piece,
// and nor do its own questions about the time.
type uplink struct {
	channel  *channel
	turn     sync.Mutex
	receipts chan time.Duration
	gone     chan struct{}
	hangUp   func() // fails all requests, now and later
}

func newUplink(c *channel) *uplink {
	gone := make(chan struct{})
	return &uplink{channel: c, receipts: make(chan time.Duration, 1), gone: gone, hangUp: sync.OnceFunc(func() { close(gone) })}
}

func (u *uplink) Put(piece []byte) {
	u.ask(message{header: header{Kind: kindPiece}, text: string(piece)})
}

func (u *uplink) Now() (time.Duration, bool) { return u.ask(message{header: header{Kind: kindPiece}}) }

// ask returns the time in the request's receipt, or false if none will come.
func (u *uplink) ask(request message) (time.Duration, bool) {
	u.turn.Lock()
	defer u.turn.Unlock()
	if isClosed(u.gone) {
		return 0, false
	}
	u.channel.send(request)
	select {
	case now := <-u.receipts:
		return now, true
	case <-u.gone:
		return 0, false
	}
}

// acknowledge takes a receipt from the channel's reader.
func (u *uplink) acknowledge(receipt message) {
	select {
	case u.receipts <- receipt.Time:
	default: // nobody has asked
	}
}

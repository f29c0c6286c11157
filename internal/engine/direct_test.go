package engine

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

// priced is a transport whose rank has memory of some cost, and may not reach its peer's.
type priced struct {
	*shm.Endpoint
	cost          transport.Cost
	denied        bool
	read, written atomic.Int64
}

func (p *priced) Direct() transport.Direct            { return p }
func (p *priced) Reaches(int, transport.Address) bool { return !p.denied }

func (p *priced) Expose(buf []byte) (transport.Address, transport.Cost) {
	address, _ := p.Endpoint.Expose(buf)
	return address, p.cost
}

func (p *priced) Read(peer int, dst []byte, src transport.Address) error {
	p.read.Add(int64(len(dst)))
	return p.Endpoint.Read(peer, dst, src)
}

func (p *priced) Write(peer int, dst transport.Address, src []byte) error {
	p.written.Add(int64(len(src)))
	return p.Endpoint.Write(peer, dst, src)
}

func startPriced(t *testing.T, ranks *[2]priced) [2]*Engine {
	engines, _ := start(t, func(c *Config) {
		ranks[c.Rank].Endpoint = c.Transport.(*shm.Endpoint)
		c.Transport = &ranks[c.Rank]
	})
	return engines
}

// swap has both ranks send n bytes, at once or in turn.
func swap(t *testing.T, engines [2]*Engine, n int, atOnce bool) {
	var wg sync.WaitGroup
	for rank, e := range engines {
		wg.Go(func() {
			v, got := Envelope{Peer: int32(1 - rank)}, make([]byte, n)
			both := []Transfer{{Envelope: v, Data: layout.Of(noise(byte(rank), n))}, {Envelope: v, Data: layout.Of(got), Receive: true}}
			if atOnce {
				e.Exchange(both)
			} else {
				e.Exchange(both[rank:][:1])
				e.Exchange(both[1-rank:][:1])
			}
			if err := errors.Join(both[0].Err, both[1].Err); err != nil || !bytes.Equal(got, noise(byte(1-rank), n)) {
				t.Errorf("%d bytes: rank %d has wrong data, or %v", n, rank, err)
			}
		})
	}
	wg.Wait()
}

func TestEveryKindOfMemoryMeetsEveryOther(t *testing.T) {
	for costs := range 9 {
		for denied := range 4 {
			t.Run(fmt.Sprintf("costs %d and %d, denied %02b", costs/3, costs%3, denied), func(t *testing.T) {
				engines := startPriced(t, &[2]priced{
					{cost: transport.Cost(costs / 3), denied: denied&1 != 0},
					{cost: transport.Cost(costs % 3), denied: denied&2 != 0},
				})
				for _, n := range []int{PromptLimit, EagerLimit, EagerLimit + 1, 2*directChunk + 1} {
					swap(t, engines, n, true)
					swap(t, engines, n, false)
				}
			})
		}
	}
}

func TestCrossingMessagesAreCopiedByTheSideThatPaysLess(t *testing.T) {
	const n = 2 * directChunk
	ranks := &[2]priced{{cost: transport.PerCall}, {cost: transport.Free}}
	swap(t, startPriced(t, ranks), n, true)
	if read, written := ranks[0].read.Load(), ranks[0].written.Load(); read != n || written != n {
		t.Errorf("the rank with the dearer memory read %d bytes and wrote %d, want %d of each", read, written, n)
	}
}

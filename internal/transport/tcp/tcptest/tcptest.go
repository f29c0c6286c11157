// Package tcptest makes a job of several hosts in one process.
package tcptest

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/mixed"
	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/internal/transport/tcp"
)

// Job returns the transports of ranks on the given hosts, which talk over the
// loopback. The caller starts and closes their networks.
func Job(hosts []int32, plaintext bool) ([]transport.Transport, error) {
	clock := new(atomic.Uint64)
	key, addresses := connect.NewKey(), make([]string, len(hosts))
	lookup := func(_ context.Context, rank int) (string, []string, error) {
		return fmt.Sprint("host", hosts[rank]), addresses[rank : rank+1], nil
	}
	job, unseated := make([]transport.Transport, len(hosts)), make(map[int32][]*shm.Endpoint)
	for rank, host := range hosts {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		addresses[rank] = l.Addr().String()
		party := connect.NewParty(key, rank, time.Minute)
		far, err := tcp.New(tcp.Config{Rank: rank, Size: len(hosts), Party: party, Listener: party.Listen(l), Lookup: lookup, Plaintext: plaintext})
		if err != nil {
			return nil, err
		}
		locals := mixed.Locals(hosts, rank)
		if unseated[host] == nil {
			unseated[host] = shm.NewHeap(len(locals))
		}
		job[rank], unseated[host] = mixed.New(unseated[host][0], locals, ordered{far, clock}), unseated[host][1:]
	}
	return job, nil
}

// ordered shows the race detector that a frame is received after it is sent,
// which it cannot see through the kernel.
type ordered struct {
	transport.Network
	clock *atomic.Uint64
}

func (o ordered) Send(peer int, h *transport.Header, payload layout.Data) (n int, ok bool) {
	o.clock.Add(1)
	return o.Network.Send(peer, h, payload)
}

func (o ordered) Receive() *transport.Frame {
	defer o.clock.Load()
	return o.Network.Receive()
}

// Hosts places ranks: so many to a host, or if that is negative, dealt round so many hosts.
func Hosts(ranks, each int) []int32 {
	hosts := make([]int32, ranks)
	for rank := range hosts {
		if hosts[rank] = int32(rank / each); each < 0 {
			hosts[rank] = int32(rank % -each)
		}
	}
	return hosts
}

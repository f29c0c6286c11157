package mpi

import (
	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/transport"
)

// Force has every collective on c use its n'th algorithm, or if n is 0, choose.
func Force(c *Comm, n int) { c.collective().force = uint8(n) }

// Algorithms returns how many an operation has on c.
func Algorithms(c *Comm, kind coll.Kind) int {
	return (&coll.Schedule{Call: coll.Call{Kind: kind}, Hosts: c.placement()}).Algorithms()
}

// RunOn is Run with each rank on a given host.
func RunOn(hosts []int32, crowded bool, f func(*Comm) error) error {
	seats := goroutineSeats(len(hosts))
	for i := range seats {
		s := &seats[i]
		s.hosts, s.crowded, s.endpoint = hosts, crowded, onHost{s.endpoint, hosts, i}
	}
	return Options{}.runSeats(seats, f)
}

type onHost struct {
	transport.Transport
	hosts []int32
	rank  int
}

func (h onHost) Direct() transport.Direct { return nearby{h.Transport.Direct(), h} }

type nearby struct {
	transport.Direct
	h onHost
}

func (n nearby) Reaches(peer int, a transport.Address) bool {
	return n.h.hosts[peer] == n.h.hosts[n.h.rank] && n.Direct.Reaches(peer, a)
}

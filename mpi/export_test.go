package mpi

import (
	"slices"

	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/tcp/tcptest"
)

// RunAs is Run with the machine's properties overridden. Crowded ranks have at most two cores.
func RunAs(n int, crowded, direct bool, f func(*Comm) error) error {
	seats := goroutineSeats(n)
	if crowded {
		seats = seatsOnCores(n, min(max(n-1, 1), 2))
	}
	for i := range seats {
		if seats[i].crowded = crowded; !direct {
			seats[i].endpoint = framesOnly{seats[i].endpoint}
		}
	}
	return Options{}.runSeats(seats, f)
}

// RunOnCores is Run as on a machine with so many cores.
func RunOnCores(n, cores int, f func(*Comm) error) error {
	return Options{}.runSeats(seatsOnCores(n, cores), f)
}

// RunOn is Run with the ranks on the given hosts, which talk over the loopback.
func (o Options) RunOn(hosts []int32, plaintext bool, f func(*Comm) error) error {
	seats := goroutineSeats(len(hosts))
	if slices.Max(hosts) == 0 {
		return o.runSeats(seats, f)
	}
	job, err := tcptest.Job(hosts, plaintext)
	if err != nil {
		return err
	}
	for i := range seats {
		seats[i].hosts, seats[i].endpoint, seats[i].network = hosts, job[i], Network{Protocol: "TCP", Encrypted: !plaintext}
		seats[i].crowd, seats[i].turns = nil, nil
	}
	return o.runSeats(seats, f)
}

type framesOnly struct{ transport.Transport }

func (framesOnly) Direct() transport.Direct { return nil }

package mpi

import "github.com/parley-mpi/parley/internal/transport"

// RunAs is Run with the machine's properties overridden.
func RunAs(n int, crowded, direct bool, f func(*Comm) error) error {
	seats := goroutineSeats(n)
	for i := range seats {
		if seats[i].crowded = crowded; !direct {
			seats[i].endpoint = framesOnly{seats[i].endpoint}
		}
	}
	return Options{}.runSeats(seats, f)
}

type framesOnly struct{ transport.Transport }

func (framesOnly) Direct() transport.Direct { return nil }

package bench

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

// A link leads to a peer that sends back whatever it receives.
type link interface {
	// announce tells the peer to expect so many messages of the given size.
	announce(size, trips int) error
	// roundTrip sends out and receives the echo into in, which may be the same slice.
	roundTrip(out, in []byte) error
}

const (
	client, server       = 0, 1 // ranks
	announceTag, tripTag = 0, 1
)

// A rankLink leads from the client to the rank that runs serve.
type rankLink struct {
	comm *mpi.Comm
}

func (l rankLink) announce(size, trips int) error {
	return mpi.Send(l.comm, []int64{int64(size), int64(trips)}, server, announceTag)
}

func (l rankLink) roundTrip(out, in []byte) error {
	if err := mpi.Send(l.comm, out, server, tripTag); err != nil {
		return err
	}
	status, err := mpi.Recv(l.comm, in, server, tripTag)
	if err == nil && status.Count != len(out) {
		return fmt.Errorf("a message of %d bytes came back with %d", len(out), status.Count)
	}
	return err
}

// close makes serve return.
func (l rankLink) close() error { return l.announce(0, 0) }

// serve echoes the client's messages until it closes the link.
//
// It checks the last message of each burst while the client does. Damage that the way back undoes
// is then seen too, and neither rank falls asleep waiting for the other.
func serve(comm *mpi.Comm, maxSize int) error {
	buffer, pattern := make([]byte, maxSize), payload.New(maxSize)
	next := make([]int64, 2)
	for {
		if _, err := mpi.Recv(comm, next, client, announceTag); err != nil {
			return err
		}
		message, trips := buffer[:next[0]], next[1]
		if trips == 0 {
			return nil
		}
		for range trips {
			if _, err := mpi.Recv(comm, message, client, tripTag); err != nil {
				return err
			}
			if err := mpi.Send(comm, message, client, tripTag); err != nil {
				return err
			}
		}
		if err := payload.Check(message, pattern.Next(len(message))); err != nil {
			return err
		}
	}
}

package wireup

import (
	"context"

	"github.com/parley-mpi/parley/internal/connect"
)

// A Network is what a rank needs to reach those on other hosts.
type Network struct {
	Party *connect.Party
	// Listener is where peers call this rank. The transport takes it over.
	Listener *connect.Listener
	// Lookup returns the name of a rank's host, and the addresses at which the
	// rank listens. It is safe for concurrent use.
	Lookup func(ctx context.Context, rank int) (host string, addresses []string, err error)
	// Plaintext says that messages go unencrypted. It is the same on every rank.
	Plaintext bool
	// Interface names the interface that peers try first.
	Interface string
}

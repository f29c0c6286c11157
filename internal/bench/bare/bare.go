// Package bare measures the network under Parley, with plain sockets between two ranks.
package bare

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/mpi"
)

// The ranks of a pair. The client takes the measurements.
const client, server = 0, 1

// patience is how long a peer that has never answered is waited for.
const patience = 3 * time.Second

// ErrUnreachable says that the peer never answered, as behind a firewall. Both ranks get it.
var ErrUnreachable = errors.New("the peer does not answer")

// A Link is a TCP connection between the two ranks of a communicator.
type Link struct {
	pair   *mpi.Comm
	socket *net.TCPConn
}

// An invitation tells the client where to call, and how to prove that it is the client.
type invitation struct {
	Address string
	Key     connect.Key
}

// Connect is called by both ranks of the pair. The server listens at its own address alone, and
// only until the client has proved a key that was made for this connection. That key and the
// address travel through the communicator. What the link then carries is not encrypted.
func Connect(pair *mpi.Comm, own netip.Addr, silence time.Duration) (*Link, error) {
	var invite invitation
	var listener *connect.Listener
	if pair.Rank() == server {
		var config net.ListenConfig
		config.SetMultipathTCP(false) // Go's default is not plain TCP
		sockets, err := config.Listen(context.Background(), "tcp", netip.AddrPortFrom(own, 0).String())
		if err != nil {
			return nil, err
		}
		invite = invitation{sockets.Addr().String(), connect.NewKey()}
		listener = connect.NewParty(invite.Key, server, silence).Listen(sockets)
		defer listener.Close()
	}
	invite, err := mpi.BcastValue(pair, invite, server)
	if err != nil {
		return nil, err
	}

	var conn *connect.Conn
	var refusal string
	if pair.Rank() == client {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if conn, err = connect.NewParty(invite.Key, client, silence).Dial(ctx, server, []string{invite.Address}); err != nil {
			refusal = err.Error()
		}
	}
	if refusal, err = mpi.BcastValue(pair, refusal, client); err != nil {
		return nil, err
	} else if refusal != "" {
		return nil, fmt.Errorf("%w: %s", ErrUnreachable, refusal)
	}
	if pair.Rank() == server {
		if conn, err = listener.Accept(); err != nil {
			return nil, err
		}
	}
	socket, err := conn.Divert(nil)
	// Nothing may be sent until both ends have finished reading through TLS.
	return &Link{pair, socket}, errors.Join(err, pair.Barrier())
}

// Close closes the caller's end.
func (l *Link) Close() error { return l.socket.Close() }

// Addr returns the address of the caller's end.
func (l *Link) Addr() netip.Addr {
	return l.socket.LocalAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
}

package wireup

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/parley-mpi/parley/internal/connect"
)

// The ranks by which the two ends of a connection to the hub greet each other.
const hubParty, serverParty = 0, 1

func (s Settings) party(key connect.Key, role int) *connect.Party {
	// It gives up before the transport does, since the hub can name the host just once.
	return connect.NewParty(key, role, s.SilenceTimeout*4/5)
}

// dialFrom returns the stream for the first server of a hub that runs in a rank,
// which is in the same process. The two share the archive, which may be nil.
func (h *Hub) dialFrom(server *Server, archive *Archive) net.Conn {
	h.Trace(archive)
	server.archive.Store(archive)
	near, far := net.Pipe()
	go h.serve(h.addMachine(""), far)
	return near
}

// open admits the servers that hold the key, until the job has started. It returns
// the addresses at which they can call.
func (h *Hub) open(key connect.Key, settings Settings) ([]string, error) {
	port, err := openPort(settings.Interface)
	if err != nil {
		return nil, err
	}
	listener := settings.party(key, hubParty).Listen(port)
	h.onSettled(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				h.fail(1, "cannot admit a host: "+err.Error())
			} else if m := h.addMachine(""); m != nil {
				go h.serve(m, conn)
			} else {
				conn.Close()
			}
		}
	}()
	return port.addresses, nil
}

// dialHub returns a server's stream to a hub on another machine.
func dialHub(ctx context.Context, key connect.Key, addresses []string, settings Settings) (net.Conn, error) {
	party := settings.party(key, serverParty)
	ctx, cancel := context.WithTimeout(ctx, party.Patience())
	defer cancel()
	conn, err := party.Dial(ctx, hubParty, addresses)
	if err != nil {
		return nil, fmt.Errorf("%s cannot reach the job's first host: %w", hostName(), err)
	}
	return conn, nil
}

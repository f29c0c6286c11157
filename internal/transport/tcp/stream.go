package tcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
)

// A stream is one connection.
type stream struct {
	peer   *peer
	socket *socket
	tls    *connect.Conn // nil for plaintext
	local  bool          // both ends are on one machine
	closed bool

	held        []byte // frames that have not been offered to the socket
	unsent      []byte // bytes that it had no room for
	blocked     bool   // the poller looks for room
	written     bool   // the peer's kernel may not have acknowledged everything
	saidGoodbye bool
	burst

	decoder
	partial []byte // the start of a header, or of a short frame
	listed  bool   // in receiver.ready
}

// Read and Write are the socket as TLS sees it.
func (s *stream) Read(b []byte) (int, error) {
	n, err := s.socket.read(nil, b)
	if n == 0 && err == nil {
		err = syscall.EAGAIN
	}
	return n, err
}

func (s *stream) Write(b []byte) (int, error) {
	s.unsent = append(s.unsent, b...)
	return len(b), nil
}

// newStream takes a connection out of the hands of package net. It may block.
func (n *Network) newStream(c *connect.Conn, caller bool) (*stream, error) {
	s := &stream{tls: c}
	s.piece.Peer = c.Rank
	conn, err := c.Divert(s)
	if n.Plaintext && err == nil {
		// TLS reads ahead, so the callee must not send until the caller has done with it.
		if s.tls = nil; caller {
			_, err = conn.Write([]byte{0})
		} else {
			_, err = conn.Read([]byte{0})
		}
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	s.local = conn.LocalAddr().(*net.TCPAddr).IP.Equal(conn.RemoteAddr().(*net.TCPAddr).IP)
	s.socket, err = newSocket(conn)
	return s, err
}

// adopt has the next Receive put a new stream to use, and pass it to then.
func (n *Network) adopt(s *stream, then func(*stream)) {
	posted := n.post(func() {
		s.peer = n.peer(s.piece.Peer)
		n.streams, n.open = append(n.streams, s), n.open+1
		if err := n.poller.add(s.socket, len(n.streams)-1); err != nil {
			n.broken(s, err)
		}
		then(s)
		n.list(s) // TLS may have read ahead
	})
	if !posted {
		s.socket.close()
	}
}

func (n *Network) peer(rank int) *peer {
	p := n.peers.Get(rank)
	if p == nil {
		p = &peer{rank: rank}
		n.peers.Put(rank, p)
	}
	return p
}

func (n *Network) closeStream(s *stream) {
	if !s.closed {
		n.disfavour(s)
		n.setBlocked(s, false)
		s.closed, s.held, s.unsent = true, nil, nil
		s.socket.close()
		n.open--
	}
}

// broken gives up a stream. Once this rank has finished, only the peer can lose by that.
func (n *Network) broken(s *stream, err error) {
	if n.closeStream(s); !n.finishing.Load() {
		go n.fail(s.peer.rank, "lost its connection to", err)
	}
}

// grace is how long the failure of a connection goes unreported. It mostly means
// that a rank has died, and then the launcher knows better which, and why.
const grace = 3 * time.Second

// fail ends the job, unless it ends or this rank finishes meanwhile. It blocks.
func (n *Network) fail(rank int, what string, cause error) {
	ctx, cancel := context.WithTimeout(n.ctx, time.Second) // the directory may be out of reach too
	defer cancel()
	name := fmt.Sprint("rank ", rank)
	if host, _, err := n.Lookup(ctx, rank); err == nil {
		name += " on " + host
	}
	if timeout, ok := errors.AsType[net.Error](cause); !ok || !timeout.Timeout() {
		select {
		case <-time.After(grace):
		case <-n.ctx.Done():
		}
	}
	if !n.finishing.Load() {
		n.owner.Fail(fmt.Errorf("%s %s: %w", what, name, cause))
	}
}

// listen has checkSilence called in a while.
func (n *Network) listen() {
	n.listening = true
	time.AfterFunc(n.Party.Patience()/12, func() { n.post(n.checkSilence) })
}

// checkSilence fails the streams whose bytes have long gone unacknowledged.
// Keep-alives see to those that are idle.
func (n *Network) checkSilence() {
	n.listening = false
	for _, s := range n.streams {
		if !s.written || s.closed {
			continue
		}
		var silence time.Duration
		if s.written, silence = s.socket.unacknowledged(); silence > n.Party.Patience() {
			n.broken(s, syscall.ETIMEDOUT)
		} else if s.written && !n.listening {
			n.listen()
		}
	}
}

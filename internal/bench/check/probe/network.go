package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
)

// A service is what a caller asks for, once it has proved the key.
type service byte

const (
	controlService service = iota + 1
	streamService
	echoService
)

const (
	// streamSpeed is what one connection can be expected to carry, in B/s.
	streamSpeed = 10e9 / 8
	maxStreams  = 8
)

func (p *Probe) listen(party *connect.Party, listener *connect.Listener) {
	p.party, p.listener, p.control = party, listener, make(chan *connect.Conn, 1)
	go func() {
		for {
			if conn, err := listener.Accept(); err == nil {
				go p.admit(conn)
			} else if !errors.Is(err, connect.ErrIncompatible) {
				return
			}
		}
	}()
}

func (p *Probe) admit(conn *connect.Conn) {
	var asked [1]byte
	_, err := io.ReadFull(conn, asked[:])
	if err == nil {
		_, err = conn.Write(asked[:])
	}
	if err == nil && service(asked[0]) == controlService {
		p.control <- conn
		return
	}
	socket, divertErr := conn.Divert(nil)
	if err != nil || divertErr != nil {
		socket.Close()
		return
	}
	defer socket.Close()
	// The caller ends the service by hanging up. The deadline is for one that is cut off.
	_ = socket.SetDeadline(time.Now().Add(2 * p.party.Patience()))
	_ = socket.SetLinger(0)
	if service(asked[0]) == streamService {
		sendStream(socket)
	} else {
		answerEchoes(socket)
	}
}

// dial returns a connection to one of a peer's services.
func (p *Probe) dial(peer Peer, s service, patience time.Duration) (*connect.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := p.party.Dial(ctx, peer.Rank, peer.Addresses)
	if err != nil {
		return nil, fmt.Errorf("no connection: %w", err)
	}
	stop := conn.Within(ctx)
	asked := []byte{byte(s)}
	if _, err = conn.Write(asked); err == nil {
		_, err = io.ReadFull(conn, asked)
	}
	if !stop() || err != nil {
		conn.Close()
		return nil, errStalled
	}
	return conn, nil
}

// dialBare is dial without encryption, which would measure the processor and not
// the link. Only a test pattern travels.
func (p *Probe) dialBare(peer Peer, s service, patience time.Duration) (*net.TCPConn, error) {
	conn, err := p.dial(peer, s, patience)
	if err != nil {
		return nil, err
	}
	socket, err := conn.Divert(nil)
	// Without lingering, nothing that is still queued gets in the next test's way.
	if err := errors.Join(err, socket.SetLinger(0)); err != nil {
		socket.Close()
		return nil, err
	}
	return socket, nil
}

// Command returns a connection on which a peer takes orders, if it is in [Probe.Await].
func (p *Probe) Command(peer Peer) (io.ReadWriteCloser, error) {
	return p.dial(peer, controlService, p.party.Patience())
}

// Await serves the probe that calls [Probe.Command] in time.
func (p *Probe) Await(patience time.Duration) error {
	select {
	case conn := <-p.control:
		defer conn.Close()
		return p.Serve(conn, conn)
	case <-time.After(patience):
		return fmt.Errorf("the first host has not called within %v", patience)
	}
}

// call measures the path from a peer. It starts once all of the order's calls have connected.
func (p *Probe) call(o Order, peer Peer, connected *sync.WaitGroup) Result {
	s, measure := streamService, receiveStream
	if o.Task == Echo {
		s, measure = echoService, timeEchoes
	}
	var r Result
	var sockets []*net.TCPConn
	for want := 1; len(sockets) < want; {
		socket, err := p.dialBare(peer, s, o.Patience)
		if err != nil {
			r = result(0, err)
			break
		}
		defer socket.Close()
		if sockets = append(sockets, socket); len(sockets) > 1 {
			continue
		}
		if r.NIC = nicOf(socket.LocalAddr().(*net.TCPAddr).IP); s == streamService && !r.NIC.Virtual {
			want = min(int(r.NIC.Speed/streamSpeed), maxStreams, runtime.GOMAXPROCS(0))
		}
	}
	connected.Done()
	if connected.Wait(); r.Error != "" {
		return r
	}

	parts := make([]Result, len(sockets))
	var streams sync.WaitGroup
	for i, socket := range sockets {
		streams.Go(func() { parts[i] = result(measure(socket, o.Window, o.Patience)) })
	}
	streams.Wait()
	for _, part := range parts {
		if part.Error != "" {
			part.NIC = r.NIC
			return part
		}
		r.Value += part.Value
	}
	return r
}

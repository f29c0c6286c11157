//go:build !linux || purego

package tcp

import (
	"bytes"
	"net"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// Package net can only block. So here a socket is two buffers, which two
// goroutines fill and empty, and the poller is the set of those that are ready.

// socketBuffer bounds each of a socket's buffers, give or take one read.
const socketBuffer = 256 << 10

// A socket is a connection that never blocks its caller.
type socket struct {
	conn   *net.TCPConn
	poller *poller
	index  int

	// The poller's lock guards the rest.
	changed          sync.Cond
	in, out          bytes.Buffer
	err              error
	wantRoom, closed bool
}

// newSocket takes over conn, which stays idle until a poller has added it.
func newSocket(conn *net.TCPConn) (*socket, error) { return &socket{conn: conn}, nil }

// A poller knows which sockets are ready. The watcher calls wait and close, and
// the rank the rest.
type poller struct {
	mu         sync.Mutex
	ready      map[*socket]event
	news, bell chan struct{}
	events     []event
}

func newPoller() (*poller, error) {
	return &poller{ready: make(map[*socket]event), news: make(chan struct{}, 1), bell: make(chan struct{}, 1)}, nil
}

// add starts the goroutines of a socket, which end when it is closed.
func (p *poller) add(s *socket, stream int) error {
	s.poller, s.index, s.changed.L = p, stream, &p.mu
	go s.fill()
	go s.empty()
	return nil
}

// change calls f with the lock held, and then tells whom it may concern.
func (s *socket) change(f func()) {
	p := s.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	s.changed.Broadcast()
	e := event{s.index, s.in.Len() > 0 || s.err != nil, s.wantRoom && s.out.Len() < socketBuffer/2}
	if delete(p.ready, s); !s.closed && (e.bytes || e.room) {
		p.ready[s] = e
		ring(p.news)
	}
}

// fill reads from the connection while the buffer has room.
func (s *socket) fill() {
	for b, ended := make([]byte, 64<<10), false; !ended; {
		n, err := s.conn.Read(b)
		s.change(func() {
			for s.in.Len() >= socketBuffer && !s.closed {
				s.changed.Wait()
			}
			if s.in.Write(b[:n]); err != nil {
				s.err = err
			}
			ended = err != nil || s.closed
		})
	}
}

// empty takes bytes out of the buffer only once the kernel has them.
func (s *socket) empty() {
	for b := []byte(nil); ; {
		s.change(func() {
			for s.out.Len() == 0 && !s.closed {
				s.changed.Wait()
			}
			b = append(b[:0], s.out.Bytes()...)
		})
		if _, err := s.conn.Write(b); err != nil { // which fill sees too
			return
		}
		s.change(func() { s.out.Next(len(b)) })
	}
}

// read fills first and then second. It returns 0 if nothing has arrived, and the
// connection's error only after all that came before it.
func (s *socket) read(first, second []byte) (n int, err error) {
	s.change(func() {
		if n = copy(first, s.in.Next(len(first))); n == len(first) {
			n += copy(second, s.in.Next(len(second)))
		}
		if n == 0 {
			err = s.err
		}
	})
	return n, err
}

// write takes as much of first and then second as there is room for. A failure
// shows at a read.
func (s *socket) write(first, second []byte) (n int, err error) {
	s.change(func() {
		for _, b := range [][]byte{first, second} {
			taken, _ := s.out.Write(b[:min(len(b), socketBuffer-s.out.Len())]) // never fails
			n += taken
		}
	})
	return n, nil
}

// room returns how much a write would take.
func (s *socket) room() (n int) {
	s.change(func() { n = socketBuffer - s.out.Len() })
	return n
}

// flushed reports whether the kernel has all that was written.
func (s *socket) flushed() (empty bool) {
	s.change(func() { empty = s.out.Len() == 0 || s.err != nil })
	return empty
}

// unacknowledged leaves it to the system to give up on a silent peer.
func (*socket) unacknowledged() (some bool, silence time.Duration) { return false, 0 }

// close drops what has not been flushed.
func (s *socket) close() {
	if s.conn.Close(); s.poller != nil {
		s.change(func() { s.closed = true })
	}
}

// wantRoom says whether room in a socket is an event.
func (*poller) wantRoom(s *socket, want bool) { s.change(func() { s.wantRoom = want }) }

// favour does nothing, since no socket costs more for being in the set.
func (*poller) favour(*socket) error { return nil }

// poll returns the sockets that are ready. A failed one has bytes.
func (p *poller) poll() []event {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = p.events[:0]
	for _, e := range p.ready {
		p.events = append(p.events, e)
	}
	return p.events
}

// wait returns true once a socket is ready or the timeout has passed, and false
// if it is interrupted.
func (p *poller) wait(timeout time.Duration) bool {
	var expired <-chan time.Time
	if timeout != transport.Forever {
		expired = time.After(timeout)
	}
	for p.idle() {
		select {
		case <-p.news:
		case <-expired:
			return true
		case <-p.bell:
			return false
		}
	}
	return true
}

func (p *poller) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.ready) == 0
}

// interrupt ends the present or next wait.
func (p *poller) interrupt() { ring(p.bell) }

func (*poller) close() {}

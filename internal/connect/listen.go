package connect

import (
	"container/list"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"
)

// maxHandshakes bounds the connections that have yet to prove the key. One more
// displaces the oldest, so those that say nothing cannot keep peers out.
const maxHandshakes = 1024

// A Listener admits the parties of one job.
type Listener struct {
	party    *Party
	sockets  net.Listener
	admitted chan admission
	closed   chan struct{}
	close    func() error

	mu      sync.Mutex
	pending list.List // of net.Conn, oldest first
}

type admission struct {
	conn *Conn
	err  error
}

// Listen starts to admit the connections of l, which it takes over.
func (p *Party) Listen(l net.Listener) *Listener {
	listener := &Listener{party: p, sockets: l, admitted: make(chan admission), closed: make(chan struct{})}
	listener.close = sync.OnceValue(func() error {
		close(listener.closed)
		return l.Close()
	})
	go listener.serve()
	return listener
}

// Addr returns the address at which l listens.
func (l *Listener) Addr() net.Addr { return l.sockets.Addr() }

// Close stops listening, and drops the connections that Accept has not returned.
func (l *Listener) Close() error { return l.close() }

// Accept returns the next connection that has proved the key. The error is
// [net.ErrClosed] after Close, wraps [ErrIncompatible] for a party that was
// refused, and otherwise means that the system can accept no more.
func (l *Listener) Accept() (*Conn, error) {
	select {
	case a := <-l.admitted:
		return a.conn, a.err
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *Listener) serve() {
	for {
		socket, err := l.sockets.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			for l.dropOldest(0) {
			}
			return
		case err == nil:
			l.dropOldest(maxHandshakes - 1)
			l.mu.Lock()
			go l.admit(l.pending.PushBack(socket))
			l.mu.Unlock()
		case !l.dropOldest(0): // which frees a descriptor
			l.deliver(admission{err: err})
		}
	}
}

// dropOldest drops a handshake if there are more than keep, and reports whether it did.
func (l *Listener) dropOldest(keep int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending.Len() <= keep {
		return false
	}
	l.pending.Remove(l.pending.Front()).(net.Conn).Close()
	return true
}

func (l *Listener) admit(entry *list.Element) {
	socket, self := entry.Value.(net.Conn), l.party.self
	c := l.party.secure(socket, tls.Server)
	_ = c.SetDeadline(time.Now().Add(l.party.patience)) // fails once the socket is closed, as does the rest
	caller, err := c.hear()
	l.mu.Lock()
	l.pending.Remove(entry)
	l.mu.Unlock()
	if err != nil || c.greet(self, caller.From) != nil || caller.To != self.From || c.SetDeadline(time.Time{}) != nil {
		socket.Close()
		return
	}
	if err := self.Compare(caller); err != nil {
		socket.Close()
		l.deliver(admission{err: err})
	} else if !l.deliver(admission{conn: c}) {
		socket.Close()
	}
}

func (l *Listener) deliver(a admission) bool {
	select {
	case l.admitted <- a:
		return true
	case <-l.closed:
		return false
	}
}

//go:build !purego

package tcp

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/transport"
)

// A poller knows which sockets are ready. The watcher calls wait and close, and
// the rank the rest.
type poller struct {
	epoll  int
	raw    [64]unix.EpollEvent
	events []event

	favourite atomic.Pointer[socket] // is not in the epoll set; may be nil

	mu   sync.Mutex // keeps interrupt from a descriptor that has been closed
	bell int        // an eventfd, or -1
}

func newPoller() (*poller, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	bell, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		unix.Close(epoll)
		return nil, err
	}
	return &poller{epoll: epoll, bell: bell}, nil
}

func (p *poller) add(s *socket, stream int) error {
	s.index = int32(stream)
	return unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, s.fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: s.index})
}

// favour takes a socket out of the set, where it costs each packet a tenth of a
// microsecond, or if s is nil puts it back. Meanwhile poll takes it to be ready.
func (p *poller) favour(s *socket) error {
	if last := p.favourite.Swap(s); last != nil {
		return p.add(last, int(last.index))
	}
	return unix.EpollCtl(p.epoll, unix.EPOLL_CTL_DEL, s.fd, nil)
}

// wantRoom says whether room in a socket is an event.
func (p *poller) wantRoom(s *socket, want bool) {
	e := unix.EpollEvent{Events: unix.EPOLLIN, Fd: s.index}
	if want {
		e.Events |= unix.EPOLLOUT
	}
	_ = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_MOD, s.fd, &e) // cannot fail for a socket that has been added
}

// poll returns some of the sockets that are ready, in turn. A failed one has bytes.
func (p *poller) poll() []event {
	p.events = p.events[:0]
	if s := p.favourite.Load(); s != nil {
		p.events = append(p.events, event{stream: int(s.index), bytes: true})
	}
	for _, e := range epollNow(p.epoll, p.raw[:]) {
		p.events = append(p.events, event{int(e.Fd), e.Events&^unix.EPOLLOUT != 0, e.Events&unix.EPOLLOUT != 0})
	}
	return p.events
}

// wait returns true once a socket is ready or the timeout has passed, and false
// if it is interrupted.
func (p *poller) wait(timeout time.Duration) bool {
	milliseconds := -1
	if timeout != transport.Forever {
		milliseconds = int(timeout.Milliseconds())
	}
	fds := []unix.PollFd{{Fd: int32(p.epoll), Events: unix.POLLIN}, {Fd: int32(p.bell), Events: unix.POLLIN}}
	if s := p.favourite.Load(); s != nil {
		fds = append(fds, unix.PollFd{Fd: int32(s.fd), Events: unix.POLLIN})
	}
	_, err := unix.Poll(fds, milliseconds)
	if fds[1].Revents != 0 {
		_, _ = unix.Read(p.bell, make([]byte, 8)) // it has been rung
		return false
	}
	return !errors.Is(err, unix.EINTR)
}

// interrupt ends the present or next wait.
func (p *poller) interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = unix.Write(p.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // fails only after close
}

func (p *poller) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	unix.Close(p.epoll)
	unix.Close(p.bell)
	p.bell = -1
}

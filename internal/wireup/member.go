package wireup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
)

// A member is a process that has joined.
type member struct {
	*channel
	pid  int
	gone chan struct{} // closed with its socket
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.report(Event{Kind: Broken, Status: 1, Report: "cannot admit a rank: " + err.Error()})
			return
		}
		go s.serve(&socket{UnixConn: conn})
	}
}

// serve holds the conversation with one process.
func (s *Server) serve(conn *socket) {
	m := &member{channel: newChannel(conn), gone: make(chan struct{})}
	defer close(m.gone)
	defer m.close()
	var err error
	if m.pid, err = conn.trustedPeer(); err != nil || !s.track(conn) {
		return
	}
	hello, err := m.receive()
	if err == nil {
		err = s.admit(m, hello.header)
	}
	if conflict, ok := errors.AsType[conflict](err); ok {
		s.report(Event{Kind: Broken, Status: 1, Report: conflict.Error()})
		m.send(message{header: header{Kind: kindEnd, Status: 1}})
		_, _ = m.receive() // until it hangs up
		return
	} else if err != nil {
		m.send(message{header: header{Kind: kindRefusal}, text: err.Error()})
		return
	}
	rank := int(hello.Rank)
	s.report(Event{Kind: Joined, Rank: rank, PID: m.pid})
	s.enrol(m, hello.header)

	s.report(s.converse(m, rank))
	m.send(message{header: header{Kind: kindRelease}})
	_, _ = m.receive() // until it hangs up
}

// track has conn closed with the server, unless it is too late for that.
func (s *Server) track(conn *socket) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sockets[conn] = true
	return !isClosed(s.closed)
}

// A conflict between two processes fails the job, and not just the later one.
type conflict struct{ error }

// rejectLocked notes a process that must hear of the job's end before the server goes.
func (s *Server) rejectLocked(m *member, why error) conflict {
	s.rejected = append(s.rejected, m)
	return conflict{why}
}

func errNoSuchRank(rank int) error { return fmt.Errorf("the job has no process of rank %d here", rank) }

// admit claims the rank that a greeting names.
func (s *Server) admit(m *member, hello header) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	rank := int(hello.Rank)
	switch {
	case hello.Kind != kindHello:
		return errMalformed
	case rank < 0 || rank >= int(hello.Terms.Processes) || s.ranks != nil && !s.ranks[rank]:
		return errNoSuchRank(rank)
	case s.members[rank] != nil && s.ranks != nil:
		return fmt.Errorf("another process has already joined as rank %d: a rank can run only one MPI program", rank)
	case s.members[rank] != nil:
		return s.rejectLocked(m, fmt.Errorf("there are two processes of rank %d on %s: if they belong to two jobs, give each its own %s", rank, hostName(), envJob))
	case s.ranks != nil && int(hello.Terms.Processes) != s.job.processes():
		return fmt.Errorf("the job has %d processes, not %d", s.job.processes(), hello.Terms.Processes)
	}
	s.first = cmp.Or(s.first, &hello)
	if err := disagreement(*s.first, hello); err != nil {
		return s.rejectLocked(m, err)
	}
	s.members[rank] = &member{pid: m.pid, gone: m.gone} // it is sent nothing until its event has been received
	return nil
}

// enrol tells the hub of a rank, and the rank whatever it has missed.
func (s *Server) enrol(m *member, hello header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members[int(hello.Rank)] = m
	m.send(message{header: header{Kind: kindAdmitted, Leader: int32(s.leader), Process: int32(os.Getpid())}})
	switch {
	case s.farewell != nil:
		m.send(*s.farewell)
	case s.plan != nil:
		s.welcomeLocked(m, int(hello.Rank))
	default:
		if s.leader != noRank {
			s.cores.include(m.pid) // another launcher may have bound each rank to its own
		}
		hello.Cores, hello.Leader = int32(s.cores.usable()), int32(s.leader)
		s.hub.send(message{header: hello, text: hostName()})
	}
}

// converse serves a rank until its last event, which it returns.
func (s *Server) converse(m *member, rank int) Event {
	for {
		switch request, _ := m.receive(); request.Kind {
		case kindAddress:
			request.Rank = int32(rank)
			s.addresses.learn(request)
			s.hub.send(request)
		case kindLookup:
			s.addresses.lookup(request.Rank, &s.hub, m.send)
		case kindPiece:
			if c := s.collection.Load(); c != nil {
				go c.answer(rank, request, m) // a slow disk must not hold up an abort
			}
		case kindLeave:
			return Event{Kind: Left, Rank: rank}
		case kindAbort:
			return Event{Kind: Aborted, Rank: rank, Status: failureStatus(int(request.Status)), Report: describeAbort(int(request.Rank), request.text)}
		default:
			return Event{Kind: Vanished, Rank: rank}
		}
	}
}

// present returns the ranks that have joined, in order.
func (s *Server) present() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.members))
}

// dismiss tells every rank that has not left to exit. It returns the processes that have
// come, but for this one if it has joined.
func (s *Server) dismiss(status int) (others []*member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.farewell = &message{header: header{Kind: kindEnd, Status: int32(status)}}
	for rank, m := range s.members {
		if m.channel != nil && status != 0 {
			m.send(*s.farewell)
		}
		if rank != s.leader || m.pid != 0 && m.pid != os.Getpid() { // a rival may have taken the leader's rank
			others = append(others, m)
		}
	}
	return append(others, s.rejected...)
}

package wireup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// A Server serves the ranks of one machine. It hands out their shared memory,
// stands between them and the hub, and reports what they do.
type Server struct {
	job              identity     // but for the rank
	ranks            map[int]bool // those that belong here; nil if any may come
	leader           int          // the rank in whose process the server runs, or noRank
	listener         *net.UnixListener
	report           func(Event)
	events           chan Event
	welcomed, closed chan struct{}

	hub       channel
	addresses *directory

	mu       sync.Mutex
	sockets  map[*socket]bool
	members  map[int]*member // by rank
	first    *header         // the hello that set the terms
	cores    coreSet
	plan     *plan    // nil until the hub's welcome
	farewell *message // what every rank is told, once the job has ended
}

// A member is a process that has joined.
type member struct {
	*channel
	pid  int
	gone chan struct{} // closed with its socket
}

// A plan is what the ranks of a machine are welcomed with.
type plan struct {
	welcome         message
	machines, hosts []int32
	memory          map[int32]*os.File // of this machine's hosts that have several ranks
}

// An Event is something that a rank did. A process causes Joined and then one
// of Left, Aborted and Vanished. Left and Aborted are delivered before the
// process exits.
type Event struct {
	Kind   EventKind
	Rank   int
	PID    int    // for Joined: the process, or 0 if it cannot be seen from here
	Status int    // for Aborted and Broken: the exit status, from 1 to 255
	Report string // for Aborted and Broken: what to tell the user
}

// An EventKind says what happened.
type EventKind int

const (
	Joined   EventKind = iota // the rank called Join
	Left                      // the rank called Leave
	Aborted                   // the rank called Abort
	Vanished                  // the rank's connection closed without either
	Broken                    // the job cannot start
)

// A Share is the part of a job that runs on one machine.
type Share struct {
	Size       int   // of the whole job
	Ranks      []int // those on this machine; nil for all
	Goroutines bool  // one process runs all the ranks
	// Hub leads to [Hub.Serve], and is closed with the server. It is nil if the
	// job has no other machine. Its failure is no event: that is for the caller
	// to notice.
	Hub io.ReadWriteCloser
}

// Listen starts serving a share of a job.
func Listen(share Share) (*Server, error) {
	// The name need only be unique: any user can list abstract sockets.
	id := identity{size: share.Size, goroutines: share.Goroutines, socket: fmt.Sprintf("parley-%016x%016x", rand.Uint64(), rand.Uint64())}
	s, err := newServer(id, noRank)
	if err != nil {
		return nil, fmt.Errorf("listening for ranks: %w", err)
	}
	if share.Ranks == nil {
		share.Ranks = placement.Select(id.processes(), func(int) bool { return true })
	}
	s.ranks, s.events, s.report = make(map[int]bool), make(chan Event), s.deliver
	for _, rank := range share.Ranks {
		s.ranks[rank] = true
	}
	if share.Hub == nil {
		near, far := net.Pipe()
		go NewHub([]Host{{Ranks: share.Ranks}}).Serve(0, far)
		share.Hub = near
	}
	s.hub.attach(share.Hub)
	go s.accept()
	go func() {
		for m, err := s.heed(); err == nil; m, err = s.heed() {
			s.report(Event{Kind: Broken, Status: failureStatus(int(m.Status)), Report: m.text})
		}
	}()
	return s, nil
}

func newServer(job identity, leader int) (*Server, error) {
	listener, err := listenAt(job.socket)
	if err != nil {
		return nil, err
	}
	return &Server{
		job: job, leader: leader, listener: listener, welcomed: make(chan struct{}), closed: make(chan struct{}), addresses: newDirectory(),
		sockets: make(map[*socket]bool), members: make(map[int]*member),
	}, nil
}

// Environ returns base with the variables that make a process the given rank.
func (s *Server) Environ(base []string, rank int) []string {
	id := s.job
	id.rank = rank
	return id.environ(base)
}

// Events returns the channel of events. A rank's Join, Leave or Abort waits
// until its event has been received.
func (s *Server) Events() <-chan Event { return s.events }

func (s *Server) deliver(e Event) {
	if isClosed(s.closed) {
		return // closing the server is no event
	}
	select {
	case s.events <- e:
	case <-s.closed:
	}
}

// Close stops serving. Ranks that have joined and not left then exit.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isClosed(s.closed) {
		return
	}
	close(s.closed)
	s.listener.Close()
	s.hub.close()
	for socket := range s.sockets {
		socket.Close()
	}
	if s.plan != nil {
		for _, memory := range s.plan.memory {
			memory.Close()
		}
	}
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
		return conflict{fmt.Errorf("there are two processes of rank %d on %s: if they belong to two jobs, give each its own %s", rank, hostName(), envJob)}
	case s.ranks != nil && int(hello.Terms.Processes) != s.job.processes():
		return fmt.Errorf("the job has %d processes, not %d", s.job.processes(), hello.Terms.Processes)
	}
	s.first = cmp.Or(s.first, &hello)
	if err := disagreement(*s.first, hello); err != nil {
		return conflict{err}
	}
	s.members[rank] = &member{pid: m.pid, gone: m.gone} // it is sent nothing until its event has been received
	return nil
}

// enrol tells the hub of a rank, and the rank whatever it has missed.
func (s *Server) enrol(m *member, hello header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members[int(hello.Rank)] = m
	m.send(message{header: header{Kind: kindAdmitted, Leader: int32(s.leader)}})
	switch {
	case s.farewell != nil:
		m.send(*s.farewell)
	case s.plan != nil:
		m.send(s.plan.welcomeFor(int(hello.Rank)))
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
		case kindLeave:
			return Event{Kind: Left, Rank: rank}
		case kindAbort:
			return Event{Kind: Aborted, Rank: rank, Status: failureStatus(int(request.Status)), Report: describeAbort(int(request.Rank), request.text)}
		default:
			return Event{Kind: Vanished, Rank: rank}
		}
	}
}

// heed acts on the hub's messages, and returns the next one that is about the
// job's end.
func (s *Server) heed() (message, error) {
	for {
		m, err := s.hub.receive()
		if err != nil {
			return message{}, err
		}
		switch m.Kind {
		case kindAddress:
			s.addresses.learn(m)
		case kindWelcome:
			if err := s.welcome(m); err != nil {
				go s.report(Event{Kind: Broken, Status: 1, Report: err.Error()})
			}
		default:
			return m, nil
		}
	}
}

// welcome makes the machine's plan, and welcomes the ranks that are waiting.
func (s *Server) welcome(m message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first == nil || s.plan != nil {
		return errMalformed
	}
	if isClosed(s.closed) {
		return nil
	}
	machines, err := placement.Parse(m.text, s.job.processes())
	if err != nil {
		return err
	}
	m.Cores, m.Ancestor = int32(s.cores.usable()), int32(os.Getpid())
	if s.leader != noRank {
		// All are here, and the name is free for the next program that they run.
		s.listener.Close()
		var pids []int
		for _, member := range s.members {
			pids = append(pids, member.pid)
		}
		m.Ancestor = int32(commonAncestor(pids))
	}
	hosts, sizes := placement.Split(machines, int(s.first.Terms.RanksPerHost))
	p := &plan{m, machines, hosts, make(map[int32]*os.File)}
	for rank, host := range hosts {
		if machines[rank] == machines[s.first.Rank] && sizes[host] > 1 && p.memory[host] == nil {
			if p.memory[host], err = newMemory(); err != nil {
				return err
			}
		}
	}
	s.plan = p
	close(s.welcomed)
	for rank, member := range s.members {
		if member.channel != nil {
			member.send(p.welcomeFor(rank))
		}
	}
	return nil
}

func (p *plan) welcomeFor(rank int) message {
	m := p.welcome
	m.memory = p.memory[p.hosts[rank]]
	return m
}

// present returns the ranks that have joined, in order.
func (s *Server) present() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.members))
}

// dismiss tells every rank that has not left to exit, and returns them all.
func (s *Server) dismiss(status int) map[int]*member {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.farewell = &message{header: header{Kind: kindEnd, Status: int32(status)}}
	for _, m := range s.members {
		if m.channel != nil && status != 0 {
			m.send(*s.farewell)
		}
	}
	return maps.Clone(s.members)
}

func hostName() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "a host without a name")
}

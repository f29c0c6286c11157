package wireup

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"sync/atomic"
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

	uplink     *uplink                    // over hub
	archive    atomic.Pointer[Archive]    // the hub's, if that is in this process
	collection atomic.Pointer[collection] // nil unless the job is traced

	mu       sync.Mutex
	sockets  map[*socket]bool
	members  map[int]*member // by rank
	rejected []*member       // for a conflict
	first    *header         // the hello that set the terms
	cores    coreSet
	plan     *plan    // nil until the hub's welcome
	farewell *message // what every rank is told, once the job has ended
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
	// Archive, if not nil, is that of a hub in this process, and saves copying the trace to it.
	Archive *Archive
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
		share.Ranks = everyRank(id.processes())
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
	s.archive.Store(share.Archive)
	s.hub.attach(share.Hub)
	go s.accept()
	go s.reportEnds()
	return s, nil
}

// reportEnds heeds a hub that ends the job only if it cannot start.
func (s *Server) reportEnds() {
	for m, err := s.heed(); err == nil; m, err = s.heed() {
		s.report(Event{Kind: Broken, Status: failureStatus(int(m.Status)), Report: m.text})
	}
}

func newServer(job identity, leader int) (*Server, error) {
	listener, err := listenAt(job.socket)
	if err != nil {
		return nil, err
	}
	s := &Server{
		job: job, leader: leader, listener: listener, welcomed: make(chan struct{}), closed: make(chan struct{}), addresses: newDirectory(),
		sockets: make(map[*socket]bool), members: make(map[int]*member),
	}
	s.uplink = newUplink(&s.hub)
	return s, nil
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
	s.uplink.hangUp()
	if c := s.collection.Load(); c != nil {
		c.Close()
		c.memory.release()
	}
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

func hostName() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "a host without a name")
}

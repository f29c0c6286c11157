package wireup

// A Server is the launcher's end of a job on this machine.
type Server struct {
	job    identity // of rank 0
	events chan Event
	stop   func()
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
	Broken                    // the server can admit no more ranks
)

// Listen starts serving a job of the given size, whose ranks are processes or
// the goroutines of one process.
func Listen(size int, goroutines bool) (*Server, error) {
	s := &Server{job: identity{size: size, goroutines: goroutines}, events: make(chan Event)}
	if err := s.listen(); err != nil {
		return nil, err
	}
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

// Close stops serving. Ranks that have joined and not left then exit.
func (s *Server) Close() { s.stop() }

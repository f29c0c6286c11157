package wireup

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

const (
	// hubWait is how long the hub has to act on a failure, before the steward
	// reports it and ends its own ranks.
	hubWait = time.Second
	// grace is how long a rank that is told to exit has before it is killed.
	grace = time.Second
)

// A steward does for one machine what parley run would: it ends the ranks when
// the job fails. It runs in the process of their leader, whose exit it holds up
// until nobody needs the server.
//
// A failure is reported once, by the hub. The loss of the hub is reported by the
// one steward that is its deputy.
type steward struct {
	server   *Server
	settings Settings
	starting context.Context // done at the start's deadline
	left     atomic.Int64    // ranks that have
	hub      atomic.Pointer[Hub]
	attached atomic.Bool // the server has its stream to the hub
	// stranded says that some process may not hear of the job's end, so that the
	// launcher has to end it.
	stranded atomic.Bool

	once         sync.Once
	status       int
	ending, done chan struct{} // closed when the ranks are told, and when they are gone
}

func startSteward(server *Server, settings Settings) *steward {
	ctx, cancel := context.WithTimeout(context.Background(), settings.StartTimeout)
	s := &steward{server: server, settings: settings, starting: ctx, ending: make(chan struct{}), done: make(chan struct{})}
	server.report = s.handle
	go server.accept()
	go func() {
		defer cancel()
		switch m := server.job.meeting; {
		case m.store != nil: // every rank has a part in that
		case m.oneMachine:
			s.startHub()
		default:
			if err := s.rendezvous(m); err != nil {
				s.failAlone(err.Error())
			}
		}
		select {
		case <-ctx.Done():
			s.giveUp()
		case <-server.welcomed:
		}
	}()
	return s
}

func (s *steward) handle(e Event) {
	switch e.Kind {
	case Left:
		if s.left.Add(1) == int64(len(s.server.present())) {
			s.server.hub.send(message{header: header{Kind: kindLeave}})
		}
	case Aborted, Broken:
		s.fail(e.Status, e.Report)
	case Vanished:
		s.fail(1, describeDeath(e.Rank, hostName()))
	}
}

// fail has the hub end the job, and returns once this machine's ranks are told.
func (s *steward) fail(status int, cause string) {
	s.server.hub.send(abortMessage(noRank, status, cause))
	select {
	case <-s.ending:
	case <-time.After(hubWait):
		s.end(status, cause)
	}
}

// failAlone is for a failure that the hub cannot be told of.
func (s *steward) failAlone(cause string) { s.end(1, cause) }

// giveUp ends a start that has run out of time.
func (s *steward) giveUp() {
	if hub := s.hub.Load(); hub != nil && s.server.job.meeting.oneMachine {
		hub.giveUp(s.lateness() + "; if ranks run in containers or on other hosts, set " + envRendezvous)
	} else if hub != nil {
		hub.giveUp(s.lateness())
	} else if !s.attached.Load() {
		s.giveUpOnStore()
	}
}

func (s *steward) lateness() string {
	return fmt.Sprintf("did not join the job within %v (%s)", s.settings.StartTimeout, envStartTimeout)
}

// startHub runs the job's hub in this process.
func (s *steward) startHub() *Hub {
	hub := newHub(s.server.job.size, func(cause string, stranded bool) {
		complain(cause)
		s.stranded.Store(stranded)
	})
	archive, err := s.settings.openArchive(0)
	hub.refusal = err
	s.attach(hub.dialFrom(s.server, archive))
	s.hub.Store(hub)
	return hub
}

// openHub runs the hub for the servers that hold the key, and returns the
// addresses at which they can call.
func (s *steward) openHub(key connect.Key) (*Hub, []string, error) {
	hub := s.startHub()
	addresses, err := hub.open(key, s.settings)
	return hub, addresses, err
}

// callHub connects the server to a hub on another machine.
func (s *steward) callHub(key connect.Key, addresses []string) error {
	conn, err := dialHub(s.starting, key, addresses, s.settings)
	if err == nil {
		s.attach(conn)
	}
	return err
}

func (s *steward) attach(hub io.ReadWriteCloser) {
	s.server.hub.attach(hub)
	s.attached.Store(true)
	go s.follow()
}

// follow ends the ranks when the hub says so, or is lost.
func (s *steward) follow() {
	defer s.server.uplink.hangUp()
	var deputy *message
	for {
		switch m, err := s.server.heed(); {
		case err == nil && m.Kind == kindDeputy:
			deputy = &m
			continue
		case err == nil:
			s.end(int(m.Status), "")
		case !isClosed(s.server.welcomed):
			s.failAlone(fmt.Sprintf("%s lost the job's first host before all ranks had joined: %v", hostName(), err))
		case deputy != nil:
			machines := s.server.plan.machines
			ranks := placement.Select(len(machines), func(rank int) bool { return machines[rank] == 0 })
			s.end(1, describeLoss(deputy.text, int(deputy.Leader), ranks, err))
		default:
			s.end(1, "")
		}
		return
	}
}

// end ends this machine's part of the job, whose ranks have all left if status
// is 0. It reports the cause, if there is one.
func (s *steward) end(status int, cause string) {
	s.once.Do(func() {
		if cause != "" {
			complain(cause)
			s.stranded.Store(true)
		}
		s.status = status
		members := s.server.dismiss(status)
		close(s.ending)
		go s.seeOff(members)
	})
}

// seeOff waits for the other ranks of this machine to hang up, and for the
// other machines if the hub is here.
func (s *steward) seeOff(members []*member) {
	defer close(s.done)
	patience, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	await := func(gone <-chan struct{}) bool {
		select {
		case <-gone:
		case <-patience.Done():
		}
		return isClosed(gone)
	}
	for _, m := range members {
		// Its open socket shows that the id is still that of the rank.
		if !await(m.gone) && s.status != 0 && m.pid != 0 && m.pid != os.Getpid() {
			if process, err := os.FindProcess(m.pid); err == nil {
				_ = process.Kill() // fails if it has exited after all
			}
		}
	}
	s.server.hub.close()
	s.server.listener.Close()
	if hub := s.hub.Load(); hub != nil {
		for _, gone := range hub.departures() {
			if !await(gone) && s.status != 0 {
				s.stranded.Store(true)
			}
		}
	}
}

// wait returns the job's status once this process is no longer needed.
func (s *steward) wait() (status int, stranded bool) {
	<-s.done
	if s.status == 0 {
		s.server.Close()
	}
	return s.status, s.stranded.Load()
}

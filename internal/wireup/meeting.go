package wireup

import (
	"errors"
	"fmt"
	"syscall"
	"time"
)

// A meeting is the way for ranks that another launcher has started to find each
// other. Those of a machine meet at a socket that is named after the job: the
// first to come leads them, by running the server and its [steward]. The
// leaders then meet at the hub, through the launcher's store if it has one, and
// else at a rendezvous.
type meeting struct {
	job     string // the same on every rank, and on no other job's
	store   store
	mapping string // the launcher's placement of the ranks, if it tells

	oneMachine bool     // no rendezvous is needed
	doors      []string // where the rendezvous may be; if nil, a file says
	chair      chair
	secret     secretSource
}

// A chair says which machine holds the rendezvous and the hub.
type chair int

const (
	chairRankZero chair = iota // the one that rank 0 comes to
	chairHere
	chairElsewhere
)

// meet has the rank admitted by its machine's server, which it starts if there
// is none.
func (j *Job) meet(id identity, settings Settings) error {
	j.store = id.meeting.store
	conn, server, err := reachOrLead(id, time.Now().Add(settings.StartTimeout))
	if err != nil {
		return fmt.Errorf("cannot meet the other ranks of this machine: %w", err)
	}
	if server != nil {
		j.steward = startSteward(server, settings)
	}
	if j.link, err = j.greet(conn, settings, settings.terms(id.size)); err != nil || j.store == nil {
		return err
	}
	if err := meetThrough(j.store, j.steward); err != nil {
		j.Abort(noRank, 1, fmt.Sprintf("rank %d cannot join its job: %v", j.Rank, err))
	}
	return nil
}

// reachOrLead connects to the machine's server, which it also returns if it has
// had to make it.
func reachOrLead(id identity, deadline time.Time) (*socket, *Server, error) {
	for ; ; time.Sleep(time.Millisecond) {
		if conn, err := dialSocket(id.socket); err == nil {
			return conn, nil, nil
		}
		server, err := newServer(id, id.rank)
		if err == nil {
			conn, err := dialSocket(id.socket)
			return conn, server, err
		}
		// The name may be that of a rank that is about to listen.
		if !isTaken(err) || time.Now().After(deadline) {
			return nil, nil, err
		}
		removeIfStale(id.socket)
	}
}

func isTaken(err error) bool {
	const onWindows = syscall.Errno(10048) // WSAEADDRINUSE
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, onWindows)
}

// adjourn ends this process's part in the meeting, once the job has ended with
// the given status, which may have changed by the time that it returns.
func (j *Job) adjourn(status int) int {
	stranded := false
	if j.steward != nil {
		var final int
		if final, stranded = j.steward.wait(); status == 0 {
			status = final
		}
	}
	j.adjourned.Do(func() {
		if stranded && j.store != nil {
			j.store.Abort(status)
		} else if j.store != nil {
			j.store.Close()
		}
	})
	return status
}

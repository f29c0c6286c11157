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
func (j *Job) meet(id identity, settings Settings) (err error) {
	j.store = id.meeting.store
	var conn *socket
	for deadline := time.Now().Add(settings.StartTimeout); ; time.Sleep(time.Millisecond) {
		if conn, err = dialSocket(id.socket); err == nil {
			break
		}
		if j.steward != nil || time.Now().After(deadline) {
			return fmt.Errorf("cannot reach the other ranks of this machine: %w", err)
		}
		server, err := newServer(id, id.rank)
		if isTaken(err) {
			continue // by a rank that is about to listen
		} else if err != nil {
			return fmt.Errorf("listening for the other ranks of this machine: %w", err)
		}
		j.steward = startSteward(server, settings)
	}
	if j.link, err = j.greet(conn, settings.terms(id.size)); err != nil || j.store == nil {
		return err
	}
	if err := meetThrough(j.store, j.steward); err != nil {
		j.Abort(noRank, 1, fmt.Sprintf("rank %d cannot join its job: %v", j.Rank, err))
	}
	return nil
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

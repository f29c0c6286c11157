package coll

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// A rank whose collective fails cannot carry on with it, as the others may be
// following different schedules. It gives up: it drops whatever they send for
// that call, and sends each a notice with the reason, which takes the place of
// any message that they wait for. They then give up too.
const (
	// A round takes at most two messages from a peer, or one for each edge, which
	// fail as they meet a notice. One more is received for its text.
	notices    = 3
	noticeSize = 400

	// Notices grow with the square of the rank count. Past this, the ranks that
	// have seen nothing wrong themselves are left waiting.
	maxNotified = 256
)

// stumble deals with a transfer that did not go as planned.
func (x *execution) stumble(t *engine.Transfer) ([]engine.Transfer, error) {
	r := x.runner
	_, mismatch := errors.AsType[*engine.MismatchError](t.Err)
	_, long := errors.AsType[*engine.TruncateError](t.Err)
	switch {
	case t.Err != nil && !mismatch && !long:
		return x.giveUp(t.Err)
	case x.hearing != nil:
		return x.giveUp(hearsay(x.hearing[:t.Result.Size]))
	case stamp(t.Result.Check) == notice:
		x.hearing = make([]byte, noticeSize)
		v := t.Envelope
		v.Check = uint64(notice)
		clear(x.transfers)
		x.transfers = append(x.transfers[:0], engine.Transfer{Envelope: v, Data: layout.Of(x.hearing), Receive: true})
		return x.transfers, nil
	}
	return x.giveUp(disagreement(
		party{r.name(t.Peer), stamp(t.Result.Check), -1, t.Result.Size},
		party{r.name(int32(r.Engine.Rank)), stamp(t.Check), x.schedule.Bytes, t.Data.Len()}))
}

// A hearsay is the reason why another rank has given up.
type hearsay string

func (h hearsay) Error() string { return string(h) }
func (h hearsay) Unwrap() error { return ErrMismatch }

func (x *execution) giveUp(err error) ([]engine.Transfer, error) {
	clear(x.transfers)
	x.transfers, x.hearing = x.transfers[:0], nil
	x.runner.abandon(x.tag, x.schedule.Neighbours, err)
	return nil, x.runner.Word(x.schedule.stamp.call(), err)
}

// abandon ends this rank's part in the call with the given tag.
func (r *Runner) abandon(tag int32, neighbours *Neighbours, reason error) {
	r.Engine.Discard(r.Context, tag)
	r.abandoned.Store(true)
	self, peers := int32(r.Engine.Rank), r.Group.Size()
	if r.Remote != nil {
		peers += r.Remote.Size()
	}
	if peers > maxNotified {
		return
	}
	text, _, _ := strings.Cut(reason.Error(), "\n")
	if !errors.Is(reason, ErrMismatch) {
		text = fmt.Sprintf("%v: the call failed on rank %d: %s", ErrMismatch, r.Group.Member(self), text)
	}
	data := layout.Of([]byte(text[:min(len(text), noticeSize)]))
	notify := func(peer int) {
		if peer >= 0 && r.jobRank(peer) != self {
			v := engine.Envelope{Context: r.Context, Check: uint64(notice), Peer: r.jobRank(peer), Tag: tag}
			r.Engine.Abandon(r.Engine.Isend(v, data), nil)
		}
	}
	for i := range peers * notices {
		notify(i / notices)
	}
	if neighbours != nil {
		for _, peer := range neighbours.Destinations {
			notify(peer)
		}
	}
}

// Tidy drops the notices for calls in which this rank has done its part.
func (r *Runner) Tidy() {
	if latest := r.sequence.Load(); r.extras.Load() == 0 && !slices.ContainsFunc(r.tasks, (*task).busy) {
		r.Engine.DropNotices(r.Context, func(tag int32) bool { return (latest-uint32(tag))&lastTag <= lastTag/2 })
	}
}

// name returns what a rank of the job is called in this communicator.
func (r *Runner) name(jobRank int32) string {
	if r.Remote == nil {
		return fmt.Sprintf("rank %d", r.Group.Member(jobRank))
	}
	group := r.Group
	if _, remote := r.Remote.Find(jobRank); remote {
		group = r.Remote
	}
	return fmt.Sprintf("rank %d of the group that starts with job rank %d", group.Member(jobRank), group.JobRank(0))
}

// Stray explains a message in the runner's context that no receive has taken,
// by what this rank did in the collective that it was sent for. It returns nil
// for a notice, whose sender has been given the error. It is safe to call at any
// time, and takes no lock.
func (r *Runner) Stray(message engine.Result) error {
	if stamp(message.Check) == notice {
		return nil
	}
	they := party{r.name(message.Peer), stamp(message.Check), -1, message.Size}
	we := party{r.name(int32(r.Engine.Rank)), stamp(r.history[message.Tag%remembered].Load()), -1, -1}
	what := "has not called it"
	switch ago := (r.sequence.Load() - uint32(message.Tag)) & lastTag; {
	case r.Context == 0: // it stands in for a runner whose history is lost
		what = "has not taken its message"
	case ago < remembered:
		if err := disagreement(they, we); err != nil {
			return err
		}
		what = "has not taken its message"
	case ago <= lastTag/2:
		what = fmt.Sprintf("left its message behind %d collectives ago", ago)
	}
	return fmt.Errorf("%w: %s called %s, but %s %s", ErrMismatch, they.name, Describe(message.Check), we.name, what)
}

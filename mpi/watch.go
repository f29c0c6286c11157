package mpi

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/deadlock"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// ErrDeadlock is the cause of a job that has ended because no rank could go on.
var ErrDeadlock = errors.New("deadlock")

// takeSeats starts the ranks of this process, and the watchdog over them.
func takeSeats(seats []seat, o Options) ([]*member, *deadlock.Watchdog) {
	members := make([]*member, len(seats))
	w := &deadlock.Watchdog{
		Size: seats[0].size, Timeout: o.DeadlockTimeout,
		Warn: func(report string) { fmt.Fprintf(os.Stderr, "parley: %v: %s\n", ErrDeadlock, report) },
		End: func(report string) {
			members[0].abort(&failure{rank: wholeJob, status: 1, cause: fmt.Errorf("%w: %s", ErrDeadlock, report)})
		},
	}
	started := make(chan struct{})
	for i, s := range seats {
		m := s.take(o, func(peer int, note []byte) {
			<-started
			w.Note(peer, note)
		})
		members[i] = m
		w.Ranks = append(w.Ranks, deadlock.Rank{
			Rank: m.rank, Engine: m.engine, Describe: m.describe, Farewells: finalizeContext + 1, Site: m.site, OthersMayCall: m.othersMayCall,
			Goroutine: func() int { return int(m.goroutine.Load()) },
		})
	}
	w.Start()
	close(started)
	return members, w
}

// reportOnQuit has SIGQUIT print what the ranks are doing, and end the process.
func reportOnQuit(w *deadlock.Watchdog, prepareExit func()) (stop func()) {
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGQUIT)
	go func() {
		if _, ok := <-quit; ok {
			fmt.Fprintln(os.Stderr, deadlock.Report(w.Pictures()))
			prepareExit()
			os.Exit(128 + int(syscall.SIGQUIT))
		}
	}()
	return func() {
		signal.Stop(quit)
		close(quit)
	}
}

// describe words an operation of the engine's, or a message that has come early.
// Peers go by their ranks in the whole job.
func (m *member) describe(op engine.Operation, early bool) string {
	peer := "any rank"
	if op.Peer != engine.Any {
		peer = fmt.Sprintf("rank %d", op.Peer)
	}
	if w, ok := m.windows.Load(op.Context); ok {
		return w.(*Win).describe(op, early, peer)
	}
	c, collective := m.commByContext(op.Context), op.Context%2 == 1 && op.Context&channels != leaderChannel
	var text string
	switch {
	case early && collective:
		text = fmt.Sprintf("word of a failed collective from %s", peer)
		if err := m.stray(op); err != nil {
			text = fmt.Sprintf("a collective's message (%v)", err)
		}
	case collective:
		text = fmt.Sprintf("for %s (%s)", peer, coll.Describe(op.Check))
	case early && layout.Signature(op.Check) == layout.Untyped:
		text = fmt.Sprintf("%d bytes from %s", op.Size, peer)
	case early:
		text = fmt.Sprintf("%d bytes of %v from %s", op.Size, layout.Signature(op.Check), peer)
	case op.Send:
		text = fmt.Sprintf("for %s to receive %d bytes", peer, op.Size)
	default:
		text = "for a message from " + peer
	}
	switch {
	case collective:
	case op.Tag == engine.Any:
		text += " with any tag"
	default:
		text += fmt.Sprintf(" with tag %d", op.Tag)
	}
	switch {
	case op.Context&^channels == worldContext:
	case c != nil && c.Name() != "":
		text += fmt.Sprintf(" on communicator %q", c.Name())
	default:
		text += fmt.Sprintf(" on communicator %d.%d", op.Context&^channels>>contextBits, op.Context%(1<<contextBits)/2)
	}
	return text
}

// stray explains the message of a collective that no receive has taken. It
// returns nil if its sender knows that the collective has failed.
func (m *member) stray(op engine.Operation) error {
	runner := &coll.Runner{Engine: m.engine, Group: &m.world.group} // for a communicator that is gone
	if c := m.commByContext(op.Context); c != nil && c.context+1 == op.Context {
		runner = &c.collective().runner
	}
	return runner.Stray(engine.Result{Peer: op.Peer, Tag: op.Tag, Size: op.Size, Check: op.Check})
}

// Package deadlock notices that a job can no longer move, and says why.
//
// A job is deadlocked when two surveys in a row find every goroutine of every
// process blocked, no wait that can be cancelled, the same counters in every
// engine, and as many frames received as sent. Since no engine did anything
// between the surveys, there was a moment at which all of that held at once.
//
// The process of rank 0 takes the surveys, and only while it is stuck itself.
package deadlock

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/engine"
)

// A Rank is one that a watchdog's process runs.
type Rank struct {
	Rank   int
	Engine *engine.Engine

	// Goroutine returns the id of the one that runs the rank's function.
	Goroutine func() int
	// Site is [Site] for the stacks of this rank.
	Site func([]Frame) (call, line string)
	// OthersMayCall reports whether threads outside Go may end the rank's waits.
	OthersMayCall func() bool
	// Describe words an operation, or a message that waits for its receive.
	Describe func(op engine.Operation, early bool) string
	// Farewells is the context of the messages by which ranks say that they have
	// finished. The report says so itself.
	Farewells uint64
}

// A Watchdog watches the ranks of one process.
type Watchdog struct {
	Ranks []Rank // all of the job's, or just one
	Size  int

	// Timeout is how long a deadlock must stand before End is called, or
	// negative for never. Warn is called when one is first seen, unless End is.
	Timeout   time.Duration
	Warn, End func(report string)

	replies chan reply
	stop    chan struct{}
	dumping time.Duration // what the last dump took
}

// A reply is a process's answer to a survey.
type reply struct {
	Stuck    bool
	Counters engine.Counters // summed over its ranks
	Pictures []Picture
	peer     int
}

// Start starts the watchdog.
func (w *Watchdog) Start() {
	w.replies, w.stop = make(chan reply), make(chan struct{})
	if w.Ranks[0].Rank == 0 {
		go w.watch()
	}
}

// Stop stops the watchdog.
func (w *Watchdog) Stop() { close(w.stop) }

// Note handles a note from another process's watchdog: a question from rank 0,
// or an answer to it.
func (w *Watchdog) Note(peer int, note []byte) {
	if peer == 0 {
		answer, _ := json.Marshal(w.examine()) // which has nothing that JSON lacks
		w.Ranks[0].Engine.Note(0, answer)
		return
	}
	r := reply{peer: peer}
	if json.Unmarshal(note, &r) != nil {
		r.Stuck = false
	}
	select {
	case w.replies <- r:
	case <-w.stop:
	}
}

// leisure is how many times longer than its dump the pause after a survey is.
const leisure = 50

// selectGrace is how long a job that would end at once is spared if it selects
// on a Done channel, since the point of that is often a case with a timer.
const selectGrace = 4 * time.Second

func (w *Watchdog) watch() {
	period := 700 * time.Millisecond
	if 0 <= w.Timeout && w.Timeout < period {
		period = 40 * time.Millisecond
	}
	var (
		local    engine.Counters
		previous []reply
		since    time.Time // of the deadlock, if there is one
	)
	for pause := period; w.sleep(max(pause, leisure*w.dumping)); {
		before := local
		if local = w.counters(); local != before || local.Busy {
			previous, since, pause = nil, time.Time{}, period
			continue
		}
		replies := w.survey()
		if previous == nil && replies != nil {
			w.dumping = 0 // all is blocked, so the survey that confirms it disturbs nobody
		}
		if !deadlocked(previous, replies) {
			// Peers that compute while this rank waits are asked ever less often.
			if previous, since = replies, (time.Time{}); replies == nil {
				pause = min(2*pause, max(period, time.Second))
			}
			continue
		}
		first := since.IsZero()
		if first {
			since = time.Now()
		}
		if w.Timeout >= 0 { // nor may the cost of surveys put off the end
			w.dumping = min(w.dumping, (w.Timeout-time.Since(since))/leisure)
		}
		switch report := deadlockReport(replies); {
		case 0 <= w.Timeout && w.Timeout < period && time.Since(since) < selectGrace && some(replies, func(p Picture) bool { return p.Selecting }):
		case w.Timeout >= 0 && (time.Since(since) >= w.Timeout || w.Timeout < period):
			w.End(report)
			return
		case first && w.Timeout < 0:
			w.Warn(report)
		case first:
			w.Warn(fmt.Sprintf("%s\nUnless a timer or a signal changes this, the job ends in %v.", report, w.Timeout))
		}
	}
}

func (w *Watchdog) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-w.stop:
		return false
	}
}

func (w *Watchdog) counters() (sum engine.Counters) {
	for _, r := range w.Ranks {
		c := r.Engine.Counters()
		sum = engine.Counters{
			Sent: sum.Sent + c.Sent, Received: sum.Received + c.Received,
			Completed: sum.Completed + c.Completed, Busy: sum.Busy || c.Busy,
		}
	}
	return sum
}

func (w *Watchdog) othersMayCall() bool {
	return slices.ContainsFunc(w.Ranks, func(r Rank) bool { return r.OthersMayCall() })
}

// examine finds out whether this process is stuck.
func (w *Watchdog) examine() reply {
	r := reply{Counters: w.counters()}
	if r.Counters.Busy || w.othersMayCall() {
		return r
	}
	goroutines, blocked := allBlocked()
	if !blocked {
		return r
	}
	r.Pictures = w.pictures(goroutines)
	r.Stuck = !w.othersMayCall() && w.counters() == r.Counters && !slices.ContainsFunc(r.Pictures, func(p Picture) bool { return p.Cancellable })
	return r
}

// survey returns every process's reply, or nil if one is not stuck.
func (w *Watchdog) survey() []reply {
	start := time.Now()
	replies := []reply{w.examine()}
	if w.dumping = time.Since(start); !replies[0].Stuck {
		return nil
	}
	if len(w.Ranks) == w.Size {
		return replies
	}
	replies = append(replies, make([]reply, w.Size-1)...)
	for peer := 1; peer < w.Size; peer++ {
		w.Ranks[0].Engine.Note(peer, []byte("?"))
	}
	for range w.Size - 1 {
		select {
		case r := <-w.replies:
			replies[r.peer] = r
		case <-w.stop:
			return nil
		}
	}
	if slices.ContainsFunc(replies, func(r reply) bool { return !r.Stuck }) {
		return nil
	}
	return replies
}

func deadlocked(previous, replies []reply) bool {
	var inFlight uint64
	for _, r := range replies {
		inFlight += r.Counters.Sent - r.Counters.Received
	}
	return inFlight == 0 && some(replies, func(p Picture) bool { return p.Waiting }) &&
		slices.EqualFunc(previous, replies, func(a, b reply) bool { return a.Counters == b.Counters })
}

// some reports whether f holds for any rank's picture.
func some(replies []reply, f func(Picture) bool) bool {
	return slices.ContainsFunc(replies, func(r reply) bool { return slices.ContainsFunc(r.Pictures, f) })
}

package sim

import (
	"math"
	"runtime"
	"time"

	"github.com/parley-mpi/parley/internal/engine"
)

// A Rank is one rank's processor, and its end of the network.
type Rank struct {
	// Engine is set before the simulation runs.
	Engine *engine.Engine

	sim  *Simulation
	rank int

	// The processor is done with messages at free, and with computation at computed.
	// Messages interrupt computation, and so put off its end.
	free, computed float64

	timer
	spin
	port
}

// Simulation returns the job that r belongs to.
func (r *Rank) Simulation() *Simulation { return r.sim }

// Finish notes that the rank's program has come to its end.
func (r *Rank) Finish() {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.sim.finished = r.sim.now
}

// Go runs f on a goroutine that takes turns as this rank.
func (r *Rank) Go(f func()) {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	r.start(f, func() {})
	s.stir()
}

func (r *Rank) start(f, ended func()) {
	s := r.sim
	s.schedule(s.now, func() {
		s.hold(r)
		go func() {
			defer ended()
			defer r.pass()
			f()
		}()
	})
}

func (r *Rank) pass() {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.sim.pass(r)
}

// Time implements [engine.Model]. It is the time of the rank that has the turn.
func (r *Rank) Time() float64 {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	return r.sim.now
}

// occupy charges the processor for work on a message.
func (r *Rank) occupy(start, end float64) {
	if r.free = end; r.computed > start {
		r.computed += end - start
	}
	if end > start {
		r.spun = 0
	}
}

// await lets time pass until the rank has sent what it was given, and the clock
// has reached a time, which may move meanwhile. It lets go of the lock.
func (r *Rank) await(until *float64) {
	s := r.sim
	due := func() float64 {
		r.takeIn()
		return max(*until, r.free)
	}
	for (due() > s.now || len(r.outbox) > 0) && !s.dispatching {
		p := r.newParker()
		var check func()
		check = func() {
			if due() > s.now || len(r.outbox) > 0 {
				s.schedule(due(), check)
			} else {
				p.wake()
			}
		}
		s.schedule(due(), check)
		p.park()
	}
}

// Nap implements [engine.Model].
func (r *Rank) Nap(d time.Duration) {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.await(new(r.sim.now + d.Seconds()))
}

// A spin is a run of polls in vain, or of readings of a clock that stands still.
// Each takes a share of the time that the run has, so that a long wait takes few.
type spin struct {
	spun  float64
	polls []*int // the indexes of the events that end those in progress

	lastRead float64
	rereads  int // of that time
}

const (
	shortestPoll = 50e-9
	longestPoll  = 100e-6
	pollShare    = 1.0 / 64

	// freeReadings is how often a rank reads the same time before it counts as spinning.
	freeReadings = 64
)

// Poll implements [engine.Model]. It ends early if the rank's engine has news.
func (r *Rank) Poll() {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.poll()
}

func (r *Rank) poll() {
	s := r.sim
	if s.dispatching { // the caller may be a task, and the queue would wait for it
		s.unlocked(runtime.Gosched)
		return
	}
	d, restless := max(r.spun*pollShare, shortestPoll), 0
	if r.spun += d; d >= longestPoll {
		d, restless = longestPoll, 1
	}
	p := r.newParker()
	e := new(int)
	s.track(s.now+d, func() {
		s.restless -= restless
		r.polls = without(r.polls, e)
		p.wake()
	}, e)
	s.restless += restless
	r.polls = append(r.polls, e)
	p.park()
}

// tell calls the rank's engine, and cuts its polls short. It lets go of the lock.
func (r *Rank) tell(news func()) {
	r.sim.unlocked(news)
	for _, e := range r.polls {
		r.sim.hasten(*e)
	}
}

// Wtime returns the time for the program, which is outside any call.
func (r *Rank) Wtime() float64 {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	r.enter("Wtime")
	if r.rereads++; s.now != r.lastRead {
		r.rereads = 0
	} else if r.rereads > freeReadings {
		r.poll()
	}
	r.lastRead = s.now
	r.leave()
	return s.now
}

// Now implements [engine.Scheduler].
func (r *Rank) Now() time.Duration { return time.Duration(math.Round(r.Time() * float64(time.Second))) }

// Spins implements [engine.Scheduler]. No rank is crowded.
func (*Rank) Spins() int { return 1 }

// Yield implements [engine.Scheduler]. Only a contender for the engine's lock can use it.
func (r *Rank) Yield(bool) {
	if r.sim.loose.Load() {
		runtime.Gosched()
	}
}

// Idle implements [engine.Scheduler].
func (*Rank) Idle() {}

// Resume implements [engine.Scheduler].
func (*Rank) Resume() {}

// After implements [engine.Scheduler].
func (r *Rank) After(d time.Duration, f func()) {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	s.schedule(s.now+d.Seconds(), func() { r.start(f, func() {}) })
	s.stir()
}

// NewParker implements [engine.Scheduler].
func (r *Rank) NewParker() engine.Parker { return r.newParker() }

func (r *Rank) newParker() *parker { return &parker{r, make(chan struct{}, 1)} }

// A parker gives up its rank's turn, and gets it back from an event.
type parker struct {
	rank *Rank
	bell chan struct{}
}

func (p *parker) wake() {
	p.rank.sim.hold(p.rank)
	p.bell <- struct{}{}
}

// park lets go of the lock.
func (p *parker) park() {
	s := p.rank.sim
	s.pass(p.rank)
	s.unlocked(func() { <-p.bell })
}

func (p *parker) Park() {
	p.rank.pass()
	<-p.bell
}

func (p *parker) Unpark() {
	s := p.rank.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	s.schedule(s.now, p.wake)
	s.stir()
}

package record

import (
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/cputime"
	"github.com/parley-mpi/parley/internal/trace"
)

const (
	// brief is the longest gap between two polls of a spin. It leaves room for a
	// look at the clock, or a yield.
	brief = time.Microsecond
	// drowsy is the shortest gap that is worth a system call, to learn if it was sleep.
	drowsy = 20 * time.Microsecond
	// stale is how long polls may go unwritten.
	stale = time.Millisecond
)

// A pace has those times in a clock's ticks.
type pace struct {
	once   sync.Once
	clock  *trace.Clock
	read   func() (gauge, bool)
	epoch  time.Time
	origin int64 // the ticks then
	limits limits
}

type limits struct{ brief, drowsy, stale int64 }

func (p *pace) start(clock *trace.Clock, simulated bool) {
	p.clock, p.read = clock, func() (gauge, bool) {
		if simulated {
			return gauge{}, false
		}
		busy, known := cputime.Used()
		return gauge{time.Since(p.epoch), busy}, known
	}
	p.epoch, p.origin = readBoth(clock)
}

// readBoth reads two clocks without being interrupted in between, if it can.
func readBoth(clock *trace.Clock) (now time.Time, ticks int64) {
	for tries := 0; tries < 8; tries++ {
		if now, ticks = time.Now(), clock.Now(); time.Since(now) < brief {
			break
		}
	}
	return now, ticks
}

func (p *pace) ticks() *limits {
	p.once.Do(func() {
		rate := 1.0 // ticks in a nanosecond
		if p.clock.IsCounter() {
			time.Sleep(drowsy - time.Since(p.epoch))
			now, ticks := readBoth(p.clock)
			rate = float64(ticks-p.origin) / float64(now.Sub(p.epoch))
		}
		in := func(d time.Duration) int64 { return int64(rate * float64(d)) }
		p.limits = limits{in(brief), in(drowsy), in(stale)}
	})
	return &p.limits
}

// A spin is a thread's run of vain polls. Its first is written at once, and the others
// are counted now and then.
type spin struct {
	on      bool  // the thread's last call was a vain poll
	joins   bool  // and its present one is a poll of the same spin
	polls   int   // that are not yet written
	ended   int64 // when the last call did
	written int64 // the end that the stream has

	gauged bool
	gauge  gauge // the latest reading since the spin began
}

// A gauge is the real time, and how much of the processors the process has had by then.
type gauge struct{ wall, busy time.Duration }

// poll finds out if a poll that begins now belongs to the spin.
func (s *spin) poll(p *pace, now int64) {
	limits, gap := p.ticks(), now-s.ended
	s.joins, s.gauged = s.on && gap <= limits.brief, s.gauged && s.on
	if gap >= limits.drowsy {
		length := time.Duration(float64(gap) / float64(limits.stale) * float64(stale))
		before, gauged := s.gauge, s.gauged
		s.gauge, s.gauged = p.read()
		// Going to sleep and waking up take some processor time too.
		idle := s.gauge.wall - before.wall - (s.gauge.busy - before.busy)
		s.joins = gauged && s.gauged && length-idle < min(length/2, 200*time.Microsecond+length/100)
	}
}

// vain ends a poll that has found nothing.
func (t *Thread) vain(now int64) {
	s, r := &t.spin, t.recorder
	if !s.joins {
		t.lock().EndVain(&t.stream, now)
		t.unlock()
		s.on, s.written = true, now
		return
	}
	if s.polls, s.ended = s.polls+1, now; now-s.written > r.pace.ticks().stale {
		r.write(func(e *trace.Encoder) { s.flush(e, &t.stream) })
		s.gauge, s.gauged = r.pace.read() // so that losing the core is not taken for computation
	}
}

func (s *spin) flush(e *trace.Encoder, stream *trace.Thread) {
	if s.polls > 0 {
		e.Spin(stream, s.polls, s.ended)
		s.polls, s.written = 0, s.ended
	}
}

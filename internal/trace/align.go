package trace

import (
	"math"
	"sort"
	"time"
)

// A timetable turns one machine's ticks into the job's time, along straight lines
// between its marks.
type timetable struct {
	marks []mark  // with ticks that rise, and times that do not fall
	rate  float64 // nanoseconds a tick, beyond the marks
	doubt time.Duration

	from, to int64 // the ticks that the line in use serves
	origin   mark
	slope    float64
}

// newTimetable returns nil if the marks give no rate.
func newTimetable(all []mark) *timetable {
	var marks []mark
	for _, m := range all {
		if n := len(marks); n == 0 || m.Ticks > marks[n-1].Ticks && m.Local > marks[n-1].Local {
			marks = append(marks, m)
		}
	}
	if len(marks) < 2 {
		return nil
	}
	first, last := marks[0], marks[len(marks)-1]
	t := &timetable{marks: marks, rate: float64(last.Local-first.Local) / float64(last.Ticks-first.Ticks)}
	knots := trusted(marks)
	for _, k := range knots {
		t.doubt = max(t.doubt, k.RoundTrip/2)
	}
	for i, m := range marks {
		for len(knots) > 1 && knots[1].Local <= m.Local {
			knots = knots[1:]
		}
		offset := knots[0].offset()
		if a := knots[0]; len(knots) > 1 && m.Local > a.Local {
			offset += time.Duration(float64(knots[1].offset()-offset) * float64(m.Local-a.Local) / float64(knots[1].Local-a.Local))
		}
		if marks[i].Job = m.Local + offset; i > 0 {
			marks[i].Job = max(marks[i].Job, marks[i-1].Job)
		}
	}
	return t
}

func (m mark) offset() time.Duration { return m.Job - m.Local }

// trusted returns the marks whose offsets are to be followed. Of two that do not
// contradict each other, and are so close that their doubt would bend the clock's
// rate by a thousandth, it keeps the one with the shorter round trip.
func trusted(marks []mark) (knots []mark) {
	rivals := func(a, b mark) bool {
		doubt := (a.RoundTrip + b.RoundTrip) / 2
		return (b.offset()-a.offset()).Abs() <= doubt && (b.Local-a.Local)/1000 < doubt
	}
	for _, m := range marks {
		n := len(knots)
		for n > 0 && rivals(knots[n-1], m) && m.RoundTrip < knots[n-1].RoundTrip {
			n--
		}
		if knots = knots[:n]; n == 0 || !rivals(knots[n-1], m) {
			knots = append(knots, m)
		}
	}
	return knots
}

// time is quickest when ticks are near those of the call before.
func (t *timetable) time(ticks int64) time.Duration {
	if ticks < t.from || ticks >= t.to {
		t.seek(ticks)
	}
	passed := float64(ticks-t.origin.Ticks) * t.slope
	if math.Abs(passed) > maxAge {
		passed = math.Copysign(maxAge, passed)
	}
	return t.origin.Job + time.Duration(passed)
}

func (t *timetable) seek(ticks int64) {
	next := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].Ticks > ticks })
	t.origin, t.slope = t.marks[max(next-1, 0)], t.rate
	switch t.from, t.to = t.origin.Ticks, math.MaxInt64; {
	case next == 0:
		t.from, t.to = math.MinInt64, t.origin.Ticks
	case next < len(t.marks):
		t.to = t.marks[next].Ticks
		t.slope = float64(t.marks[next].Job-t.origin.Job) / float64(t.to-t.from)
	}
}

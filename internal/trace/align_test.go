package trace

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A skewed is a machine whose clock is hours off, and drifts at a rate that
// changes after ten minutes. Its counter has 2.6 ticks a nanosecond.
type skewed struct{}

func (skewed) local(job time.Duration) time.Duration {
	return 3*time.Hour + job + job/5000 - max(job-10*time.Minute, 0)/4000
}

func (s skewed) ticks(job time.Duration) int64 { return 1<<50 + int64(s.local(job))*13/5 }

// mark returns one that is taken at the given time, with the delays there and back.
func (s skewed) mark(job, there, back time.Duration) mark {
	return mark{Ticks: s.ticks(job), Local: s.local(job), Job: job + (there-back)/2, RoundTrip: there + back}
}

func TestOffsetAndDriftAreCorrected(t *testing.T) {
	random, machine := rand.New(rand.NewPCG(3, 4)), skewed{}
	var marks []mark
	for job := time.Duration(0); job <= 20*time.Minute; job += markEvery {
		there, back := 20000+time.Duration(random.IntN(20000)), 20000+time.Duration(random.IntN(20000))
		if len(marks)%5 > 2 {
			there += 30 * time.Millisecond // behind the job's own traffic
		}
		marks = append(marks, machine.mark(job, there, back))
	}
	table := newTimetable(marks)
	if table.doubt < 20*time.Microsecond || table.doubt > 40*time.Microsecond {
		t.Errorf("the doubt is %v, want half a quiet round trip", table.doubt)
	}
	for range 10000 {
		job := time.Duration(random.Int64N(int64(20 * time.Minute)))
		if off := (table.time(machine.ticks(job)) - job).Abs(); off > table.doubt {
			t.Fatalf("at %v the clock is %v off, and the doubt is %v", job, off, table.doubt)
		}
	}
}

func TestUnevenRoundTripsDoNotStretchAShortJob(t *testing.T) {
	const us = time.Microsecond
	var machine skewed
	table := newTimetable([]mark{machine.mark(0, 400*us, 50*us), machine.mark(1000*us, 50*us, 300*us), machine.mark(5000*us, 50*us, 600*us)})
	for _, from := range []time.Duration{-1000 * us, 0, 2000 * us, 9000 * us} {
		if got := table.time(machine.ticks(from+1000*us)) - table.time(machine.ticks(from)); (got - 1000*us).Abs() > us {
			t.Errorf("the millisecond from %v takes %v", from, got)
		}
	}
}

// A distant is a sink whose clock is an hour ahead, and which keeps the pieces.
type distant struct {
	start time.Time
	contents
}

func (d *distant) Put(piece []byte) { _ = d.add(piece[0], piece[1:]) }

func (d *distant) Now() (time.Duration, bool) { return time.Hour + time.Since(d.start), true }

func TestTheCollectorsMarksConvertEachClock(t *testing.T) {
	start := time.Now()
	fast := ClockOf(func() int64 { return 1<<40 + 7*int64(time.Since(start)) })
	for name, clock := range map[string]Clock{"best": NewClock(), "system": systemClock(), "fast": fast} {
		sink := &distant{start: start}
		sink.Put(jsonPiece(pieceHeader, headerOf(1)))
		c := NewCollector(sink, 0, []int{0}, make([]byte, SpoolMemory(1)), clock)
		c.DrainAll()
		before, _ := sink.Now()
		ticks := clock.Now()
		after, _ := sink.Now()
		c.Close()
		table := newTimetable(sink.marks[0])
		// An emulator's counter moves in steps of a microsecond.
		if got, slack := table.time(ticks), table.doubt+50*time.Microsecond; got < before-slack || got > after+slack {
			t.Errorf("%s: a moment between %v and %v becomes %v", name, before, after, got)
		}
	}
}

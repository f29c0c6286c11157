package bench

import (
	"math"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

const (
	// fineStep is the longest step of a clock that can time single round trips.
	fineStep = 50 * time.Nanosecond
	// stepsPerSample is how many steps of any other clock a sample must span.
	stepsPerSample = 10
)

// A clock is a monotonic time source whose imperfections have been measured.
type clock struct {
	now   func() time.Duration
	costs []float64     // the seconds of one reading, in several rounds
	step  time.Duration // the least by which two readings differ
}

// systemTime returns the cheapest time source: unlike time.Now, it reads one system clock, not two.
func systemTime() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

// clockOf returns the clock that a rank's messages go by.
func clockOf(c *mpi.Comm) clock {
	if !isSimulated(c) {
		return newClock(systemTime())
	}
	return clock{now: func() time.Duration { return time.Duration(math.Round(c.Wtime() * float64(time.Second))) }, step: time.Nanosecond}
}

func newClock(now func() time.Duration) clock {
	// The least of several rounds leaves out interruptions.
	const rounds, minReadings = 5, 200
	c := clock{now: now, step: time.Hour}
	for range rounds {
		start := now()
		last, readings, steps := start, 0, 0
		for ; readings < minReadings || steps < 2; readings++ {
			if t := now(); t > last {
				c.step, last = min(c.step, t-last), t
				steps++
			}
		}
		c.costs = append(c.costs, (last-start).Seconds()/float64(readings))
	}
	return c
}

// shortestSample returns the least interval that the clock times well; 0 if any will do.
func (c clock) shortestSample() time.Duration {
	if c.step <= fineStep {
		return 0
	}
	return stepsPerSample * c.step
}

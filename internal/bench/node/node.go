// Package node measures one core and the memory behind it. Its functions need no job,
// read the real clock, and check what they compute.
package node

import (
	"fmt"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/parley-mpi/parley/internal/kernel/probe"
)

// CPUName returns the processor's model, or "" if the system does not tell it.
func CPUName() string {
	if cpus, _ := cpu.Info(); len(cpus) > 0 {
		return cpus[0].ModelName
	}
	return ""
}

// A Timer times work that is too brief for one reading of the clock.
type Timer struct {
	work    func(repeats int)
	repeats int
}

// NewTimer finds how often work must be repeated to last for about span, which also warms it up.
func NewTimer(span time.Duration, work func(repeats int)) *Timer {
	t := &Timer{work, 1}
	// Two batches must agree, since one may have been interrupted.
	for span = max(span, 20*clockStep()); min(t.batch(), t.batch()) < span/2; {
		t.repeats *= 2
	}
	return t
}

// Sample returns the seconds for one repeat, in a new batch.
func (t *Timer) Sample() float64 { return max(t.batch(), 1).Seconds() / float64(t.repeats) }

func (t *Timer) batch() time.Duration {
	start := time.Now()
	t.work(t.repeats)
	return time.Since(start)
}

// Samples returns at least three, and as many as it can take in a duration.
func (t *Timer) Samples(duration time.Duration) (seconds []float64) {
	for start := time.Now(); len(seconds) < 3 || time.Since(start) < duration; {
		seconds = append(seconds, t.Sample())
	}
	return seconds
}

// rates is Samples, as so many units over each time.
func (t *Timer) rates(duration time.Duration, units float64) []float64 {
	rates := t.Samples(duration)
	for i, seconds := range rates {
		rates[i] = units / seconds
	}
	return rates
}

// clockStep returns the least by which two readings of the clock differ.
func clockStep() time.Duration {
	step := time.Hour
	for range 3 {
		start, elapsed := time.Now(), time.Duration(0)
		for elapsed == 0 {
			elapsed = time.Since(start)
		}
		step = min(step, elapsed)
	}
	return step
}

// batchSpan is well within a time slice, so that most batches go uninterrupted on a busy machine.
const batchSpan = 400 * time.Microsecond

// Peak returns samples of the calling core's greatest rate in float64, in flop/s, taken for about a duration.
func Peak(duration time.Duration) (rates []float64, err error) {
	const rounds = 1 << 12
	k := probe.Fastest()
	each, _ := k.Spin(rounds)
	rates = NewTimer(batchSpan, func(repeats int) {
		for range repeats {
			if count, sum := k.Spin(rounds); sum != float64(count) {
				err = fmt.Errorf("the arithmetic is wrong: %d ones add up to %v", count, sum)
			}
		}
	}).rates(duration, 2*float64(each))
	return rates, err
}

// Clock returns samples of the frequency at which the calling core runs, in Hz, taken for about a duration.
func Clock(duration time.Duration) []float64 {
	return NewTimer(batchSpan, func(rounds int) { runtime.KeepAlive(probe.Tick(rounds)) }).rates(duration, probe.CyclesPerRound)
}

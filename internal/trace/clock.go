package trace

import "time"

// A Clock counts ticks at a steady rate, which the collector measures. All the
// processes of a machine read the same count.
type Clock struct {
	read func() int64 // nil for the processor's counter
}

// NewClock returns the machine's cheapest clock: the processor's counter if it
// can be trusted, and otherwise the system's monotonic clock.
func NewClock() Clock { return MachineClock(counterIsSteady()) }

// MachineClock returns the clock of another process on this machine, given what
// its [Clock.IsCounter] says.
func MachineClock(isCounter bool) Clock {
	if isCounter {
		return Clock{}
	}
	return systemClock()
}

// IsCounter reports whether c is the processor's counter.
func (c Clock) IsCounter() bool { return c.read == nil }

// ClockOf returns the clock whose count is what read returns. That of a
// simulation counts nanoseconds.
func ClockOf(read func() int64) Clock { return Clock{read} }

// Now returns the count, which is not negative. A goroutine that moves to another
// core may see it step back by a few ticks.
func (c Clock) Now() int64 {
	if c.read != nil {
		return c.read()
	}
	return counter()
}

// systemClock counts nanoseconds. Go's monotonic clock has no origin that
// processes share, so the calendar supplies one.
func systemClock() Clock {
	// Of a few readings, one will not have been interrupted between its two
	// clocks. The calendar is read first, so that one puts the origin latest.
	start, origin := time.Now(), int64(0)
	for range 8 {
		now := time.Now()
		origin = max(origin, now.UnixNano()-int64(now.Sub(start)))
	}
	return Clock{func() int64 { return origin + int64(time.Since(start)) }}
}

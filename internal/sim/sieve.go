package sim

import "time"

// A sieve tells computation from the noise between calls, which a slow machine would magnify.
type sieve struct {
	last  string            // call
	empty map[[2]string]int // by the calls around them: the gaps in a row that held nothing
}

const (
	// A gap below shortestGap is mostly the cost of the calls themselves.
	shortestGap = 500 * time.Nanosecond

	// Where so many gaps in a row were empty, one below longestInterrupt is the system's.
	usuallyEmpty     = 16
	longestInterrupt = 100 * time.Microsecond
)

// counts reports whether the time since the last call was computation.
func (s *sieve) counts(gap time.Duration, call string) bool {
	between := [2]string{s.last, call}
	if s.last = call; gap <= 0 {
		return false
	}
	if s.empty == nil {
		s.empty = make(map[[2]string]int)
	}
	switch n := s.empty[between]; {
	case gap < shortestGap:
		s.empty[between] = min(n+1, 4*usuallyEmpty)
	case gap < longestInterrupt && n >= usuallyEmpty:
		s.empty[between] = n / 2
	default:
		s.empty[between] = 0
		return true
	}
	return false
}

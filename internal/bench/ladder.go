package bench

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/parley-mpi/parley/internal/report/page"
)

// The limits of a message's size.
const minMessage, maxMessage = 8, 1 << 30

// quickShare is the part of its usual time that a test takes in a quick run.
const quickShare = 0.1

// duration returns how long to sample, for a test that usually takes the given time.
func (c Config) duration(usual time.Duration) time.Duration {
	if c.Quick {
		return time.Duration(quickShare * float64(usual))
	}
	return usual
}

// bytes reads the size as a number of bytes within limits.
func (c Config) bytes(usual, least, most int) (int, error) {
	if c.Size == "" {
		return usual, nil
	}
	size, err := humanize.ParseBytes(c.Size)
	switch {
	case err != nil:
		return 0, fmt.Errorf("--size is %q: want bytes, such as 4096, 1MB or 64MiB", c.Size)
	case size < uint64(least) || size > uint64(most):
		return 0, fmt.Errorf("the size is %d bytes: want %s to %s", size, page.Size(least), page.Size(most))
	}
	return int(size), nil
}

// A ladder is a test's message sizes, and the time that it has for them all.
type ladder struct {
	sizes     []int
	fixed     bool // the user has asked for the largest, whatever it takes
	simulated bool // so the time of an operation says nothing of how long it takes to run
	duration  time.Duration
	progress  func(done float64)
}

// ladder returns sizes that are a factor apart, from the least message to the configured size.
func (c Config) ladder(largest, factor int, usual time.Duration) (ladder, error) {
	l := ladder{fixed: c.Size != "", simulated: c.Simulated, duration: c.duration(usual), progress: c.Progress}
	largest, err := c.bytes(largest, minMessage, maxMessage)
	for n := minMessage; n < largest; n *= factor {
		l.sizes = append(l.sizes, n)
	}
	l.sizes = append(l.sizes, largest)
	return l, err
}

// climb calls measure for each size, with its share of the time. Measure returns the seconds of
// an operation, which must be the same on every rank. Unless the sizes are fixed, climb stops
// before one whose operation would outlast its share, and reports whether it did.
func (l ladder) climb(measure func(size int, duration time.Duration) (float64, error)) (stopped bool, err error) {
	share := l.duration / time.Duration(len(l.sizes))
	times := make([]float64, len(l.sizes))
	for i, size := range l.sizes {
		if i >= 2 && !l.fixed && !l.simulated {
			perByte := (times[i-1] - times[i-2]) / float64(l.sizes[i-1]-l.sizes[i-2])
			if times[i-1]+perByte*float64(size-l.sizes[i-1]) > share.Seconds() {
				return true, nil
			}
		}
		if times[i], err = measure(size, share); err != nil {
			return false, err
		}
		l.progress(float64(i+1) / float64(len(l.sizes)))
	}
	return false, nil
}

// stoppedNote is the format of a note about the test whose ladder has stopped.
const stoppedNote = "The %s test left out its largest sizes, which would have taken too long; --size asks for them."

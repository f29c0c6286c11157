package node

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/parley-mpi/parley/internal/kernel/huge"
)

const (
	// LinkBytes is the distance between links. It is two cache lines on most processors, which fetch them in pairs.
	LinkBytes = 128
	linkWords = LinkBytes / 8

	// warmSteps goes round any chain that a cache of 32 MiB can hold.
	warmSteps = 1 << 18
)

// A chain is links in a random cycle. Each has the index of the next.
type chain struct {
	words     []uint64
	order     []int // of the links
	at, steps int
}

func newChain(links int) *chain {
	c := &chain{words: huge.Make[uint64](links * linkWords), order: rand.New(rand.NewPCG(1, 1)).Perm(links)}
	for i, link := range c.order {
		c.words[link*linkWords] = uint64(c.order[(i+1)%links] * linkWords)
	}
	c.at = c.order[0] * linkWords
	return c
}

func (c *chain) follow(steps int) {
	words, at := c.words, uint64(c.at)
	for i := 0; i < steps && at < uint64(len(words)); i++ {
		at = words[at]
	}
	c.at, c.steps = int(at), c.steps+steps
}

func (c *chain) check() error {
	if want := c.order[c.steps%len(c.order)] * linkWords; c.at != want {
		return fmt.Errorf("the memory is wrong: %d loads led to word %d, not %d", c.steps, c.at, want)
	}
	return nil
}

// Latency returns samples of the seconds for a load whose address comes from the load before it,
// at random within so many bytes, which are at least LinkBytes. It takes them for about a duration.
func Latency(bytes int, duration time.Duration) ([]float64, error) {
	c := newChain(bytes / LinkBytes)
	c.follow(min(2*len(c.order), warmSteps))
	return NewTimer(batchSpan, c.follow).Samples(duration), c.check()
}

// Chase returns a function that makes so many of the loads that Latency times, for a caller that times them itself.
func Chase(bytes int) (follow func(steps int)) { return newChain(bytes / LinkBytes).follow }

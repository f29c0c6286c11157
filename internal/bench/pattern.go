package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
)

// patternShifts is how many different messages of each size a pattern has.
const patternShifts = 251

// A pattern yields messages of random bytes, the same ones on every rank.
type pattern struct {
	noise []byte
	shift int
}

func newPattern(maxSize int) *pattern {
	p := &pattern{noise: make([]byte, maxSize+patternShifts)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(p.noise) // never fails
	return p
}

// next returns a message unlike the one before it. The caller must not change it.
func (p *pattern) next(size int) []byte {
	p.shift = (p.shift + 1) % patternShifts
	return p.noise[p.shift:][:size]
}

// check returns an error that names the first byte in which two messages of one size differ.
func check(got, want []byte) error {
	if bytes.Equal(got, want) {
		return nil
	}
	i := 0
	for got[i] == want[i] {
		i++
	}
	return fmt.Errorf("a message of %d bytes arrived damaged: byte %d is %#02x, not %#02x", len(want), i, got[i], want[i])
}

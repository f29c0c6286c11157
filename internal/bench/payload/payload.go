// Package payload makes the data that tests move, and checks it where it arrives.
package payload

import (
	"bytes"
	"fmt"
	"math/rand/v2"
)

// shifts is how many different messages of each size a Pattern has.
const shifts = 251

// A Pattern yields messages of random bytes, the same ones on every rank.
type Pattern struct {
	noise []byte
	shift int
}

// New returns a Pattern for messages of up to maxSize bytes.
func New(maxSize int) *Pattern {
	p := &Pattern{noise: make([]byte, maxSize+shifts)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(p.noise) // never fails
	return p
}

// Next returns a message unlike the one before it. The caller must not change it.
func (p *Pattern) Next(size int) []byte {
	p.shift = (p.shift + 1) % shifts
	return p.noise[p.shift:][:size]
}

// Check returns an error that names the first byte in which two messages of one size differ.
func Check(got, want []byte) error {
	if bytes.Equal(got, want) {
		return nil
	}
	i := 0
	for got[i] == want[i] {
		i++
	}
	return fmt.Errorf("a message of %d bytes arrived damaged: byte %d is %#02x, not %#02x", len(want), i, got[i], want[i])
}

// Package collective makes each collective call on data whose result is known.
package collective

import (
	"fmt"

	"github.com/parley-mpi/parley/mpi"
)

// WordSize is the size of an element. They are integers, so that sums are exact.
const WordSize = 8

// A Call is a collective that can be repeated, and then checked. The calls of one [All] share
// their memory, so one must be checked before another is made fresh.
type Call struct {
	Name string
	*data
	sends, receives int // how many blocks

	// run makes the call. A root takes turns: if it stayed, its calls would overlap each other,
	// and the time would be that of a pipeline.
	run func(root int) error
	// want returns element i of a block that was received.
	want   func(block, i int) int64
	toRoot bool // only roots receive
}

// data is what one rank sends and receives.
type data struct {
	ranks, rank int
	send, recv  []int64
	n           int   // the elements in a block
	salt        int64 // differs from one Fresh to the next
	root        int   // of the last call

	counts, displs         []int
	sendBlocks, recvBlocks []mpi.Buffer
}

// word returns an element of a block of a rank's, which is like no other.
func (d *data) word(rank, block, i int) int64 {
	return d.salt + int64(rank) + int64(d.ranks)*int64(block*d.n+i)
}

// sum returns the total of an element over the first so many ranks.
func (d *data) sum(ranks, block, i int) int64 {
	k := int64(ranks)
	return k*d.word(0, block, i) + k*(k-1)/2
}

// Empty reports whether the call moves no data.
func (c *Call) Empty() bool { return c.sends == 0 }

// Fresh sets out new blocks of the given size.
func (c *Call) Fresh(size int) {
	c.n = size / WordSize
	c.salt += 1 << 40
	c.send, c.recv = c.send[:c.sends*c.n], c.recv[:c.receives*c.n]
	for i := range c.send {
		c.send[i] = c.word(c.rank, 0, i)
	}
	clear(c.recv)
	for rank := range c.ranks {
		start := rank * c.n
		c.counts[rank], c.displs[rank] = c.n, start
		c.sendBlocks[rank], c.recvBlocks[rank] = mpi.Slice(c.send[start:start+c.n]), mpi.Slice(c.recv[start:start+c.n])
	}
}

// Run makes the call for the i'th time since Fresh.
func (c *Call) Run(i int) error {
	c.root = i % c.ranks
	return c.run(c.root)
}

// Check examines all that the rank has received after so many calls.
func (c *Call) Check(repeats int) error {
	if c.toRoot && c.rank >= repeats {
		return nil
	}
	for block := range c.receives {
		for i, got := range c.recv[block*c.n:][:c.n] {
			if want := c.want(block, i); got != want {
				return fmt.Errorf("blocks of %d bytes arrived damaged: element %d of block %d is %#x, not %#x", c.n*WordSize, i, block, got, want)
			}
		}
	}
	return nil
}

package replay

import (
	"slices"

	"github.com/parley-mpi/parley/internal/trace"
)

// batchBytes is how much of the one-sided accesses to a target travels at once,
// and orderBytes what each adds to its data.
const batchBytes, orderBytes = 32 << 10, 32

// A batch is the one-sided accesses to one target.
type batch struct {
	out, back int64   // bytes that have not left yet
	unflushed []int32 // the ends of those that have
	gets      bool    // there is one since the last flush
}

func (c *compiler) access(e *trace.Event) {
	b := c.batches[e.Peer]
	if b == nil {
		b = new(batch)
		c.batches[e.Peer] = b
	}
	if b.out += orderBytes; e.Kind == trace.Put {
		b.out += e.Bytes
	} else {
		b.back, b.gets = b.back+e.Bytes, true
	}
	if max(b.out, b.back) >= batchBytes {
		c.dispatch(e.Peer, b)
	}
}

// dispatch starts the round trip of what a batch holds.
func (c *compiler) dispatch(target int32, b *batch) {
	out := c.add(message{bytes: b.out, from: c.rank, to: target})
	c.add(message{bytes: b.back, from: target, to: c.rank})
	id := c.newStrand()
	c.strands[id].first = out // until the strand is written
	c.accesses = append(c.accesses, id)
	c.emit(opFork, id)
	b.out, b.back, b.unflushed = 0, 0, append(b.unflushed, out)
}

func (c *compiler) flush(mode trace.Mode, targets ...int32) {
	targets = slices.DeleteFunc(targets, func(target int32) bool {
		return c.batches[target] == nil || mode&trace.Buffered != 0 && !c.batches[target].gets
	})
	for _, target := range targets {
		if b := c.batches[target]; b.out > 0 {
			c.dispatch(target, b)
		}
	}
	for _, target := range targets {
		for _, id := range c.batches[target].unflushed {
			c.use(opJoin, id)
		}
		delete(c.batches, target)
	}
}

func (c *compiler) writeAccesses() {
	for _, id := range c.accesses {
		out := c.strands[id].first
		c.write(id, func() {
			c.emit(opAccess, out)
			c.emit(opAccess, out+1)
			c.use(opFinish, out)
		})
	}
}

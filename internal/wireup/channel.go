package wireup

import (
	"bufio"
	"io"
	"sync"
)

// A channel carries messages over a stream. Sending never blocks, so a process
// that is stopped holds up no other, and may begin before there is a stream.
//
// Failures to send are ignored. They mean that the other end is gone, which
// receive shows.
type channel struct {
	reader *bufio.Reader

	mu               sync.Mutex
	stream           io.ReadWriteCloser
	queue            []message
	writing, closing bool
}

func newChannel(stream io.ReadWriteCloser) *channel {
	c := new(channel)
	c.attach(stream)
	return c
}

func (c *channel) attach(stream io.ReadWriteCloser) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stream, c.reader = stream, bufio.NewReaderSize(stream, 512)
	c.flushLocked()
}

func (c *channel) receive() (message, error) { return decode(c.reader) }

func (c *channel) send(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing {
		c.queue = append(c.queue, m)
		c.flushLocked()
	}
}

// close closes the stream once what has been sent is written.
func (c *channel) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing {
		c.closing = true
		c.flushLocked()
	}
}

func (c *channel) flushLocked() {
	if c.stream != nil && !c.writing {
		c.writing = true
		go c.write()
	}
}

func (c *channel) write() {
	for {
		c.mu.Lock()
		batch, closing := c.queue, c.closing
		c.queue, c.writing = nil, len(batch) > 0
		c.mu.Unlock()
		if len(batch) == 0 {
			if closing {
				c.stream.Close()
			}
			return
		}
		for _, m := range batch {
			if m.memory != nil {
				_ = c.stream.(*socket).writeWithFile(m.encode(), m.memory)
			} else {
				_, _ = c.stream.Write(m.encode())
			}
		}
	}
}

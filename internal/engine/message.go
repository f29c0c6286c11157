package engine

import "math/bits"

// A message is one that arrived before its receive was posted.
type message struct {
	entry[message]
	wild *[patterns - 1]entry[message]
	age  uint64

	check   uint64
	size    int
	offered bool
	offer   offer  // if offered
	payload []byte // otherwise: as much as has arrived
}

func (m *message) entryFor(p pattern) *entry[message] {
	if p == exact {
		return &m.entry
	}
	if m.wild == nil {
		m.wild = new([patterns - 1]entry[message])
	}
	return &m.wild[p-1]
}

// A messagePool recycles messages with their payload buffers, and leaves what a
// burst needed beyond pooledBytes to the collector.
type messagePool struct {
	free  [32][]*message // by the logarithm of the buffer's capacity
	bytes int
}

const pooledBytes = 2 << 20

func (p *messagePool) get(capacity int) *message {
	class := bits.Len(uint(max(capacity, 32) - 1))
	free := p.free[class]
	if len(free) == 0 {
		return &message{payload: make([]byte, 0, 1<<class)}
	}
	m := free[len(free)-1]
	free[len(free)-1], p.free[class] = nil, free[:len(free)-1]
	p.bytes -= cost(cap(m.payload))
	return m
}

func (p *messagePool) put(m *message) {
	if bytes := p.bytes + cost(cap(m.payload)); bytes <= pooledBytes {
		class := bits.Len(uint(cap(m.payload) - 1))
		m.payload = m.payload[:0]
		p.free[class], p.bytes = append(p.free[class], m), bytes
	}
}

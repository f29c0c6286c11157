package engine

import "github.com/parley-mpi/parley/internal/kernel"

// A message is one that arrived before its receive was posted.
type message struct {
	entry[message]
	wild *[patterns - 1]entry[message]
	age  uint64

	check   uint64
	size    int
	offered bool
	offer   offer  // if offered
	number  uint32 // likewise: of its envelope

	first, last *block // otherwise: as much of the payload as has arrived
	arrived     int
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

// A block holds part of a message's payload.
type block struct {
	bytes []byte
	next  *block
}

// A store recycles messages and their blocks. It must make no garbage in a
// steady flow, since the collector lets garbage pile up as high as the
// program's own arrays. There are few sizes of block, so that the blocks of one
// burst serve the next, and credit bounds how many there can be.
type store struct {
	messages []*message
	blocks   [len(blockSizes)]*block
}

var blockSizes = [...]int{64, 512, 8192}

// blockClass returns the size of block that wastes under half of what a
// message costs in credit.
func blockClass(size int) int {
	switch {
	case size <= 256:
		return 0
	case size < 4096:
		return 1
	}
	return 2
}

func (s *store) get() *message {
	if len(s.messages) == 0 {
		return new(message)
	}
	m := s.messages[len(s.messages)-1]
	s.messages = s.messages[:len(s.messages)-1]
	return m
}

// extend adds to a message's payload.
func (s *store) extend(m *message, payload []byte) {
	m.arrived += len(payload)
	for len(payload) > 0 {
		if m.last == nil || len(m.last.bytes) == cap(m.last.bytes) {
			s.addBlock(m)
		}
		b := m.last
		at, n := len(b.bytes), min(len(payload), cap(b.bytes)-len(b.bytes))
		b.bytes = b.bytes[:at+n]
		kernel.Copy(b.bytes[at:], payload[:n])
		payload = payload[n:]
	}
}

func (s *store) addBlock(m *message) {
	class := blockClass(m.size)
	b := s.blocks[class]
	if b == nil {
		b = &block{bytes: make([]byte, blockSizes[class])}
	}
	s.blocks[class], b.next, b.bytes = b.next, nil, b.bytes[:0]
	if m.last == nil {
		m.first = b
	} else {
		m.last.next = b
	}
	m.last = b
}

// put takes back a message. Of a flood of offers, which no credit bounds, it
// leaves most to the collector.
func (s *store) put(m *message) {
	if m.first != nil {
		class := blockClass(m.size)
		s.blocks[class], m.last.next = m.first, s.blocks[class]
	}
	m.first, m.last, m.arrived = nil, nil, 0
	if len(s.messages) < totalCredit/overhead {
		s.messages = append(s.messages, m)
	}
}

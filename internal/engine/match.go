package engine

import (
	"cmp"
	"slices"
)

// Any, as the peer or tag of a receive, matches every peer or tag.
const Any = -1

// A pattern says which parts of a key are wild.
type pattern uint8

const (
	exact   pattern = 0
	anyPeer pattern = 1
	anyTag  pattern = 2

	patterns = 4
)

func (k key) pattern() pattern { return pattern(uint32(k.peer)>>31 | uint32(k.tag)>>31<<1) }

// as returns the key of pattern p that matches the exact key k.
func (k key) as(p pattern) key {
	if p&anyPeer != 0 {
		k.peer = Any
	}
	if p&anyTag != 0 {
		k.tag = Any
	}
	return k
}

// A matcher pairs receives with messages in the standard's order: a message
// takes the earliest posted receive that fits it, and a receive takes the
// earliest message. A message fits just four keys, so either search is a few
// look-ups, however much is waiting.
type matcher struct {
	clock uint64 // orders receives among themselves, and messages too

	// Messages mostly come in the order of their receives, so a receive is
	// indexed only once some message has had to look past the oldest.
	recent   queue[*request]
	receives [patterns]index[request]
	indexed  int

	// Messages are listed under a wild pattern only once one has been asked for.
	messages [patterns]index[message]
	asked    [patterns]bool
	waiting  int

	// Offers are listed by name only once one has been cancelled out of turn.
	offers map[offerName]*message
}

// An offerName is a sender, and its request.
type offerName struct {
	peer int32
	id   uint32
}

func (m *matcher) post(r *request) { m.recent.push(r) }

// takeReceive removes and returns the receive for a message, or returns nil.
func (m *matcher) takeReceive(k key) *request {
	if m.indexed == 0 && m.recent.len > 0 {
		if oldest := (*m.recent.at(0)).key; oldest == k || oldest == k.as(oldest.pattern()) {
			return m.recent.pop()
		}
	}
	best := m.findReceive(k)
	if best != nil {
		m.withdraw(best)
	}
	return best
}

// findReceive returns the oldest receive that a message fits, or nil.
func (m *matcher) findReceive(k key) (best *request) {
	m.indexRecent()
	for p := range pattern(patterns) {
		if m.receives[p].keys > 0 {
			if e := m.receives[p].oldest(k.as(p)); e != nil && (best == nil || e.owner.age < best.age) {
				best = e.owner
			}
		}
	}
	return best
}

func (m *matcher) indexRecent() {
	for m.recent.len > 0 {
		r := m.recent.pop()
		m.clock++
		r.age = m.clock
		m.receives[r.key.pattern()].add(&r.entry)
		m.indexed++
	}
}

// withdraw removes a receive.
func (m *matcher) withdraw(r *request) {
	m.indexRecent()
	m.receives[r.key.pattern()].remove(&r.entry)
	m.indexed--
}

// hold keeps a message that found no receive.
func (m *matcher) hold(msg *message) {
	m.clock++
	msg.age = m.clock
	m.waiting++
	for p := range pattern(patterns) {
		if p == exact || m.asked[p] {
			m.list(msg, p)
		}
	}
}

func (m *matcher) list(msg *message, p pattern) {
	e := msg.entryFor(p)
	e.key, e.owner = msg.key.as(p), msg
	m.messages[p].add(e)
}

// findMessage returns the message that a receive would take, or nil.
func (m *matcher) findMessage(k key) *message {
	if m.waiting == 0 {
		return nil
	}
	p := k.pattern()
	if p != exact && !m.asked[p] {
		m.startListing(p)
	}
	if e := m.messages[p].oldest(k); e != nil {
		return e.owner
	}
	return nil
}

func (m *matcher) startListing(p pattern) {
	m.asked[p] = true
	for _, msg := range m.byAge() {
		m.list(msg, p)
	}
}

// findOffer returns the message that a sender's request has offered, or nil.
func (m *matcher) findOffer(k key, id uint32) *message {
	if oldest := m.findMessage(k); oldest == nil || oldest.offered && oldest.offer.id == id {
		return oldest
	}
	if m.offers == nil {
		m.offers = make(map[offerName]*message)
		for msg := range m.messages[exact].all {
			m.listOffer(msg)
		}
	}
	return m.offers[offerName{k.peer, id}]
}

func (m *matcher) listOffer(msg *message) {
	if m.offers != nil && msg.offered {
		m.offers[offerName{msg.key.peer, msg.offer.id}] = msg
	}
}

func (m *matcher) unlistOffer(msg *message) {
	if m.waiting == 0 {
		m.offers = nil
	} else if msg.offered {
		delete(m.offers, offerName{msg.key.peer, msg.offer.id})
	}
}

func (m *matcher) byAge() []*message {
	return slices.SortedFunc(m.messages[exact].all, compareAge)
}

func compareAge(a, b *message) int { return cmp.Compare(a.age, b.age) }

// release removes a message that has found its receive.
func (m *matcher) release(msg *message) {
	if m.waiting--; m.offers != nil {
		m.unlistOffer(msg)
	}
	for p := range pattern(patterns) {
		if p == exact || m.asked[p] {
			m.messages[p].remove(msg.entryFor(p))
		}
	}
}

package engine

import "math/bits"

// A key is what a receive asks of a message. Peer and tag may be [Any].
type key struct {
	context   uint64
	peer, tag int32
}

// An entry is a *T's place in an index.
type entry[T any] struct {
	key        key
	owner      *T
	prev, next *entry[T] // a circle of the entries with this key, by age
	chain      *entry[T] // the oldest entry of the bucket's next key
}

// An index is a hash table of queues, one for each key. The entries are part
// of their owners, so adding one allocates nothing; that and a cheap hash make
// it several times faster than a map. The zero index is empty.
type index[T any] struct {
	buckets []*entry[T]
	shift   uint8
	keys    int
}

// find returns the pointer to k's oldest entry, which is nil if it has none.
func (x *index[T]) find(k key) **entry[T] {
	const golden = 0x9e3779b97f4a7c15
	hash := (k.context*golden ^ (uint64(uint32(k.peer))<<32 | uint64(uint32(k.tag)))) * golden
	p := &x.buckets[hash>>x.shift]
	for *p != nil && (*p).key != k {
		p = &(*p).chain
	}
	return p
}

// oldest returns the first of the entries with key k, or nil.
func (x *index[T]) oldest(k key) *entry[T] {
	if x.keys == 0 {
		return nil
	}
	return *x.find(k)
}

func (x *index[T]) add(e *entry[T]) {
	if x.keys == len(x.buckets) {
		x.grow()
	}
	p := x.find(e.key)
	if first := *p; first != nil {
		e.prev, e.next = first.prev, first
		first.prev.next, first.prev = e, e
		return
	}
	e.prev, e.next, e.chain, *p = e, e, nil, e
	x.keys++
}

func (x *index[T]) remove(e *entry[T]) {
	switch p := x.find(e.key); {
	case e.next == e:
		*p = e.chain
		if x.keys--; x.keys == 0 && len(x.buckets) > 4*keptItems {
			x.buckets = nil // a burst is over
		}
	case *p == e:
		*p, e.next.chain = e.next, e.chain
	}
	e.prev.next, e.next.prev = e.next, e.prev
	e.prev, e.next, e.chain = nil, nil, nil
}

func (x *index[T]) grow() {
	old := x.buckets
	x.buckets = make([]*entry[T], max(4*len(old), 64))
	x.shift = uint8(bits.LeadingZeros64(uint64(len(x.buckets) - 1)))
	for _, e := range old {
		for e != nil {
			*x.find(e.key) = e
			e, e.chain = e.chain, nil
		}
	}
}

// all yields every entry's owner.
func (x *index[T]) all(yield func(*T) bool) {
	for _, first := range x.buckets {
		for ; first != nil; first = first.chain {
			for e := first; ; {
				if !yield(e.owner) {
					return
				}
				if e = e.next; e == first {
					break
				}
			}
		}
	}
}

package wireup

import "sync"

// A directory holds the addresses of ranks, and the questions about those that
// it has yet to learn. A rank, a server and the hub each have one, and each
// asks the next only once for a rank.
type directory struct {
	mu      sync.Mutex
	known   map[int32]string
	waiting map[int32][]func(message)
}

func newDirectory() *directory {
	return &directory{known: make(map[int32]string), waiting: make(map[int32][]func(message))}
}

// lookup has answer called with the rank's address, now or when that is learnt.
// If it is the first to wait, it asks the given channel, unless that is nil.
// The function must not block.
func (d *directory) lookup(rank int32, ask *channel, answer func(message)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text, ok := d.known[rank]; ok {
		answer(message{header: header{Kind: kindAddress, Rank: rank}, text: text})
		return
	}
	if ask != nil && d.waiting[rank] == nil {
		ask.send(message{header: header{Kind: kindLookup, Rank: rank}})
	}
	d.waiting[rank] = append(d.waiting[rank], answer)
}

func (d *directory) learn(address message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.known[address.Rank] = address.text
	for _, answer := range d.waiting[address.Rank] {
		answer(address)
	}
	delete(d.waiting, address.Rank)
}

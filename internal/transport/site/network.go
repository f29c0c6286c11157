//go:build site

package site

import (
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

type network struct {
	library *library
	owner   transport.Owner
	epoch   time.Time
	peers   transport.Table[peer]
	news    news
	polls   uint // grows with whatever ends a burst
	pending bool // as the watcher has been told

	sender
	receiver
	bulk

	// From the first Finish on, census is the number of parcels sent to each rank:
	// by this one, and once it is counted, by all.
	census          []uint32
	counted, closed bool
}

// A peer is a rank that this one has sent to.
type peer struct {
	rank       int
	parcels    uint32 // that have been sent
	flying     int    // those of them that MPI has not done with
	confirming bool   // one of which asks to be confirmed
	bulk       *bulkSend

	transport.Burst
	polls uint // the network's, when a parcel last left
}

func newNetwork(l *library, inPlace bool) *network {
	n := &network{library: l, epoch: time.Now(), peers: transport.NewTable[peer](l.size)}
	n.inPlace = inPlace
	for id := range n.parcels {
		n.parcels[id].id = id
		n.spare = append(n.spare, &n.parcels[id])
	}
	return n
}

func (n *network) Start(owner transport.Owner) {
	n.owner = owner
	n.library.network.Store(n)
	n.library.running.Store(1)
}

func (n *network) now() time.Duration { return time.Since(n.epoch) }

// Pause does nothing: a poll is pause enough.
func (n *network) Pause(int, int) {}

func (n *network) Arm()    { n.library.armed.Store(1) }
func (n *network) Disarm() { n.library.armed.Store(0) }

// notePending tells the watcher of work that MPI does not show.
func (n *network) notePending() {
	if pending := len(n.in)+n.landed > 0 || n.held != nil || n.leading(); pending != n.pending {
		var word uint32
		if n.pending = pending; pending {
			word = 1
		}
		n.library.pending.Store(word)
	}
}

// poll acts on the transfers that have ended.
func (n *network) poll(parcel bool) {
	n.news.poll(parcel)
	for _, id := range n.news.ended() {
		switch id := int(id); {
		case id < firstBulkSend:
			n.recycle(&n.parcels[id])
		case id < firstBulkReceive:
			n.sends[id-firstBulkSend].end()
		case id < firstBulkReceive+bulks:
			n.land(&n.receives[id-firstBulkReceive])
		case id == sumID:
			n.counted = true
		}
	}
}

// Finish has all ranks add up what they have sent to each.
func (n *network) Finish() bool {
	if n.census == nil && !n.closed {
		n.Flush()
		n.census = allocate[uint32](n.library.size)
		for rank := range n.census {
			if n.census[rank] = 0; n.peers.Get(rank) != nil {
				n.census[rank] = n.peers.Get(rank).parcels
			}
		}
		start(sumID, sum, n.census, 0)
	}
	return n.closed || n.counted && n.received == n.census[n.library.rank] && len(n.in) == 0 && len(n.spare) == parcels && n.bulkIdle()
}

// Close leaves the buffers to the end of the process, as MPI may be using them.
func (n *network) Close() {
	n.closed = true
	n.library.running.Store(0)
}

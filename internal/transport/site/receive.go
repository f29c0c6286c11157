//go:build site

package site

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/transport"
)

type receiver struct {
	in       []byte          // the rest of the latest parcel
	frame    transport.Frame // the latest from it
	received uint32          // parcels
}

func (n *network) Receive() *transport.Frame {
	if n.closed {
		return nil
	}
	n.Flush()
	if len(n.in) == 0 && n.landed == 0 {
		n.postBulk()
		n.poll(true)
		if n.in, n.frame.Peer = n.news.parcel(); n.in != nil {
			n.received++
		}
	}
	if n.landed > 0 {
		return n.takeBulk()
	}
	if len(n.in) == 0 {
		n.notePending()
		return nil
	}
	var ok bool
	if n.in, ok = cutFrame(n.in, &n.frame); !ok {
		go n.owner.Fail(fmt.Errorf("rank %d sent a malformed frame", n.frame.Peer))
		return nil
	}
	if n.frame.Missing > 0 {
		n.expectBulk(n.frame)
	}
	return &n.frame
}

func (n *network) Release() {
	n.releaseBulk()
	n.notePending()
}

package engine

import (
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// place returns the memory where the piece after last belongs, if that is in the
// contiguous buffer of a receive.
func (e *Engine) place(last *transport.Frame) []byte {
	var (
		r  *request
		at uint64
	)
	switch last.Kind {
	case eagerFrame, moreFrame:
		if r = e.peer(last.Peer).incoming.request; r != nil {
			at = uint64(r.result.Size - r.remaining)
		}
	case dataFrame:
		if r = e.subject(last); r != nil && r.state != accepted {
			r = nil
		}
		at = last.Check + uint64(last.Offset+len(last.Payload))
	}
	if r == nil || !r.data.Contiguous() || at >= uint64(r.data.Len()) {
		return nil
	}
	return r.data.Bytes()[at:]
}

// unpack stores a payload, unless it has been read into place.
func unpack(data layout.Data, payload []byte) {
	if !data.Same(layout.Of(payload)) {
		data.Unpack(payload)
	}
}

// Finish returns once all that this rank has sent is on its way, and all that was
// sent to it has arrived. It needs every rank that it has talked to to call it.
func (e *Engine) Finish() {
	e.lock()
	defer e.unlock()
	for pause := time.Duration(0); e.network != nil && e.err == nil && !e.network.Finish(); {
		if !e.step() {
			pause = min(2*pause+time.Microsecond, 20*time.Millisecond)
			e.unlock()
			time.Sleep(pause)
			e.lock()
		}
	}
}

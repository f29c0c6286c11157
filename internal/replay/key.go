package replay

import "github.com/parley-mpi/parley/internal/trace"

// A Key is equal for those of a rank's Collective events that have the same steps.
type Key struct {
	bytes             int64
	comm, root, shape int32
	implied, onCores  bool
}

// Key returns the key of a Collective event.
func (p *Planner) Key(e *trace.Event) Key {
	return Key{e.Bytes, e.Comm, e.Peer, e.Tag, e.Mode&trace.Implied != 0, p.onCores(e.Link)}
}

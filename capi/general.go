package capi

import (
	"sync"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

// A general is the program's side of a generalized request.
type general struct {
	onQuery, onFree, onCancel function
	state                     address
	complete                  func(count int, err error)

	mu               sync.Mutex
	completed, freed bool
}

func mpiGrequestStart(onQuery, onFree, onCancel function, state address) (*request, error) {
	if stage.Load() != running {
		return nil, errNotRunning
	}
	if onQuery == 0 || onFree == 0 || onCancel == 0 {
		return nil, errorf(abi.ERR_ARG, "a function is null")
	}
	started, complete := world.Grequest()
	r := newRequest(nil, started, 0)
	r.peculiar = true
	r.general = &general{onQuery: onQuery, onFree: onFree, onCancel: onCancel, state: state, complete: complete}
	return r, nil
}

func mpiGrequestComplete(r *request) error {
	g := r.general
	if g == nil {
		return errorf(abi.ERR_REQUEST, "it is not generalized")
	}
	defer g.complete(0, nil) // last, since another thread may then end r
	return r.finishGeneral(&g.completed)
}

// finishGeneral notes that r has been completed or freed. Once it is both, no wait will end it.
func (r *request) finishGeneral(event *bool) error {
	g := r.general
	g.mu.Lock()
	*event = true
	both := g.completed && g.freed
	if g.mu.Unlock(); !both {
		return nil
	}
	r.general = nil
	r.recycle(new(handle))
	return g.release()
}

func (g *general) release() error { return g.onFree.call(g.state) }

func (g *general) cancel() error {
	g.mu.Lock()
	completed := g.completed
	g.mu.Unlock()
	return g.onCancel.call(g.state, address(bit(completed)))
}

// report has the program fill in s, or a status that is then dropped.
func (g *general) report(s *status) error {
	memory := scratches.Get().(*scratch)
	defer scratches.Put(memory)
	filled := at[status](memory.at(0))
	filled.empty()
	err := g.onQuery.call(g.state, memory.at(0))
	if s != nil {
		filled.code = s.code // which only the calls for several requests set
		*s = *filled
	}
	return err
}

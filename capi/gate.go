package capi

import (
	"sync"
	"sync/atomic"
)

// The gate keeps a C function that reduces from running between MPI calls. A nonblocking
// reduction goes on in the background, where the function would race with a program that
// has only one thread. So it waits there for the next call, and holds that call up until
// it is done. With MPI_THREAD_MULTIPLE it runs on any thread at any time.
var gate struct {
	users atomic.Int32 // requests that need it; without them it is open

	sync.Mutex
	changed   sync.Cond
	inside    bool // the program is in a call
	callbacks int  // that wait or run
}

func init() { gate.changed.L = &gate }

// during runs f, which is all or part of a call.
func during(f func()) {
	gate.Lock()
	nested := gate.inside
	gate.inside = true
	gate.changed.Broadcast()
	gate.Unlock()
	if f(); nested {
		return
	}
	gate.Lock()
	defer gate.Unlock()
	for gate.callbacks > 0 {
		gate.changed.Wait()
	}
	gate.inside = false
}

// gated runs a callback once the program is in a call.
func gated(callback func()) {
	if gate.users.Load() == 0 {
		callback()
		return
	}
	gate.Lock()
	for gate.callbacks++; !gate.inside; {
		gate.changed.Wait()
	}
	gate.Unlock()
	callback()
	gate.Lock()
	defer gate.Unlock()
	gate.callbacks--
	gate.changed.Broadcast()
}

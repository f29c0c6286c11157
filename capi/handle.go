package capi

import (
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

// A handle is what C has of an object. It is a small integer, and so also serves Fortran.
type handle uintptr

const (
	firstHandle = 4096 // those below are the ABI's
	pageSize    = 1 << 14
	maxHandles  = 1 << 24 // of one kind at a time
)

// An object is part of everything that has a handle.
type object struct{ handle handle }

func (o *object) base() *object { return o }

// A kind says what all the handles of a table have in common.
type kind struct {
	null  handle
	class class // of the error for a bad one
}

// A table finds objects by their handles, without a lock.
type table[T any, P interface {
	*T
	base() *object
}] struct {
	kind
	mu     sync.Mutex
	unused []handle
	made   handle
	pages  [maxHandles / pageSize]atomic.Pointer[[pageSize]atomic.Pointer[T]]
}

// get returns the object of h, or nil.
func (t *table[T, P]) get(h handle) *T {
	if h < maxHandles {
		if page := t.pages[h/pageSize].Load(); page != nil {
			return page[h%pageSize].Load()
		}
	}
	return nil
}

// define gives x the handle h.
func (t *table[T, P]) define(h handle, x *T) {
	page := &t.pages[h/pageSize]
	if page.Load() == nil {
		page.CompareAndSwap(nil, new([pageSize]atomic.Pointer[T]))
	}
	P(x).base().handle = h
	page.Load()[h%pageSize].Store(x)
}

// handleOf returns the handle of x, which gets one if it has none.
func (t *table[T, P]) handleOf(x *T) handle {
	if x == nil {
		return t.null
	}
	o := P(x).base()
	if o.handle == 0 {
		t.define(t.take(), x)
	}
	return o.handle
}

func (t *table[T, P]) take() (h handle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.unused) - 1; n >= 0 {
		h, t.unused = t.unused[n], t.unused[:n]
		return h
	}
	if t.made++; firstHandle+t.made > maxHandles {
		fatal("MPI", errorf(abi.ERR_NO_MEM, "the program holds %d handles of one kind", t.made))
	}
	return firstHandle + t.made - 1
}

// free gives up the handle of x, unless it is predefined. Whatever else uses x may go on.
func (t *table[T, P]) free(x *T) {
	h := P(x).base().handle
	if h >= firstHandle && t.pages[h/pageSize].Load()[h%pageSize].CompareAndSwap(x, nil) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unused = append(t.unused, h)
	}
}

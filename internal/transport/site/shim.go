//go:build site

package site

// #cgo CFLAGS: -std=gnu11
// #cgo linux LDFLAGS: -ldl
// #cgo noescape site_poll
// #cgo nocallback site_poll
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"sync/atomic"
	"unsafe"
)

// Invariant: MPI keeps the memory of a transfer beyond the call that starts it.
// So that memory comes from allocate, or is pinned until a poll shows the end.

const (
	parcelSize = C.SITE_PARCEL
	maxReport  = C.SITE_REPORT
	transfers  = C.SITE_TRANSFERS
)

type transfer = C.enum_site_transfer

const (
	send          transfer = C.SITE_SEND
	sendConfirmed transfer = C.SITE_SEND_CONFIRMED
	sendBulk      transfer = C.SITE_SEND_BULK
	receiveBulk   transfer = C.SITE_RECEIVE_BULK
	sendReport    transfer = C.SITE_SEND_REPORT
	sum           transfer = C.SITE_SUM
)

func flag(word *C.uint32_t) *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Pointer(word)) }

// flags are those of shim.h.
type flags struct{ armed, pending, running, stopped *atomic.Uint32 }

func watcherFlags() flags {
	f := &C.site_flags
	return flags{flag(&f.armed), flag(&f.pending), flag(&f.running), flag(&f.stopped)}
}

// allocate returns memory of C's, which the library's hooks see come and go.
func allocate[T byte | uint32](n int) []T {
	return unsafe.Slice((*T)(C.malloc(C.size_t(n)*C.size_t(unsafe.Sizeof(T(0))))), n)
}

func free[T byte | uint32](memory []T) { C.free(unsafe.Pointer(unsafe.SliceData(memory))) }

func version() string { return C.GoString(C.site_version()) }

func initialize() (rank, size int, err error) {
	var r, s C.int
	if problem := C.site_open(&r, &s); problem != nil {
		err = errors.New(C.GoString(problem))
	}
	return int(r), int(s), err
}

func finalize() {
	C.site_close()
	C.site_unload()
}

func abort(status int) { C.site_abort(C.int(status)) }

// start starts a transfer, and reports whether it has ended already.
func start[T byte | uint32](id int, what transfer, memory []T, peer int) (ended bool) {
	return bool(C.site_start(C.int(id), what, unsafe.Pointer(unsafe.SliceData(memory)), C.int(len(memory)), C.int(peer)))
}

// news is what a poll has found.
type news struct{ c C.struct_site_news }

func (n *news) poll(parcel bool) { C.site_poll(C.bool(parcel), &n.c) }

// parcel returns nil if none has come. One that has is valid until the next poll for one.
func (n *news) parcel() (parcel []byte, source int) {
	if n.c.parcel == nil {
		return nil, 0
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(n.c.parcel)), n.c.length), int(n.c.source)
}

// ended returns the ids of the transfers that have.
func (n *news) ended() []C.int { return n.c.ended[:n.c.count] }

// await returns once the rank has work to do, or another rank's report has come,
// or the watcher has been stopped.
func await() (report []byte, stopped bool) {
	var (
		text   *C.char
		length C.int
	)
	alarm := C.site_watch(&text, &length)
	if alarm == C.SITE_REPORTED {
		report = C.GoBytes(unsafe.Pointer(text), length)
	}
	return report, alarm == C.SITE_STOPPED
}

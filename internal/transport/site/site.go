// Package site carries frames over the MPI library that a site has installed,
// and so over any network which that library drives. It needs cgo and the build
// tag site; without the tag there is only this file's API, and Open fails.
//
// Frames travel in parcels: messages of MPI's, from a pool of buffers to a ring
// of posted receives (send.go, receive.go). Only if the user allows it does a long
// payload move between the program's own buffers (bulk.go). The caller's thread
// polls the library, and a watcher does so whenever the caller has stopped. All
// calls of MPI are in shim.c, and all uses of cgo in shim.go.
package site

import "github.com/parley-mpi/parley/internal/transport"

// A Library is the site's MPI, initialized. A process can have only one, once.
// Any failure of MPI's own ends the job, in the library's words.
type Library interface {
	// Name is the library's, with its version.
	Name() string
	// Place returns the process's rank, and the size of its job.
	Place() (rank, size int)

	// Sum adds up each word over all ranks, which wait for each other. It is for
	// the time before the network starts.
	Sum(words []uint32)

	// Network returns the rank's network, and may be called once. With inPlace,
	// the library is given the program's own buffers.
	Network(inPlace bool) transport.Network

	// Abort ends the job, and never returns. However many ranks call it, one
	// report is announced, unless rank 0 has stopped responding.
	Abort(status int, report string)

	// Close waits for all ranks to call it, and finalizes the library.
	Close()
}

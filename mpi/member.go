package mpi

import (
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/transport/shuffle"
)

// A member is the state of one rank, which its communicators share.
type member struct {
	seat
	engine      *engine.Engine
	world       *Comm
	self        *Comm
	comms       registry
	contexts    atomic.Uint64 // how many this rank has made up
	withdrawn   atomic.Bool   // a collective has been cancelled, and others may never join it
	finalized   atomic.Bool
	watched     atomic.Bool      // there is an interceptor, or the rank is strict, traced or simulated
	goroutine   atomic.Int64     // the id of the one that runs the program
	handlers    sync.Map         // of *Handler, as a set
	windows     sync.Map         // of *Win by context, since peers may write to one that the program has dropped
	handled     atomic.Uint64    // grows as each call of a handler begins and ends
	nextRequest atomic.Uint32    // where a Waitany looks first
	stages      sync.Pool        // of *[]byte, for a send that its own receive would overwrite
	letters     sync.Pool        // of *letter
	coders      sync.Map         // of *sync.Pool of *coder, by reflect.Type
	recorder    *record.Recorder // nil unless the rank is traced
	outbox      outbox
	ledger      ledger
	registered  registeredOps
	interceptor atomic.Pointer[Interceptor]
	threadProbe atomic.Pointer[func() bool]
	locator     atomic.Pointer[func() (call, place string)]
}

// The contexts that no rank makes up.
const (
	worldContext    = 0
	finalizeContext = 2
	selfContext     = 4
)

// take starts a rank, which passes the notes of other watchdogs to note.
func (s seat) take(o Options, note func(peer int, note []byte)) *member {
	if s.strict = o.Strict; o.Shuffle != 0 && s.sim == nil {
		s.endpoint = shuffle.New(s.endpoint, s.rank, o.Shuffle)
	}
	m := &member{seat: s}
	m.watched.Store(s.strict || s.sim != nil)
	scheduler := engine.NewRealTime(s.goroutines, s.crowded && !s.roomy)
	if s.crowd != nil {
		scheduler.Join(s.crowd, s.turns)
	}
	config := engine.Config{
		Rank: s.rank, Size: s.size, Transport: s.endpoint, Hosts: s.hosts, Note: note,
		Scheduler: scheduler, Cache: s.cache, Reachable: s.arena.Alloc,
		Fatal: func(err error) { s.abort(&failure{rank: s.rank, status: 1, cause: err}) },
	}
	if s.sim != nil {
		config.Scheduler, config.Model = s.sim, s.sim
	}
	if m.engine = engine.New(config); s.sim != nil {
		s.sim.Engine = m.engine
	}
	m.startRecording()
	m.world = m.newComm(coll.Range(0, s.size), s.rank, worldContext)
	m.self = m.newComm(coll.Range(s.rank, 1), 0, selfContext)
	return m
}

// contextBits is how much of a context counts those that one rank has made up.
const contextBits = 42

// newContext returns a context that no communicator of the job has ever had.
func (m *member) newContext() uint64 { return uint64(m.rank+1)<<contextBits | m.contexts.Add(2) }

// serve runs a goroutine of Parley's own that waits for as long as a feature is
// in use. Deadlock reports know it by this function, and leave it out.
//
//go:noinline
func serve(f func()) { f() }

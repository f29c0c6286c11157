// Package engine moves messages between ranks: it matches sends with receives,
// chooses a protocol for each, bounds the memory that early messages take, and
// keeps transfers going while the program computes. It works on bytes and on
// ranks of the whole job, and leaves types and communicators to its callers.
//
// One lock guards an Engine. Exported methods take it and unexported ones need
// it held; those that let go of it for a while say so.
package engine

import (
	"cmp"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/transport"
)

const (
	// EagerLimit is the size of the largest message that is sent without
	// waiting for its receive.
	EagerLimit = 64 << 10

	// MaxEnvelopes is the number of messages that may wait at one rank for
	// their receives. One more fails the job.
	MaxEnvelopes = 1 << 22
)

// A Config is what an Engine is made from.
type Config struct {
	Rank, Size int
	Transport  transport.Transport
	Scheduler  Scheduler
	Hosts      []int32 // of each rank, if the transport has a network
	Model      Model   // nil unless the job is simulated

	// Cache is the result of [CoreCache]. The second copy of a message in frames
	// is cheap only while it stays there.
	Cache int

	// Reachable, if not nil, returns memory that the ranks of the host map, or nil.
	Reachable func(bytes int) []byte

	// Fatal ends the job after an error that belongs to no one operation. It
	// runs on a goroutine of its own; the engine has already stopped.
	Fatal func(error)

	// Note receives the notes of peers, each on a goroutine of its own.
	Note func(peer int, note []byte)

	// MaxEnvelopes, if not zero, replaces the constant of that name.
	MaxEnvelopes int
}

// An Engine is one rank's message passing. It is safe for concurrent use.
type Engine struct {
	_ kernel.Apart

	Config
	direct  transport.Direct  // may be nil
	network transport.Network // likewise
	crowded bool              // the job has more ranks than cores
	spins   int
	budget  int // see peer.credit

	mutex
	err error // once set, no frame is sent or received

	matcher matcher
	store   store
	arrived event               // a message found no receive
	probes  map[probeKey]*event // of those that are parked

	discarded map[key]bool     // see Discard
	notices   map[uint64][]key // that have come early, by context
	noticed   atomic.Bool      // there are some

	requests  []*request // by id
	spare     []*request
	completed event // any request

	peers     transport.Table[peer]
	stalled   []*peer // with frames that the transport had no room for
	awaited   []*peer // that may need a wake-up to notice what was sent
	offers    int     // requests in state offered
	accepts   int     // requests in state accepted
	invited   []invited
	manner    manner // of the send that is being started
	stage     stage
	copies    queue[directCopy]
	tasks     int // that have not ended
	idleTasks []*task
	ready     queue[*task] // whose round has ended
	errands   queue[*task] // the same, but not for the helper
	words     []uint8      // indexes of this rank's shared words that are free
	shares    uint32       // transfers that have used one

	summons map[uint64]func() // by context

	sent, received     uint64 // frames
	copying, computing int    // goroutines that have let go of the lock to do so
	halted             bool
	claims             int          // that have not been redeemed
	notes              atomic.Int32 // that Config.Note has not done with

	// Scratch space that would escape to the heap from any function.
	header    transport.Header
	arguments arguments

	progress
	senders

	_ kernel.Apart
}

// New returns a running engine.
func New(config Config) *Engine {
	if config.MaxEnvelopes == 0 {
		config.MaxEnvelopes = MaxEnvelopes
	}
	config.Cache = cmp.Or(config.Cache, usualCache)
	e := &Engine{
		Config:  config,
		direct:  config.Transport.Direct(),
		network: config.Transport.Network(),
		crowded: config.Scheduler.Spins() == 0,
		spins:   config.Scheduler.Spins(),
		budget:  creditBudget(config.Size),
		probes:  make(map[probeKey]*event),
		peers:   transport.NewTable[peer](config.Size),
	}
	e.spare, e.stalled, e.awaited = kernel.MakeApart[*request](), kernel.MakeApart[*peer](), kernel.MakeApart[*peer]()
	e.words = kernel.MakeApart[uint8]()
	for i := range uint8(transport.Words) {
		e.words = append(e.words, i)
	}
	if e.network != nil {
		e.network.Start(transport.Owner{Wake: func() { e.Transport.Wake(e.Rank) }, Fail: e.Fail, Place: e.place})
	}
	if e.Model != nil {
		e.budget = boundless
	} else {
		go e.help()
	}
	return e
}

// Halt returns once the engine has stopped copying directly, for good. When all
// the engines of a job have halted, none touches the buffers of another, and
// they can be stopped with every buffer its owner's again.
func (e *Engine) Halt() {
	e.lock()
	defer e.unlock()
	for e.halted = true; e.copying > 0; {
		e.yield()
	}
}

// Stop ends the engine and its helper. Present and future operations return err.
func (e *Engine) Stop(err error) {
	e.lock()
	defer e.unlock()
	e.stop(err)
}

func (e *Engine) stop(err error) {
	if e.err != nil {
		return
	}
	e.err, e.halted = err, true
	// Requests keep their buffers alive, as a peer may be copying still.
	for len(e.waiters) > 0 {
		e.release(e.waiters[0])
	}
	if e.network != nil {
		e.network.Close()
	}
	e.Transport.Wake(e.Rank)
}

func (e *Engine) fatal(err error) {
	if e.err == nil {
		e.stop(err)
		go e.Fatal(err)
	}
}

// Stopped returns an engine that has never run. It can hold settled operations.
func Stopped(err error) *Engine { return &Engine{err: err} }

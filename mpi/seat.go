package mpi

import (
	"os"
	"runtime"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/sim"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/mixed"
	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/internal/transport/tcp"
	"github.com/parley-mpi/parley/internal/wireup"
)

// A seat is what a rank is given to take part in a job.
type seat struct {
	rank, size int
	hosts      []int32 // of each rank; nil if all share one
	network    Network
	endpoint   transport.Transport
	arena      *shm.Arena       // may be nil
	goroutines bool             // the ranks share a process
	crowd      *transport.Crowd // nil unless the job is on one host, and crowded
	turns      *engine.Turns    // of that crowd, if the ranks are goroutines
	crowded    bool             // ranks outnumber cores on some machine; the same on every rank
	roomy      bool             // though not on this one

	simulation *Simulation // these three are nil unless the job is simulated
	sim        *sim.Rank
	atlas      *coll.Atlas

	cache int // see [engine.CoreCache]

	spool *trace.Spool // nil unless the job is traced; what it gets after leave is lost

	strict bool // report misuse that is otherwise let pass

	// abort ends the job. It returns only if the process outlives the job.
	abort func(*failure)
	// leave, if not nil, tells the launcher that the rank has finalized.
	leave func() error
}

func processSeat(job *wireup.Job) (s seat, err error) {
	s = seat{rank: job.Rank, size: job.Size, hosts: job.Hosts, crowded: job.Crowded, roomy: job.Neighbours <= job.Cores}
	s.cache = engine.CoreCache()
	shareCores(job)
	if job.Hosts == nil {
		memory, err := s.attach(job.Memory, job.Rank, job.Size)
		if s.endpoint = memory; err == nil && !s.roomy {
			s.crowd = memory.Crowd(job.Cores)
		}
		return s, err
	}
	locals := mixed.Locals(job.Hosts, job.Rank)
	memory, err := s.attach(job.Memory, slices.Index(locals, job.Rank), len(locals))
	if err != nil {
		return s, err
	}
	if job.Site != nil {
		s.endpoint, s.network = mixed.New(memory, locals, job.Site.Network(job.InPlace)), Network{Protocol: job.Site.Name()}
		return s, nil
	}
	n := job.Network
	far, err := tcp.New(tcp.Config{Rank: job.Rank, Size: job.Size, Party: n.Party, Listener: n.Listener, Lookup: n.Lookup, Plaintext: n.Plaintext})
	s.endpoint, s.network = mixed.New(memory, locals, far), Network{Protocol: "TCP", Interface: n.Interface, Encrypted: !n.Plaintext}
	return s, err
}

// attach joins the ranks of this host.
func (s *seat) attach(memory *os.File, index, ranks int) (e *shm.Endpoint, err error) {
	if ranks == 1 {
		return shm.NewHeap(1)[0], nil
	}
	e, s.arena, err = shm.Attach(memory, index, ranks)
	return e, err
}

// shareCores divides the cores among a machine's ranks, unless the user has said
// otherwise. With one P, the engine's helper would have to wait for the program's
// preemption.
func shareCores(job *wireup.Job) {
	procs := runtime.GOMAXPROCS(0)
	if job.Neighbours > 1 && os.Getenv("GOMAXPROCS") == "" {
		procs = min(procs, job.Cores/job.Neighbours)
	}
	if procs = max(procs, 2); procs != runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(procs)
	}
}

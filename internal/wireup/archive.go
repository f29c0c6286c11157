package wireup

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// An Archive is the hub's end of a trace. It writes what the collectors of the
// machines send, and tells them the time.
type Archive struct {
	writer     *trace.Writer
	command    []string
	network    string // the name of what joins the hosts
	goroutines int    // the ranks of the job's one process, if not 0

	collected []chan struct{} // for each machine, once the file is begun: closed after its last piece
}

// NewArchive checks that the file at path can be written, and leaves it as it is
// until the job starts. Goroutines is as in [Settings].
func NewArchive(path string, command []string, goroutines int) (*Archive, error) {
	writer, err := trace.NewWriter(path)
	if err != nil {
		return nil, err
	}
	return &Archive{writer: writer, command: command, network: "TCP", goroutines: goroutines}, nil
}

// openArchive returns the archive that the settings ask this process for, or nil.
func (s Settings) openArchive(goroutines int) (*Archive, error) {
	if s.Trace == "" {
		return nil, nil
	}
	return NewArchive(s.Trace, os.Args, goroutines)
}

// begin starts the file. Places gives each process's machine.
func (a *Archive) begin(machines []trace.Machine, places []int32, ranksPerHost int32) error {
	h := trace.Header{Command: a.command, Date: time.Now(), Machines: machines, Placement: places}
	hosts, sizes := placement.Split(places, int(ranksPerHost))
	if len(sizes) > 1 {
		h.Hosts, h.Network = hosts, a.network
	}
	if a.goroutines > 0 {
		h.Placement = make([]int32, a.goroutines)
	}
	if err := a.writer.Begin(h); err != nil {
		return err
	}
	for range machines {
		a.collected = append(a.collected, make(chan struct{}))
	}
	return nil
}

func (a *Archive) hasBegun() bool { return a != nil && a.collected != nil }

// answer serves a request from the collector of a machine, at the other end of c.
func (a *Archive) answer(machine int32, request message, c *channel) {
	if request.Kind == kindPiece && request.text != "" {
		a.writer.Put([]byte(request.text))
	} else if request.Kind == kindCollected && !isClosed(a.collected[machine]) {
		close(a.collected[machine])
	}
	now, _ := a.writer.Now()
	c.send(message{header: header{Kind: kindReceipt, Time: now}})
}

// await returns once each machine has been collected or is gone, or once expired
// fires, which may be nil.
func (a *Archive) await(gone []<-chan struct{}, expired <-chan time.Time) {
	for i, collected := range a.collected {
		select {
		case <-collected:
		case <-gone[i]:
		case <-expired:
			return
		}
	}
}

func (a *Archive) close() error {
	return a.writer.Close(!slices.ContainsFunc(a.collected, func(c chan struct{}) bool { return !isClosed(c) }))
}

// ErrNoTrace is the error of a traced job that never started.
var ErrNoTrace = errors.New("no trace was written, since the program never joined the job with mpi.Main, mpi.Init or MPI_Init")

var errUntraced = errors.New(envTrace + " is set for some ranks, but not where the trace would be written: " +
	"use parley run --trace, or have the launcher give it to every rank")

// Trace has the hub keep the job's trace in a. It must be called before Serve.
func (h *Hub) Trace(a *Archive) { h.archive = a }

// EndTrace closes the trace's file, once the job is over.
func (h *Hub) EndTrace() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.settleLocked(); !h.archive.hasBegun() {
		return ErrNoTrace
	}
	return h.archive.close()
}

func (h *Hub) isTracing() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.archive.hasBegun()
}

func (h *Hub) beginTraceLocked() error {
	var machines []trace.Machine
	for _, m := range h.machines {
		machines = append(machines, trace.Machine{Name: m.name, Cores: m.cores})
	}
	return h.archive.begin(machines, h.places, h.first.Terms.RanksPerHost)
}

// collectWait is how long the machines of a job that has failed have to send the
// rest of their trace. It is well within hubWait.
const collectWait = 500 * time.Millisecond

// finishTrace is for a hub without a launcher of ours. It completes the file before
// it ends the job, since another launcher kills all ranks at the first exit.
func (h *Hub) finishTrace(status int) {
	var expired <-chan time.Time
	if status != 0 {
		expired = time.After(collectWait)
	}
	for _, m := range h.machines {
		m.send(message{header: header{Kind: kindCollect}})
	}
	h.archive.await(h.departures(), expired)
	if err := h.archive.close(); err != nil {
		complain(err)
		status = cmp.Or(status, 1)
	}
	h.dismiss(status, "")
}

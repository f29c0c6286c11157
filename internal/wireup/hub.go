package wireup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// A Host is a machine on which the launcher starts ranks.
type Host struct {
	Name  string
	Ranks []int
}

// A Hub joins the servers of a job's machines. It gives them the job's key and
// the places of the ranks, and passes addresses between them.
type Hub struct {
	addresses *directory
	// announce, if not nil, reports the job's failure before any server hears
	// of it. Such a hub has no launcher to watch its machines, and does so
	// itself. Stranded says that some rank may not hear.
	announce func(cause string, stranded bool)
	archive  *Archive // nil unless the job is traced

	mu       sync.Mutex
	machines []*machine
	places   []int32  // each rank's machine, or unplaced
	awaited  int      // ranks without a place, and machines that have not said hello
	first    *header  // the hello that set the terms
	refusal  error    // waits until all have come, so that none is left to look for the hub
	busy     int      // machines that have ranks yet to leave
	settled  bool     // the ranks are welcomed, or the job has ended
	cleanups []func() // for that moment
	ended    bool
	stranded bool // a machine has gone silent
}

const unplaced = -1

type machine struct {
	channel
	index         int32
	name          string
	ranks, cores  int
	leader        int32
	greeted, left bool
	gone          chan struct{} // closed with its stream
}

// NewHub returns the hub of a job whose ranks are on these hosts, one at least
// on each. Every rank from 0 up must be on exactly one.
func NewHub(hosts []Host) *Hub {
	size := 0
	for _, host := range hosts {
		size += len(host.Ranks)
	}
	h := newHub(size, nil)
	for _, host := range hosts {
		m := h.addMachine(host.Name)
		for _, rank := range host.Ranks {
			h.place(m, rank)
		}
	}
	return h
}

func newHub(size int, announce func(string, bool)) *Hub {
	return &Hub{
		addresses: newDirectory(), announce: announce,
		places: slices.Repeat([]int32{unplaced}, size), awaited: size,
	}
}

// Serve talks to the server of a host, whose [Share.Hub] is the other end of
// stream, until the stream fails or ends. Then it closes the stream. The job's
// key goes over it, so it must be private.
func (h *Hub) Serve(host int, stream io.ReadWriteCloser) { h.serve(h.machines[host], stream) }

// addMachine returns nil if it is too late.
func (h *Hub) addMachine(name string) *machine {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.settled {
		return nil
	}
	m := &machine{index: int32(len(h.machines)), name: name, gone: make(chan struct{})}
	h.machines = append(h.machines, m)
	h.awaited++
	h.busy++
	return m
}

func (h *Hub) place(m *machine, rank int) {
	h.places[rank] = m.index
	m.ranks++
	h.awaited--
}

func (h *Hub) serve(m *machine, stream io.ReadWriteCloser) {
	m.attach(stream)
	defer close(m.gone)
	defer m.close()
	for {
		request, err := m.receive()
		if err != nil {
			h.lose(m, err)
			return
		}
		switch request.Kind {
		case kindHello:
			if err := h.greet(m, request); err != nil {
				h.fail(1, err.Error())
			}
		case kindAddress:
			h.addresses.learn(request)
		case kindLookup:
			h.addresses.lookup(request.Rank, nil, m.send)
		case kindAbort:
			h.fail(failureStatus(int(request.Status)), request.text)
		case kindLeave:
			h.release(m)
		case kindPiece, kindCollected:
			if h.isTracing() {
				h.archive.answer(m.index, request, &m.channel)
			}
		}
	}
}

// greet takes note of a rank that has reached m, and welcomes all after the last.
func (h *Hub) greet(m *machine, hello message) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.first == nil {
		h.first = &hello.header
	}
	if err := disagreement(*h.first, hello.header); err != nil {
		return err
	}
	if hello.Traced && h.archive == nil {
		h.refusal = cmp.Or(h.refusal, errUntraced)
	}
	m.name, m.leader, m.cores = cmp.Or(m.name, hello.text), hello.Leader, int(hello.Cores)
	switch rank := int(hello.Rank); {
	case rank < 0 || rank >= len(h.places):
		return errNoSuchRank(rank)
	case h.places[rank] == unplaced:
		h.place(m, rank)
	case h.places[rank] != m.index:
		return fmt.Errorf("there are two processes of rank %d, on %s and on %s", rank, h.machines[h.places[rank]].name, m.name)
	}
	if m.ranks > MaxRanks {
		return fmt.Errorf("%s has more than %d ranks, the most for one machine", m.name, MaxRanks)
	}
	if !m.greeted {
		m.greeted = true
		h.awaited--
	}
	if h.awaited > 0 || h.settled {
		return nil
	}
	return h.welcomeLocked()
}

func (h *Hub) welcomeLocked() error {
	if h.refusal != nil {
		return h.refusal
	}
	if h.first.Terms.OneHost && len(h.machines) > 1 {
		return fmt.Errorf("the transport shm cannot join %s and %s, which share no memory: use auto or tcp", h.machines[0].name, h.machines[1].name)
	}
	if h.first.Terms.OneHost && h.first.Terms.RanksPerHost == 1 && len(h.places) > 1 {
		return errors.New("processes cannot share memory on this system: use the transport auto, or goroutines")
	}
	welcome := message{header: header{Kind: kindWelcome, Key: connect.NewKey()}, text: placement.Format(h.places)}
	welcome.Crowded = slices.ContainsFunc(h.machines, func(m *machine) bool { return m.ranks > m.cores })
	if welcome.Traced = h.archive != nil; welcome.Traced {
		if err := h.beginTraceLocked(); err != nil {
			return err
		}
	}
	h.settleLocked()
	if h.announce != nil && len(h.machines) > 1 {
		own := h.machines[0]
		h.machines[1].send(message{header: header{Kind: kindDeputy, Leader: own.leader}, text: own.name})
	}
	for _, m := range h.machines {
		welcome.Machine = m.index
		m.send(welcome)
	}
	return nil
}

// onSettled has f called when no more machines can join, before any rank goes on.
func (h *Hub) onSettled(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cleanups = append(h.cleanups, f); h.settled {
		h.settleLocked()
	}
}

func (h *Hub) settleLocked() {
	for _, f := range h.cleanups {
		f()
	}
	h.settled, h.cleanups = true, nil
}

// lose ends the job for a machine whose stream has failed, unless a launcher will.
func (h *Hub) lose(m *machine, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, ok := errors.AsType[*versionError](err); ok {
		h.endLocked(1, fmt.Sprintf("%s: %v", cmp.Or(m.name, "another host"), err))
	} else if h.announce != nil && !m.greeted {
		h.endLocked(1, "lost a host as it joined the job: "+err.Error())
	} else if h.announce != nil && !h.ended {
		h.stranded = isSilence(err)
		ranks := placement.Select(len(h.places), func(rank int) bool { return h.places[rank] == m.index })
		h.endLocked(1, describeLoss(m.name, int(m.leader), ranks, err))
	}
}

// release ends the job once the last machine's ranks have left. Until then any
// of them may need an address.
func (h *Hub) release(m *machine) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !m.left {
		m.left = true
		if h.busy--; h.busy == 0 {
			h.endLocked(0, "")
		}
	}
}

// giveUp ends a job that has yet to start, naming the ranks that it lacks.
func (h *Hub) giveUp(why string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.settled {
		missing := placement.Select(len(h.places), func(rank int) bool { return h.places[rank] == unplaced })
		h.endLocked(1, placement.Describe(missing)+" "+why)
	}
}

func (h *Hub) fail(status int, cause string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endLocked(status, cause)
}

// endLocked ends the job. The first cause counts: later ones are its effects.
func (h *Hub) endLocked(status int, cause string) {
	if h.ended {
		return
	}
	if h.announce != nil && status != 0 {
		h.announce(cause, h.stranded || !h.settled)
		cause = ""
	}
	h.settleLocked()
	h.ended = true
	if h.announce != nil && h.archive.hasBegun() {
		go h.finishTrace(status)
	} else {
		h.dismiss(status, cause)
	}
}

// dismiss tells the machines of a settled job that it has ended.
func (h *Hub) dismiss(status int, cause string) {
	for _, m := range h.machines {
		m.send(message{header: header{Kind: kindEnd, Status: int32(status)}, text: cause})
	}
}

// departures returns channels that close as the machines hang up.
func (h *Hub) departures() (gone []<-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.machines {
		gone = append(gone, m.gone)
	}
	return gone
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

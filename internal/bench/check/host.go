package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/bench/check/probe"
	"github.com/parley-mpi/parley/internal/connect"
)

// A host is a target with its probe, which takes one order at a time.
type host struct {
	Target
	index   int
	machine *sync.Mutex // held while a figure is taken on it

	conn    io.ReadWriteCloser // nil if it never opened
	replies chan probe.Reply   // closed once the connection has ended
	ended   error              // why it has

	nics              map[judge.NIC]int // how often it has called through each
	reached, isolated int               // its pairs that have worked, and those that have not
}

// connect starts a probe on each host. One that does not start is lost.
func (r *run) connect(targets []Target) error {
	key := connect.NewKey()
	for i, target := range targets {
		r.hosts = append(r.hosts, &host{Target: target, index: i, nics: make(map[judge.NIC]int)})
		r.figures.Hosts[i].Name = target.Name
	}
	each(r.hosts, func(h *host) {
		setup := &probe.Setup{Dir: r.Dir, Rank: h.Rank, Interface: r.Interface, Silence: r.Silence}
		if h.Addresses == nil && len(targets) > 1 {
			setup.Key = &key
		}
		r.start(h, setup)
	})
	machines := make(map[string]*sync.Mutex)
	for _, h := range r.hosts {
		id := r.figures.Hosts[h.index].Machine
		if id == "" || machines[id] == nil {
			machines[id] = new(sync.Mutex)
		}
		h.machine = machines[id]
	}
	return r.allLost()
}

func (r *run) start(h *host, setup *probe.Setup) {
	conn, err := h.Open(r.ctx)
	if err != nil {
		r.lose(h, "is unreachable: "+err.Error())
		return
	}
	h.conn, h.replies = conn, make(chan probe.Reply, 1)
	go h.listen()
	// Logins queue, and the program may have to be copied. A silent host shows much sooner.
	reply, ok := r.ask(h, probe.Order{Task: probe.Start, Setup: setup}, r.Silence*time.Duration(6+len(r.hosts)/16))
	if !ok {
		return
	}
	reply.Host.Name = cmp.Or(h.Name, reply.Host.Name)
	r.figures.Hosts[h.index] = *reply.Host
	if setup.Key != nil {
		h.Addresses = reply.Addresses
	}
	if cause := reply.Results[0].Error; cause != "" {
		r.lose(h, "is off the network: "+strings.TrimPrefix(cause, reply.Host.Name+": "))
	}
}

func (h *host) listen() {
	defer close(h.replies)
	for decoder := json.NewDecoder(h.conn); ; {
		var reply probe.Reply
		if h.ended = decoder.Decode(&reply); h.ended != nil {
			return
		}
		h.replies <- reply
	}
}

func (r *run) disconnect() {
	each(r.hosts, func(h *host) {
		if h.conn != nil {
			h.conn.Close()
		}
	})
}

// ask gives an order that should take so long. A host that then stays silent is lost.
func (r *run) ask(h *host, o probe.Order, takes time.Duration) (probe.Reply, bool) {
	if r.lost(h) || r.ctx.Err() != nil {
		return probe.Reply{}, false
	}
	go func() { _ = json.NewEncoder(h.conn).Encode(o) }() // a failure shows in the replies

	// Counting beats and not time blames nobody for a time in which this process was stopped.
	const beats = 16
	beat := time.NewTicker((takes + r.Silence) / beats)
	defer beat.Stop()
	cause := fmt.Sprintf("no answer for %v", (takes + r.Silence).Round(time.Second))
	for range beats {
		select {
		case <-beat.C:
			continue
		case <-r.ctx.Done():
			return probe.Reply{}, false
		case reply, open := <-h.replies:
			if open {
				return reply, true
			}
		}
		if cause = h.ended.Error(); errors.Is(h.ended, io.EOF) {
			cause = "its probe has ended"
		}
		break
	}
	if o.Task == probe.Start {
		r.lose(h, "is unreachable: "+cause)
	} else {
		r.lose(h, "stopped answering"+during[o.Task]+": "+cause)
	}
	return probe.Reply{}, false
}

// during names the tasks that may well be why a host has stopped.
var during = map[probe.Task]string{
	probe.Compute: " in the compute test", probe.Memory: " in the memory test", probe.Disk: " in the disk test", probe.Linpack: " in the burn-in",
}

func (r *run) lose(h *host, why string) {
	// These are the user's troubles, and no reason to drain the host.
	excuses := []string{
		"Permission denied", "Access denied", "Host key verification failed", "Could not resolve hostname", // from ssh
		"cannot run ", "cannot work in ", "GOARCH=",
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	facts := &r.figures.Hosts[h.index]
	facts.Lost = strings.Join(strings.Fields(why), " ")
	facts.Excused = slices.ContainsFunc(excuses, func(excuse string) bool { return strings.Contains(why, excuse) })
}

func (r *run) lost(h *host) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.figures.Hosts[h.index].Lost != ""
}

// present returns the hosts that are not lost.
func (r *run) present() []*host { return slices.DeleteFunc(slices.Clone(r.hosts), r.lost) }

// allLost returns an error if no other host answers, which says more about this
// one, or about the command, than about them.
func (r *run) allLost() error {
	present := r.present()
	if len(present) == len(r.hosts) || len(present) > 1 || len(present) == 1 && !present[0].Local {
		return nil
	}
	first := r.figures.Hosts[slices.IndexFunc(r.hosts, r.lost)]
	if len(r.hosts)-len(present) == 1 {
		// One loss is a finding, if the host has failed in a test or this one has been tested.
		if !first.Excused && (first.Cores > 0 || len(present) == 1) {
			return nil
		}
		return fmt.Errorf("%s %s", first.Name, first.Lost)
	}
	return fmt.Errorf("none of the %d other hosts can be tested, so the fault may lie here: %s %s", len(r.hosts)-len(present), first.Name, first.Lost)
}

func (r *run) answers(h *host) bool {
	_, ok := r.ask(h, probe.Order{Task: probe.Answer}, 0)
	return ok
}

func (r *run) rollCall() { each(r.hosts, func(h *host) { r.answers(h) }) }

// excuse asks another host about those that are lost. If it reaches one that this
// host cannot, the path from here is at fault.
func (r *run) excuse() {
	witnesses := slices.DeleteFunc(r.present(), func(h *host) bool { return h.Local })
	lost := slices.DeleteFunc(slices.Clone(r.hosts), func(h *host) bool { return h.Door == "" || !r.lost(h) })
	if len(witnesses) == 0 || len(lost) == 0 {
		return
	}
	o := probe.Order{Task: probe.Knock, Patience: r.patience()}
	for _, h := range lost {
		o.Peers = append(o.Peers, probe.Peer{Addresses: []string{h.Door}})
	}
	reply, ok := r.ask(witnesses[0], o, 2*o.Patience)
	if !ok {
		return
	}
	each(lost, func(h *host) {
		if reply.Results[slices.Index(lost, h)].Value > 0 && !probe.Knocks(h.Door, o.Patience) {
			facts := &r.figures.Hosts[h.index]
			facts.Excused = true
			facts.Lost = fmt.Sprintf("cannot be reached from here, though %s reaches it: the path is at fault", r.figures.Hosts[witnesses[0].index].Name)
		}
	})
}

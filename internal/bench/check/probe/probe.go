// Package probe is the part of parley check that runs on each host. It takes one
// order at a time, as a line of JSON, and answers it. Probes belong to no job, so
// the death of one ends no other.
package probe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/wireup"
)

// A Task is what an order asks for.
type Task string

// The tasks.
const (
	Start   Task = "start"   // describe the host, and with a Key listen for other probes
	Answer  Task = "answer"  // only that
	Compute Task = "compute" // a value for each of these four
	Memory  Task = "memory"
	Disk    Task = "disk"
	Linpack Task = "linpack"
	Pull    Task = "pull"  // a bandwidth from each of the Peers, all at once
	Echo    Task = "echo"  // a latency likewise
	Knock   Task = "knock" // 1 for each of the Peers that is an ssh server
)

// An Order asks for a task.
type Order struct {
	Task     Task
	Window   time.Duration // for which to measure
	Patience time.Duration // with a peer that does not answer
	Peers    []Peer

	Setup *Setup // of Start
}

// A Setup is what a probe must know of the check.
type Setup struct {
	Dir string // for the disk test; empty for /var/tmp, which unlike /tmp is seldom in memory

	Key       *connect.Key // nil if the probe needs no network, or has one
	Rank      int
	Interface string
	Silence   time.Duration
}

// A Peer is a way to call a probe.
type Peer struct {
	Rank      int
	Addresses []string
}

// A Reply has the results of an order: one, or one for each of its peers.
type Reply struct {
	Results []Result

	Host      *judge.Host // of Start
	Addresses []string    // likewise, if it has had a key
}

// A Result is a figure, or why there is none.
type Result struct {
	Value float64
	Error string
	Wrong bool      // the error is that of an answer or of data
	NIC   judge.NIC // through which the peer was reached
}

// A wrongError is that of a wrong answer, which no retest can take back.
type wrongError struct{ error }

func result(value float64, err error) Result {
	if err == nil {
		return Result{Value: value}
	}
	_, wrong := errors.AsType[wrongError](err)
	return Result{Error: err.Error(), Wrong: wrong}
}

// A Probe measures its host. The zero value has no network until an order gives it one.
type Probe struct {
	party    *connect.Party
	listener *connect.Listener
	control  chan *connect.Conn
	dir      string
}

// On returns a probe that takes over a rank's network.
func On(network *wireup.Network) *Probe {
	p := new(Probe)
	p.listen(network.Party, network.Listener)
	return p
}

// Serve carries out orders until they end.
func (p *Probe) Serve(orders io.Reader, replies io.Writer) error {
	defer func() {
		if p.listener != nil {
			p.listener.Close()
		}
	}()
	for decoder, encoder := json.NewDecoder(orders), json.NewEncoder(replies); ; {
		var o Order
		if err := decoder.Decode(&o); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading an order: %w", err)
		}
		if err := encoder.Encode(p.obey(o)); err != nil {
			return err
		}
	}
}

func (p *Probe) obey(o Order) Reply {
	var r Result
	switch o.Task {
	case Start:
		return p.start(o.Setup)
	case Compute:
		r = result(compute(o.Window))
	case Memory:
		r = result(memory(o.Window))
	case Disk:
		r = result(disk(p.dir, o.Window))
	case Linpack:
		r = result(linpack(o.Window))
	case Pull, Echo, Knock:
		return Reply{Results: p.callAll(o)}
	}
	return Reply{Results: []Result{r}}
}

func (p *Probe) start(s *Setup) Reply {
	if p.dir = cmp.Or(s.Dir, "/var/tmp"); s.Dir == "" && runtime.GOOS == "windows" {
		p.dir = os.TempDir()
	}
	reply := Reply{Results: []Result{{}}, Host: describe(p.dir)}
	if s.Key != nil {
		var port net.Listener
		var err error
		if port, reply.Addresses, err = wireup.OpenPort(s.Interface); err != nil {
			reply.Results[0] = result(0, err)
			return reply
		}
		party := connect.NewParty(*s.Key, s.Rank, s.Silence)
		p.listen(party, party.Listen(port))
	}
	return reply
}

func (p *Probe) callAll(o Order) []Result {
	results := make([]Result, len(o.Peers))
	var calls, connected sync.WaitGroup
	connected.Add(len(o.Peers))
	for i, peer := range o.Peers {
		calls.Go(func() {
			if o.Task != Knock {
				results[i] = p.call(o, peer, &connected)
			} else if Knocks(peer.Addresses[0], o.Patience) {
				results[i].Value = 1
			}
		})
	}
	calls.Wait()
	return results
}

// Knocks reports whether an ssh server answers at the address.
func Knocks(address string, patience time.Duration) bool {
	conn, err := net.DialTimeout("tcp", address, patience)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only if the read will
	_, err = conn.Read(make([]byte, 1))            // the server speaks first
	return err == nil
}

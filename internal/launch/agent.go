package launch

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/parley-mpi/parley/internal/launch/cargo"
)

// agentVersion changes with whatever the launcher and an agent say to each other.
const agentVersion = "1"

// An agent runs a machine for a launcher on another host.
type agent struct {
	link     *link
	streams  streams
	setup    *bufio.Reader // of streams.setup
	cache    *cargo.Cache
	shipment shipment

	outlets    [][]io.WriteCloser
	reports    *gob.Encoder
	profileDir string // empty unless the job is profiled
}

// Serve makes this process an agent, whose launcher is at the other end of its
// standard input and output. It returns, having killed its ranks, when the
// launcher hangs up or goes silent.
func Serve(cacheDir string, silence time.Duration) error {
	defer catchBrokenPipes()()
	fmt.Printf("\n%sagent %s\n", marker, agentVersion)
	a := &agent{link: newLink(os.Stdin, os.Stdout), cache: cargo.OpenCache(cacheDir)}
	mux, err := a.link.multiplex(a.link, yamux.Server)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	context.AfterFunc(ctx, func() { a.link.Close() })
	go a.link.watch(ctx, silence, cancel)
	go beat(mux, silence)

	if a.streams, err = openStreams(mux.Accept); err != nil {
		return nil // the launcher has given up, and says why
	}
	a.setup, a.reports = bufio.NewReader(a.streams.setup), gob.NewEncoder(a.streams.control)
	if err := gob.NewDecoder(a.setup).Decode(&a.shipment); err != nil {
		return fmt.Errorf("reading the job's description: %w", err)
	}

	orders := make(chan order, maxOrders)
	go func() { cancel(a.readOrders(orders)) }()

	m, err := a.prepare(mux.Accept)
	if a.profileDir != "" {
		defer os.RemoveAll(a.profileDir)
	}
	if err == nil {
		a.cache.Tend(ctx)
		m.run(ctx, orders, a.send)
	} else {
		a.send(report{Kind: reportFailure, Failure: asFailure(err)})
		<-ctx.Done()
	}
	if silent, ok := errors.AsType[silentError](context.Cause(ctx)); ok {
		return fmt.Errorf("ended the ranks, since their launcher was stopped or cut off: %w", silent)
	}
	return nil
}

func (a *agent) readOrders(orders chan<- order) error {
	for decoder := gob.NewDecoder(a.streams.control); ; {
		var o order
		if err := decoder.Decode(&o); err != nil {
			return err
		}
		if o.Signal == signalSuspend || o.Signal == signalResume {
			a.link.paused.Store(o.Signal == signalSuspend)
		}
		orders <- o
	}
}

// prepare returns the machine for the shipment, once its programs are here.
func (a *agent) prepare(accept func() (net.Conn, error)) (*machine, error) {
	p := a.shipment.Plan
	a.outlets = make([][]io.WriteCloser, len(p.Ranks))
	for i := range len(p.Ranks) * p.Streams {
		stream, err := accept()
		if err != nil {
			return nil, err
		}
		a.outlets[i/p.Streams] = append(a.outlets[i/p.Streams], stream)
	}
	env, err := a.environment()
	if err != nil {
		return nil, err
	}
	requests := gob.NewEncoder(a.streams.setup)
	source := func(item cargo.Item) (io.Reader, error) { return a.setup, requests.Encode(item) }
	programs := make([]command, len(a.shipment.Parcels))
	for i, parcel := range a.shipment.Parcels {
		if p.runs(i) {
			if programs[i], err = parcel.unpack(env, a.cache, source); err != nil {
				return nil, err
			}
		}
	}
	commands, err := p.commands(programs)
	if err != nil {
		return nil, err
	}
	stdin, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer w.Close()
		_, _ = io.Copy(w, a.streams.stdin) // rank 0 need not read it all
	}()
	m, err := newMachine(p, commands, a.outlets, a.streams.hub, nil)
	if err != nil {
		return nil, err
	}
	m.stdin = stdin
	return m, nil
}

// environment enters the launcher's working folder, if this host has it, and
// returns the ranks' environment.
func (a *agent) environment() (env []string, err error) {
	env = setenv(os.Environ(), a.shipment.Env...)
	if os.Chdir(a.shipment.Dir) == nil {
		env = setenv(env, "PWD="+a.shipment.Dir)
	}
	if a.shipment.Profiled {
		a.profileDir, err = a.cache.TempDir()
		env = setenv(env, "PARLEY_PPROF="+a.profileDir)
	}
	return env, err
}

// send ignores a failure, which means that the session has ended.
func (a *agent) send(r report) {
	if r.Kind == reportFinished {
		for _, outlets := range a.outlets {
			for _, outlet := range outlets {
				outlet.Close() // its process may never have started
			}
		}
		if a.profileDir != "" {
			var err error
			if r.Profiles, err = collectProfiles(a.profileDir); err != nil {
				a.send(report{Kind: reportFailure, Failure: asFailure(err)})
			}
		}
	}
	_ = a.reports.Encode(r)
}

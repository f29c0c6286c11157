package launch

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/parley-mpi/parley/internal/wireup"
)

// A machine runs processes where it is: in the launcher, or in an agent. It
// decides nothing about the job.
type machine struct {
	commands []command
	server   *wireup.Server
	stdin    *os.File           // rank 0's; may be nil
	outlets  [][]io.WriteCloser // for each command: for its two streams, or one for both
	debugger *debugger          // may be nil

	send     func(report)
	children chan os.Signal // a hint that a process may have exited
	pipes    pipes

	processes []started   // of the first commands
	index     map[int]int // into processes, by rank
	running   int         // how many of them have not exited

	starting, suspended, ending, killed bool
}

type started struct {
	*process
	rank   int
	exited bool
	member int // the id of the process that has joined, until it leaves or ends
}

// newMachine returns a machine that must be run, to release its server. The hub
// and the archive are as in [wireup.Share].
func newMachine(p plan, commands []command, outlets [][]io.WriteCloser, hub io.ReadWriteCloser, archive *wireup.Archive) (*machine, error) {
	if err := checkFileLimit(len(commands), p.Streams); err != nil {
		return nil, err
	}
	server, err := wireup.Listen(wireup.Share{Size: p.Size, Ranks: p.Ranks, Goroutines: p.Goroutines, Hub: hub, Archive: archive})
	if err != nil {
		return nil, err
	}
	return &machine{commands: commands, server: server, outlets: outlets, index: make(map[int]int)}, nil
}

func (m *machine) run(ctx context.Context, orders <-chan order, send func(report)) {
	// A process inherits its CPUs from the thread that starts it, and on Linux
	// dies with that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	m.send, m.children = send, make(chan os.Signal, 1)
	defer watchChildren(m.children)()
	defer m.server.Close()
	defer m.obey(order{orderInterrupt, signalName(syscall.SIGKILL)})

	always := make(chan struct{})
	close(always)
	var (
		idle     bool
		linger   <-chan time.Time
		written  <-chan struct{}
		finished = make(chan struct{}, 1)
	)
	send(report{Kind: reportReady})
	for {
		var start <-chan struct{}
		unstarted := !m.ending && len(m.processes) < len(m.commands)
		switch {
		case unstarted && m.starting && !m.suspended:
			start = always
		case !unstarted && m.running == 0 && !idle:
			// The processes' children may still hold the pipes open, and get the
			// grace to finish writing.
			idle, linger, written = true, time.After(grace), m.pipes.done()
			send(report{Kind: reportIdle})
		}
		if idle && m.killed {
			m.pipes.cutOff()
		}
		select {
		case <-start:
			m.startNext()
		case o := <-orders:
			m.obey(o)
		case event := <-m.server.Events():
			m.handleEvent(event)
		case <-m.children:
			m.collectExits()
		case <-linger:
			m.obey(order{orderEnd, signalName(syscall.SIGKILL)})
		case <-written:
			written = nil
			go func() {
				m.server.FinishTrace()
				finished <- struct{}{}
			}()
		case <-finished:
			send(report{Kind: reportFinished})
		case <-ctx.Done():
			return
		}
	}
}

func (m *machine) obey(o order) {
	m.starting = m.starting || o.Kind == orderStart
	m.ending = m.ending || o.Kind != orderStart && o.Kind != orderSignal
	sig := signalNumber(o.Signal)
	m.killed = m.killed || sig == syscall.SIGKILL
	for _, p := range m.processes {
		switch {
		case o.Kind == orderDescribe && p.member != 0:
			askForReport(p.member) // any other process would answer with a dump
		case sig != 0 && (o.Kind == orderInterrupt || !m.debugger.runs(p.rank)):
			p.signal(sig) // a debugger is spared, since its session may explain a failure
		}
	}
	switch o.Signal {
	case signalSuspend:
		m.suspended = true
		m.send(report{Kind: reportSuspended})
	case signalResume:
		m.suspended = false
	}
}

func (m *machine) startNext() {
	next := len(m.processes)
	c := m.commands[next]
	p, err := m.start(next)
	if err != nil {
		m.ending = true
		m.send(report{Kind: reportFailure, Failure: c.cannotStart(err)})
		return
	}
	m.processes, m.index[c.rank] = append(m.processes, started{process: p, rank: c.rank}), next
	m.running++
	m.send(report{Kind: reportStarted, Rank: c.rank})
}

func (m *machine) start(i int) (*process, error) {
	c, outlets := m.commands[i], m.outlets[i]
	c.env = m.server.Environ(c.env, c.rank)
	c.env = setenv(c.env, fmt.Sprint("PARLEY_LOCAL_RANK=", i), fmt.Sprint("PARLEY_LOCAL_SIZE=", len(m.commands)))
	if m.debugger.runs(c.rank) {
		return startProcess(c, m.debugger.files(m.stdin), m.children)
	}
	input := m.stdin
	if c.rank > 0 {
		input = nil
	}
	stdin, err := openInput(input)
	if err != nil {
		return nil, err
	}
	if stdin != input {
		defer stdin.Close()
	}
	// A process may run before its group is tied to the launcher's life. Its output
	// waits for that, so that whoever has seen it can kill the launcher and leave nothing.
	tied := make(chan struct{})
	defer close(tied)
	files := []*os.File{stdin}
	for _, outlet := range outlets {
		pipe, err := m.pipes.open(outlet, tied)
		if err != nil {
			return nil, err
		}
		defer pipe.Close()
		files = append(files, pipe)
	}
	if len(outlets) == 1 {
		files = append(files, files[1])
	}
	return startProcess(c, files, m.children)
}

func (m *machine) handleEvent(e wireup.Event) {
	i, known := m.index[e.Rank]
	direct := known && m.processes[i].member == m.processes[i].pid
	switch {
	case e.Kind == wireup.Broken:
	case !known:
		e = wireup.Event{Kind: wireup.Broken, Status: 1, Report: fmt.Sprintf("a process joined as rank %d before that rank was started", e.Rank)}
	default:
		m.processes[i].member = e.PID
	}
	m.send(report{Kind: reportEvent, Event: e, Direct: direct})
}

func (m *machine) collectExits() {
	for i := range m.processes {
		p := &m.processes[i]
		if p.exited {
			continue
		}
		if how, ok := p.poll(); ok {
			p.exited = true
			m.running--
			// What the rank left running goes too, long before the system could
			// give its group's id to a stranger.
			group := p.process
			time.AfterFunc(grace, func() { group.signal(syscall.SIGKILL) })
			m.send(report{Kind: reportExit, Rank: p.rank, Exit: how})
		}
	}
}

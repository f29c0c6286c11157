package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/parley-mpi/parley/internal/wireup"
)

// Together these keep the end of a job under two seconds.
const (
	// statusWait is how long a rank whose connection has closed has to deliver
	// its exit status, through whatever script it runs behind.
	statusWait = 300 * time.Millisecond
	// reportWait is how long the ranks of a job that has timed out have to say
	// what they wait for.
	reportWait = 500 * time.Millisecond
	// grace is how long a process has between being asked to end and being
	// killed.
	grace = time.Second
	// outputWait is how long after that an interrupted job waits for a reader
	// that does not take its output.
	outputWait = 500 * time.Millisecond
)

// directWait is statusWait for a rank that runs behind no script. Unless it has
// become another program, it is already exiting, and only load delays its status.
const directWait = 5 * time.Second

// suspendWait is how long Ctrl-Z waits for the hosts to have passed it on.
const suspendWait = time.Second

const noRank = -1

// A supervisor sees one job through, in one goroutine, on however many hosts:
//
//	preparing -> running -> ending -> killed
//
// No process starts until every host is ready. A failure, a signal or the
// timeout asks the processes to end, and the grace later they are killed. In any
// state, the job is over once every process has exited and the output has been
// written.
type supervisor struct {
	job      Job
	output   *output
	debugger *debugger // may be nil

	hosts   []*hostState
	ranks   []rank // by process
	failure *Failure

	anyJoined bool
	absent    int // a rank that exited without joining
	suspect   int // a rank that vanished, whose exit status is awaited

	running, ending bool

	// Each of these is nil until it has a reason to fire.
	timeout, reported, blame, kill, abandon, suspend <-chan time.Time
}

type hostState struct {
	host
	name   string // empty if the user named no hosts
	orders chan order

	ready, suspended, idle, finished bool
}

type rank struct {
	host                          *hostState
	started, joined, left, exited bool
	member                        bool // it has joined, and can be asked what it waits for
}

func newSupervisor(job Job, processes int, out *output) *supervisor {
	return &supervisor{job: job, output: out, ranks: make([]rank, processes), absent: noRank, suspect: noRank}
}

func (s *supervisor) add(h host, name string, ranks []int) {
	state := &hostState{host: h, name: name, orders: make(chan order, maxOrders)}
	s.hosts = append(s.hosts, state)
	for _, rank := range ranks {
		s.ranks[rank].host = state
	}
}

// A hostReport is a report and its sender.
type hostReport struct {
	report
	from *hostState
}

// startHosts runs the hosts until stop is called.
func (s *supervisor) startHosts() (_ <-chan hostReport, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	reports := make(chan hostReport)
	var tasks sync.WaitGroup
	for _, h := range s.hosts {
		tasks.Go(func() {
			h.run(ctx, h.orders, func(r report) {
				select {
				case reports <- hostReport{r, h}:
				case <-ctx.Done():
				}
			})
		})
	}
	return reports, func() {
		cancel()
		tasks.Wait()
	}
}

func (s *supervisor) run(ctx context.Context, takeSignals bool) *Failure {
	signals := make(chan os.Signal, 16)
	if takeSignals {
		defer catchSignals(signals)()
	}
	defer catchBrokenPipes()()
	reports, stop := s.startHosts()
	defer stop()

	if s.job.Timeout > 0 {
		s.timeout = time.After(s.job.Timeout)
	}
	for {
		if s.ending && !s.running || s.all(func(h *hostState) bool { return h.finished }) {
			return s.conclude()
		}
		select {
		case r := <-reports:
			s.handleReport(r.from, r.report)
		case <-ctx.Done():
			return asFailure(context.Cause(ctx))
		case sig := <-signals:
			s.handleSignal(sig.(syscall.Signal))
		case err := <-s.output.errs:
			s.fail(outputFailure(err))
		case <-s.timeout:
			s.timeOut()
		case <-s.reported:
			s.endAfterReports()
		case <-s.blame:
			s.blameSuspect()
		case <-s.kill:
			s.order(orderEnd, syscall.SIGKILL)
		case <-s.suspend:
			s.suspend = nil
			stopSelf()
		case <-s.abandon:
			if s.output.stderr.busy() {
				s.failure.Reason = "" // printing it would block too
			}
			return s.failure
		}
	}
}

func (s *supervisor) all(holds func(*hostState) bool) bool {
	return !slices.ContainsFunc(s.hosts, func(h *hostState) bool { return !holds(h) })
}

func (s *supervisor) order(kind orderKind, sig syscall.Signal) {
	for _, h := range s.hosts {
		select {
		case h.orders <- order{kind, signalName(sig)}:
		default:
		}
	}
}

func (s *supervisor) handleReport(from *hostState, r report) {
	switch r.Kind {
	case reportReady:
		from.ready = true
		if s.running = s.all(func(h *hostState) bool { return h.ready }); s.running {
			s.order(orderStart, 0)
		}
	case reportStarted:
		s.ranks[r.Rank].started = true
	case reportEvent:
		s.handleEvent(r.Event, r.Direct)
	case reportExit:
		s.ranks[r.Rank].exited = true
		s.handleExit(r.Rank, r.Exit)
	case reportFailure:
		s.fail(r.Failure.on(from.name))
	case reportSuspended:
		from.suspended = true
		if s.suspend != nil && s.all(func(h *hostState) bool { return h.suspended || h.finished }) {
			s.suspend = time.After(0)
		}
	case reportIdle, reportFinished:
		from.idle, from.finished = true, r.Kind == reportFinished
		if s.all(func(h *hostState) bool { return h.idle }) {
			s.timeout = nil // only the reader of the output is still at work
			s.blameSuspect()
		}
	}
}

func (s *supervisor) handleEvent(e wireup.Event, direct bool) {
	if e.Kind != wireup.Broken {
		s.ranks[e.Rank].member = e.PID != 0
	}
	if s.reported != nil && !s.anyMember() {
		s.reported = time.After(0)
	}
	switch e.Kind {
	case wireup.Joined:
		s.ranks[e.Rank].joined, s.anyJoined = true, true
		s.checkAbsent()
	case wireup.Left:
		s.ranks[e.Rank].left = true
	case wireup.Aborted, wireup.Broken:
		s.fail(&Failure{e.Status, e.Report})
	case wireup.Vanished:
		if s.suspect == noRank && !s.ending {
			wait := statusWait
			if direct {
				wait = directWait
			}
			s.suspect, s.blame = e.Rank, time.After(wait)
		}
	}
}

func (s *supervisor) handleExit(i int, how exit) {
	r := s.ranks[i]
	if i == s.suspect {
		s.suspect = noRank
	}
	var failure *Failure
	switch {
	case how.Signal != 0:
		failure = &Failure{statusSignal + int(how.Signal), fmt.Sprintf("%s was killed by %s", s.name(i), how.Killer)}
	case how.Code != 0:
		failure = &Failure{max(how.Code&0xff, 1), fmt.Sprintf("%s exited with status %d", s.name(i), how.Code)}
	case !r.joined:
		s.absent = i
		s.checkAbsent()
		return
	case !r.left:
		failure = s.unfinalized(i)
	}
	if r.left {
		s.record(failure) // nobody waits for this rank, so the others may finish
	} else {
		s.fail(failure)
	}
}

// checkAbsent fails a job whose ranks would wait for one that will never come.
func (s *supervisor) checkAbsent() {
	if s.anyJoined && s.absent != noRank {
		s.fail(&Failure{1, s.name(s.absent) + " exited without joining the job, which other ranks have joined"})
	}
}

func (s *supervisor) blameSuspect() {
	if i := s.suspect; i != noRank {
		s.suspect = noRank
		s.fail(s.unfinalized(i))
	}
}

func (s *supervisor) unfinalized(rank int) *Failure {
	return &Failure{1, s.name(rank) + " exited without finalizing"}
}

func (s *supervisor) name(rank int) string {
	name := fmt.Sprintf("rank %d", rank)
	if s.job.Goroutines {
		name = "the process that runs the ranks"
	}
	if host := s.ranks[rank].host.name; host != "" {
		name += " on " + host
	}
	return name
}

func (s *supervisor) handleSignal(sig syscall.Signal) {
	if sig == syscall.SIGINT && s.debugging() {
		return // Ctrl-C has reached the debugger too, and is meant for it
	}
	if endsJob(sig) {
		s.interrupt(sig, &Failure{statusSignal + int(sig), "the job was ended by " + describeSignal(sig)})
		return
	}
	s.order(orderSignal, sig)
	switch signalName(sig) {
	case signalSuspend:
		s.suspend = time.After(suspendWait)
		for _, h := range s.hosts {
			h.suspended = false
		}
	case signalResume:
		s.suspend = nil
	}
}

func describeSignal(sig syscall.Signal) string {
	return fmt.Sprintf("signal %d (%v)", sig, sig)
}

func outputFailure(err error) *Failure {
	if errors.Is(err, syscall.EPIPE) {
		return &Failure{Status: statusSignal + int(syscall.SIGPIPE)} // as in "| head"
	}
	return &Failure{1, "cannot write the job's output: " + err.Error()}
}

// record keeps the first failure: the later ones are usually its effects.
func (s *supervisor) record(f *Failure) {
	if s.failure == nil {
		s.failure = f
	}
}

// fail ends the job, unless a suspect, which failed earlier, is about to.
func (s *supervisor) fail(f *Failure) {
	if s.suspect == noRank && !s.ending {
		s.record(f)
		s.end(orderEnd, syscall.SIGTERM)
		if s.debugging() {
			fmt.Fprintf(s.debugger.terminal, "\r\nparley: %v\r\nparley: the job has failed, and ends when you quit Delve\r\n", s.failure)
		}
	}
}

// timeOut begins to end the job by asking its members what they wait for.
func (s *supervisor) timeOut() {
	s.blameSuspect()
	s.record(&Failure{wireup.TimeoutStatus, fmt.Sprintf("the job timed out after %v", s.job.Timeout)})
	if s.ending || !s.anyMember() {
		s.endAfterReports()
		return
	}
	s.ending, s.reported = true, time.After(reportWait)
	s.order(orderDescribe, 0)
}

func (s *supervisor) anyMember() bool {
	return slices.ContainsFunc(s.ranks, func(r rank) bool { return r.member })
}

func (s *supervisor) endAfterReports() {
	s.reported = nil
	s.interrupt(syscall.SIGTERM, s.failure)
}

// interrupt ends the job for a reason from outside it.
func (s *supervisor) interrupt(sig syscall.Signal, f *Failure) {
	s.blameSuspect()
	s.record(f)
	s.end(orderInterrupt, sig)
	if s.abandon == nil {
		s.abandon = time.After(grace + outputWait)
	}
}

func (s *supervisor) end(kind orderKind, sig syscall.Signal) {
	s.ending = true
	s.order(kind, sig)
	if s.kill == nil {
		s.kill = time.After(grace)
	}
}

func (s *supervisor) debugging() bool {
	return s.debugger != nil && s.ranks[s.debugger.rank].started && !s.ranks[s.debugger.rank].exited
}

func (s *supervisor) conclude() *Failure {
	select {
	case err := <-s.output.errs:
		s.record(outputFailure(err))
	default:
	}
	if s.failure != nil {
		s.output.stderr.endLine() // the reason is printed next
	}
	return s.failure
}

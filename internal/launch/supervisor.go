package launch

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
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

const noRank = -1

// A supervisor sees one job through, in one goroutine:
//
//	starting and running -> ending -> killed
//
// A failure, a signal or the timeout asks the processes to end, and the grace
// later they are killed. In any state, the job is over once every process has
// exited and the output has been written.
type supervisor struct {
	job      Job
	commands []command
	server   *wireup.Server
	output   *output
	signals  *signals
	debugger *debugger // may be nil

	ranks   []rank // those started so far
	running int    // how many of them have not exited
	failure *Failure

	anyJoined bool
	absent    int // a rank that exited without joining
	suspect   int // a rank that vanished, whose exit status is awaited

	ending, killed bool

	// Each of these is nil until it has a reason to fire.
	timeout, reported, blame, kill, abandon <-chan time.Time
	written                                 <-chan struct{}
}

type rank struct {
	*process
	joined, left, exited bool
	member               int // the id of the process that has joined, until it leaves or ends
}

// An exit is the way that a process ended.
type exit struct {
	code   int
	signal syscall.Signal // 0 unless one killed it
}

func newSupervisor(job Job, commands []command, server *wireup.Server, out *output, dlv *debugger) *supervisor {
	return &supervisor{job: job, commands: commands, server: server, output: out, debugger: dlv, absent: noRank, suspect: noRank}
}

func (s *supervisor) run() *Failure {
	// A process inherits its CPUs from the thread that starts it, and on Linux
	// dies with that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s.signals = catchSignals()
	defer s.signals.release()
	defer s.signalAll(syscall.SIGKILL)
	defer s.signalDebugger(syscall.SIGKILL)

	if s.job.Timeout > 0 {
		s.timeout = time.After(s.job.Timeout)
	}
	always := make(chan struct{})
	close(always)
	for {
		var start <-chan struct{}
		if !s.ending && len(s.ranks) < len(s.commands) {
			start = always
		} else if s.running == 0 {
			s.awaitOutput()
		}
		select {
		case <-start:
			s.startNext()
		case event := <-s.server.Events():
			s.handleEvent(event)
		case <-s.signals.children:
			s.collectExits()
		case sig := <-s.signals.user:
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
			s.killed = true
			s.signalAll(syscall.SIGKILL)
		case <-s.abandon:
			if s.output.stderr.busy() {
				s.failure.Reason = "" // printing it would block too
			}
			return s.failure
		case <-s.written:
			return s.conclude()
		}
	}
}

func (s *supervisor) startNext() {
	next := len(s.ranks)
	p, err := s.start(next)
	if err != nil {
		s.fail(cannotRun(s.commands[next].args[0], err))
		return
	}
	s.ranks = append(s.ranks, rank{process: p})
	s.running++
}

func (s *supervisor) start(rank int) (*process, error) {
	env := s.server.Environ(s.job.Env, rank)
	if s.debugger.runs(rank) {
		return startProcess(s.commands[rank], env, s.debugger.files(s.job.Stdin), s.signals.children)
	}
	input := s.job.Stdin
	if rank > 0 {
		input = nil
	}
	stdin, err := openInput(input)
	if err != nil {
		return nil, err
	}
	if stdin != input {
		defer stdin.Close()
	}
	stdout, stderr, err := s.output.connect(rank)
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	defer stderr.Close()
	return startProcess(s.commands[rank], env, []*os.File{stdin, stdout, stderr}, s.signals.children)
}

func (s *supervisor) handleEvent(e wireup.Event) {
	if e.Rank >= len(s.ranks) && e.Kind != wireup.Broken {
		s.fail(&Failure{1, fmt.Sprintf("a process joined as rank %d before that rank was started", e.Rank)})
		return
	}
	if e.Kind != wireup.Broken {
		s.ranks[e.Rank].member = e.PID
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
			s.suspect, s.blame = e.Rank, time.After(statusWait)
		}
	}
}

func (s *supervisor) collectExits() {
	for i := range s.ranks {
		if r := &s.ranks[i]; !r.exited {
			if how, ok := r.poll(); ok {
				r.exited = true
				s.running--
				s.handleExit(i, how)
			}
		}
	}
}

func (s *supervisor) handleExit(i int, how exit) {
	r := s.ranks[i]
	// What the rank left running goes too, long before the system could give
	// its group's id to a stranger.
	time.AfterFunc(grace, func() { r.signal(syscall.SIGKILL) })
	if i == s.suspect {
		s.suspect = noRank
	}
	var failure *Failure
	switch {
	case how.signal != 0:
		failure = &Failure{statusSignal + int(how.signal), fmt.Sprintf("%s was killed by %s", s.name(i), describeSignal(how.signal))}
	case how.code != 0:
		failure = &Failure{max(how.code&0xff, 1), fmt.Sprintf("%s exited with status %d", s.name(i), how.code)}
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
	if s.job.Goroutines {
		return "the process that runs the ranks"
	}
	return fmt.Sprintf("rank %d", rank)
}

func (s *supervisor) handleSignal(sig syscall.Signal) {
	if sig == syscall.SIGINT && s.debugging() {
		return // Ctrl-C has reached the debugger too, and is meant for it
	}
	if endsJob(sig) {
		s.interrupt(sig, &Failure{statusSignal + int(sig), "the job was ended by " + describeSignal(sig)})
		return
	}
	s.signalAll(sig)
	stopIfAsked(sig)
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
		s.end(syscall.SIGTERM)
		if s.debugging() {
			fmt.Fprintf(s.debugger.terminal, "\r\nparley: %v\r\nparley: the job has failed, and ends when you quit Delve\r\n", s.failure)
		}
	}
}

// timeOut begins to end the job by asking its members what they wait for. Any
// other process would answer SIGQUIT with a dump.
func (s *supervisor) timeOut() {
	s.blameSuspect()
	s.record(&Failure{wireup.TimeoutStatus, fmt.Sprintf("the job timed out after %v", s.job.Timeout)})
	if s.ending || !s.anyMember() {
		s.endAfterReports()
		return
	}
	s.ending, s.reported = true, time.After(reportWait)
	for _, r := range s.ranks {
		if r.member != 0 {
			askForReport(r.member)
		}
	}
}

func (s *supervisor) anyMember() bool {
	return slices.ContainsFunc(s.ranks, func(r rank) bool { return r.member != 0 })
}

func (s *supervisor) endAfterReports() {
	s.reported = nil
	s.interrupt(syscall.SIGTERM, s.failure)
}

// interrupt ends the job for a reason from outside it.
func (s *supervisor) interrupt(sig syscall.Signal, f *Failure) {
	s.blameSuspect()
	s.record(f)
	s.end(sig)
	s.signalDebugger(sig)
	if s.abandon == nil {
		s.abandon = time.After(grace + outputWait)
	}
}

func (s *supervisor) end(sig syscall.Signal) {
	s.ending = true
	s.signalAll(sig)
	s.startGrace()
}

func (s *supervisor) startGrace() {
	if s.kill == nil {
		s.kill = time.After(grace)
	}
}

// signalAll spares a debugger, whose session may be what explains a failure.
func (s *supervisor) signalAll(sig syscall.Signal) {
	for i, r := range s.ranks {
		if !s.debugger.runs(i) {
			r.signal(sig)
		}
	}
}

func (s *supervisor) debugging() bool {
	return s.debugger != nil && s.debugger.process < len(s.ranks) && !s.ranks[s.debugger.process].exited
}

func (s *supervisor) signalDebugger(sig syscall.Signal) {
	if s.debugging() {
		s.ranks[s.debugger.process].signal(sig)
	}
}

// awaitOutput runs once every process has exited. Their children may still
// hold the pipes open, and get the grace to finish writing.
func (s *supervisor) awaitOutput() {
	if s.written == nil {
		s.written = s.output.done()
		s.timeout = nil
		s.startGrace()
	}
	if s.killed {
		s.output.cutOff()
	}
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

package launch

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// On Windows the ranks share the launcher's console, so they read it and get
// its Ctrl-C directly. There is no way to ask a process to end.

func catchSignals(signals chan<- os.Signal) (stop func()) {
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	return func() { signal.Stop(signals) }
}

func catchBrokenPipes() (stop func()) { return func() {} }

func endsJob(syscall.Signal) bool { return true }

func askForReport(int) {}

func stopSelf() {}

func watchChildren(chan<- os.Signal) (stop func()) { return func() {} }

var signalNumbers = map[string]syscall.Signal{"SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "SIGKILL": syscall.SIGKILL}

func signalNumber(name string) syscall.Signal { return signalNumbers[name] }

func signalName(sig syscall.Signal) string {
	for name, number := range signalNumbers {
		if number == sig {
			return name
		}
	}
	return ""
}

func helperAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killHelper(p *os.Process) { _ = p.Kill() } // fails if it has exited

type process struct {
	pid    int
	handle *os.Process
	ended  atomic.Pointer[exit]
}

func startProcess(c command, stdio []*os.File, exited chan<- os.Signal) (*process, error) {
	handle, err := os.StartProcess(c.path, c.args, &os.ProcAttr{Dir: c.dir, Env: c.env, Files: stdio})
	if err != nil {
		return nil, err
	}
	p := &process{pid: handle.Pid, handle: handle}
	go func() {
		state, _ := handle.Wait() // a nil state gives the code -1
		p.ended.Store(&exit{Code: state.ExitCode()})
		select {
		case exited <- nil:
		default: // a hint is already waiting
		}
	}()
	return p, nil
}

func (p *process) poll() (exit, bool) {
	if how := p.ended.Load(); how != nil {
		return *how, true
	}
	return exit{}, false
}

func (p *process) signal(sig syscall.Signal) {
	if sig != syscall.SIGINT {
		_ = p.handle.Kill() // fails if the process has exited
	}
}

func checkFileLimit(int, int) error { return nil }

func openInput(f *os.File) (*os.File, error) {
	if f == nil {
		return os.Open(os.DevNull)
	}
	return f, nil
}

// readBuffered is never reached, because pipes have no deadlines here.
func readBuffered(*os.File) []byte { return nil }

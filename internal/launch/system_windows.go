package launch

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// On Windows the ranks share the launcher's console, so they read it and get
// its Ctrl-C directly. There is no way to ask a process to end.

type signals struct {
	user, children chan os.Signal
}

func catchSignals() *signals {
	s := &signals{user: make(chan os.Signal, 1), children: make(chan os.Signal, 1)}
	signal.Notify(s.user, syscall.SIGINT, syscall.SIGTERM)
	return s
}

func (s *signals) release() { signal.Stop(s.user) }

func endsJob(syscall.Signal) bool { return true }

func askForReport(int) {}

func stopIfAsked(syscall.Signal) {}

type process struct {
	handle *os.Process
	ended  atomic.Pointer[exit]
}

func startProcess(c command, env []string, stdio []*os.File, exited chan<- os.Signal) (*process, error) {
	handle, err := os.StartProcess(c.path, c.args, &os.ProcAttr{Env: env, Files: stdio})
	if err != nil {
		return nil, err
	}
	p := &process{handle: handle}
	go func() {
		state, _ := handle.Wait() // a nil state gives the code -1
		p.ended.Store(&exit{code: state.ExitCode()})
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

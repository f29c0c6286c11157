//go:build unix

package launch

import (
	"os"
	"sync"
	"syscall"
)

// A process is a rank's process, and the leader of a process group through
// which signals reach whatever it starts.
//
// It is not an os.Process, whose Wait would take a thread and a descriptor for
// each rank.
type process struct {
	pid      int
	attached bool // it leads no group, and is signalled alone

	mu       sync.Mutex
	killed   bool     // the group's id is no longer ours to signal
	lifeline *os.File // if not nil, the kernel kills the group when it closes
}

// startProcess starts c with the given standard files. The caller learns of its
// exit by SIGCHLD.
func startProcess(c command, stdio []*os.File, _ chan<- os.Signal) (*process, error) {
	attr := &syscall.ProcAttr{Dir: c.dir, Env: c.env, Sys: &syscall.SysProcAttr{Setpgid: !c.attached}}
	for _, f := range stdio {
		attr.Files = append(attr.Files, f.Fd())
	}
	return spawn(c, attr)
}

// target returns the number that stands for the process's group in a signal.
func (p *process) target() int {
	if p.attached {
		return p.pid
	}
	return -p.pid
}

// poll returns how the process ended, if it has.
func (p *process) poll() (exit, bool) {
	var status syscall.WaitStatus
	if pid, _ := syscall.Wait4(p.pid, &status, syscall.WNOHANG, nil); pid != p.pid {
		return exit{}, false
	}
	if p.attached {
		p.mu.Lock()
		p.releaseLocked()
		p.mu.Unlock()
	}
	if status.Signaled() {
		return exit{Signal: status.Signal(), Killer: describeSignal(status.Signal())}, true
	}
	return exit{Code: status.ExitStatus()}, true
}

// signal signals the process's group, which may be empty by now.
func (p *process) signal(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed {
		return
	}
	_ = syscall.Kill(p.target(), sig)
	if sig == syscall.SIGKILL {
		p.releaseLocked()
	}
}

// killHelper kills a process that was started with helperAttributes, and its group.
func killHelper(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) } // fails if it has just exited

func (p *process) releaseLocked() {
	p.killed = true
	p.lifeline.Close()
}

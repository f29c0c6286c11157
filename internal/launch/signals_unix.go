//go:build unix

package launch

import (
	"os"
	"os/signal"
	"syscall"
)

// signals delivers the signals that this process receives during a job.
type signals struct {
	user     chan os.Signal // those meant for the ranks
	children chan os.Signal // a hint that a process may have exited
}

func catchSignals() *signals {
	s := &signals{user: make(chan os.Signal, 16), children: make(chan os.Signal, 1)}
	// Catching SIGPIPE turns it into an error from the write.
	signal.Notify(s.children, syscall.SIGCHLD, syscall.SIGPIPE)
	signal.Notify(s.user, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP, syscall.SIGCONT)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(s.user, syscall.SIGHUP)
	}
	// A read of the terminal from the background then fails, where it would
	// silently stop the process. The ranks inherit this.
	signal.Ignore(syscall.SIGTTIN, syscall.SIGTTOU)
	return s
}

func (s *signals) release() {
	signal.Stop(s.user)
	signal.Stop(s.children)
}

func endsJob(sig syscall.Signal) bool {
	return sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGQUIT
}

// askForReport has a process that is in the job say what it waits for, and exit.
func askForReport(pid int) { _ = syscall.Kill(pid, syscall.SIGQUIT) } // fails if it has just exited

// stopIfAsked gives Ctrl-Z the effect on this process that catching it took away.
func stopIfAsked(sig syscall.Signal) {
	if sig == syscall.SIGTSTP {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may always signal itself
	}
}

//go:build unix

package launch

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// catchSignals delivers the signals that are meant for the ranks.
func catchSignals(signals chan<- os.Signal) (stop func()) {
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP, syscall.SIGCONT)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A read of the terminal from the background then fails, where it would
	// silently stop the process. The ranks inherit this.
	signal.Ignore(syscall.SIGTTIN, syscall.SIGTTOU)
	return func() { signal.Stop(signals) }
}

// catchBrokenPipes turns SIGPIPE into an error from the write.
func catchBrokenPipes() (stop func()) {
	unread := make(chan os.Signal, 1)
	signal.Notify(unread, syscall.SIGPIPE)
	return func() { signal.Stop(unread) }
}

// watchChildren sends a hint whenever a process may have exited.
func watchChildren(hints chan<- os.Signal) (stop func()) {
	signal.Notify(hints, syscall.SIGCHLD)
	return func() { signal.Stop(hints) }
}

func signalName(sig syscall.Signal) string { return unix.SignalName(sig) }

func signalNumber(name string) syscall.Signal { return unix.SignalNum(name) }

func endsJob(sig syscall.Signal) bool {
	return sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGQUIT
}

// askForReport has a process that is in the job say what it waits for, and exit.
func askForReport(pid int) { _ = syscall.Kill(pid, syscall.SIGQUIT) } // fails if it has just exited

// stopSelf gives Ctrl-Z the effect on this process that catching it took away.
func stopSelf() { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) } // a process may always signal itself

package launch

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// spawn starts a process whose group cannot outlive the launcher, however the
// launcher ends. The goroutine must stay locked to its thread.
//
// The process inherits the read end of a pipe, its lifeline, which nobody
// writes to. When the write end closes, the kernel announces that the pipe is
// readable with the signal of our choice, SIGKILL, to the owner of our choice,
// the group. The parent-death signal covers the process itself, should it close
// the lifeline or the launcher die before arming it.
func spawn(c command, attr *syscall.ProcAttr) (*process, error) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("pipe2", err)
	}
	defer unix.Close(pipe[0])
	p := &process{attached: c.attached, lifeline: os.NewFile(uintptr(pipe[1]), "lifeline")}
	attr.Files = appendLifeline(attr.Files, pipe[0])
	attr.Sys.Pdeathsig = syscall.SIGKILL

	if err := onCPUs(c.cpus, func() (err error) {
		p.pid, err = syscall.ForkExec(c.path, c.args, attr)
		return err
	}); err != nil {
		p.lifeline.Close()
		return nil, err
	}
	fcntl := func(cmd, arg int) error {
		_, err := unix.FcntlInt(uintptr(pipe[0]), cmd, arg)
		return err
	}
	if err := errors.Join(
		fcntl(unix.F_SETOWN, p.target()),
		fcntl(unix.F_SETSIG, int(unix.SIGKILL)),
		fcntl(unix.F_SETFL, unix.O_ASYNC),
	); err != nil {
		p.signal(syscall.SIGKILL)
		return nil, fmt.Errorf("tying its life to the launcher's: %w", err)
	}
	return p, nil
}

// appendLifeline places fd above the descriptors that shell scripts use, and
// passes on those that the launcher itself inherited.
func appendLifeline(files []uintptr, fd int) []uintptr {
	const lowest, closed = 10, ^uintptr(0)
	for {
		next := uintptr(len(files))
		flags, err := unix.FcntlInt(next, unix.F_GETFD, 0)
		switch {
		case err == nil && flags&unix.FD_CLOEXEC == 0:
			files = append(files, next)
		case next < lowest:
			files = append(files, closed)
		default:
			return append(files, uintptr(fd))
		}
	}
}

// helperAttributes are those of a process, such as ssh, that the terminal's
// signals must not reach and that must not prompt there. It dies with the thread
// that starts it.
func helperAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

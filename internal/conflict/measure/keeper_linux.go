package measure

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// lastWords is how much of its standard error is shown when a program fails.
const lastWords = 2000

// keeperAttributes take the keeper out of the terminal's session. A signal to the measuring
// process's group, even SIGKILL, then leaves it to clear up, and a program cannot stop to prompt.
func keeperAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Keep is the whole of a keeper process. For each byte of requests it runs the command once, and
// answers with its time. It adopts the command's orphans, so that none escapes by changing its
// group or session, and kills them after each run. When the requests end, as they do however the
// process that sends them ends, it kills the command too.
func Keep(command []string, requests io.Reader, answers io.Writer) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	runtime.LockOSThread() // a parent-death signal follows the thread
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	runs := make(chan struct{}, 1)
	go func() {
		defer stop()
		for {
			if _, err := io.ReadFull(requests, make([]byte, 1)); err != nil {
				return
			}
			runs <- struct{}{}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-runs:
		}
		took, err := runOnce(ctx, command)
		t := timing{Took: took}
		if err != nil {
			t.Failure = err.Error()
		}
		if err := json.NewEncoder(answers).Encode(t); err != nil {
			return err
		}
	}
}

// runOnce times the command, and leaves no descendant of this process.
func runOnce(ctx context.Context, command []string) (time.Duration, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer read.Close()
	complaint := make(chan []byte, 1)
	go func() { complaint <- tail(read) }()

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = write
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	start := time.Now()
	err = cmd.Run()
	took := time.Since(start)
	write.Close()
	killOrphans()

	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		_ = read.SetReadDeadline(time.Now().Add(time.Second)) // in case the pipe was handed to a stranger
		return 0, errors.New(string(bytes.TrimSpace(fmt.Appendf(nil, "%s failed (%v), so it cannot be timed\n%s", command[0], err, <-complaint))))
	} else if err != nil {
		return 0, cannotRun(command[0], err)
	}
	return took, nil
}

// tail returns the end of what r holds.
func tail(r io.Reader) []byte {
	var last []byte
	for buffer := make([]byte, 64<<10); ; {
		n, err := r.Read(buffer)
		last = append(last, buffer[max(n-lastWords, 0):n]...)
		if last = last[max(len(last)-lastWords, 0):]; err != nil {
			return last
		}
	}
}

// killOrphans kills this process's children, and then theirs as it inherits them. The id of a child
// cannot pass to another process until it is reaped here.
func killOrphans() {
	for {
		if _, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); errors.Is(err, unix.ECHILD) {
			return
		}
		killed := false
		for _, pid := range children() {
			if unix.Kill(pid, unix.SIGKILL) == nil {
				_, _ = unix.Wait4(pid, nil, 0, nil) // if this is interrupted, the next pass reaps it
				killed = true
			}
		}
		if !killed { // any that are left belong to another user
			return
		}
	}
}

func children() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is well formed
	mark := fmt.Appendf(nil, "\nPPid:\t%d\n", os.Getpid())
	for _, path := range paths {
		status, _ := os.ReadFile(path) // the process may be gone
		if pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil && bytes.Contains(status, mark) {
			pids = append(pids, pid)
		}
	}
	return pids
}

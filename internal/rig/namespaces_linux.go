package rig

import (
	"bufio"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const kinds = unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC | unix.CLONE_NEWNS | unix.CLONE_NEWPID

// namespaces are one of each kind. Their first process holds them until its
// input closes, and then the kernel kills all the others.
type namespaces struct {
	t   testing.TB
	pid int // of the first process
}

// newNamespaces runs the script in new namespaces, which last as long as t.
func newNamespaces(t testing.TB, script string) *namespaces {
	t.Helper()
	// Ignoring SIGCHLD reaps the orphans.
	first := exec.Command("sh", "-ec", "mount --make-rprivate /\n"+script+"\necho; exec env --ignore-signal=CHLD cat")
	first.SysProcAttr = &syscall.SysProcAttr{Cloneflags: kinds}
	var complaints strings.Builder
	first.Stderr = &complaints
	stdin, err := first.StdinPipe()
	check(t, err)
	stdout, err := first.StdoutPipe()
	check(t, err)
	if err := first.Start(); err != nil {
		Unavailable(t, fmt.Errorf("making namespaces: %w", err))
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatalf("preparing namespaces: %v: %s", first.Wait(), &complaints)
	}
	t.Cleanup(func() {
		stdin.Close()
		check(t, first.Wait())
	})
	return &namespaces{t, first.Process.Pid}
}

// configure runs commands in the network namespace alone, where process ids
// mean what they do to the test.
func (n *namespaces) configure(commands ...string) {
	n.t.Helper()
	script := strings.Join(commands, "\n")
	if out, err := exec.Command("nsenter", "--net", "--target", strconv.Itoa(n.pid), "sh", "-ec", script).CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v: %s", script, err, out)
	}
}

// start starts cmd inside, as the test's own child.
func (n *namespaces) start(cmd *exec.Cmd) error {
	first, err := unix.PidfdOpen(n.pid, 0)
	if err != nil {
		return err
	}
	defer unix.Close(first)
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the changed thread ends with the goroutine
		err := unix.Unshare(unix.CLONE_FS)
		if err == nil {
			err = unix.Setns(first, kinds)
		}
		if err == nil {
			err = cmd.Start()
		}
		done <- err
	}()
	return <-done
}

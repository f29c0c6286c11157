package rig

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Cmd is a command on a host. Its methods fail the test if they cannot do as
// they say, and a test that fails shows the command's output. Until Start, the
// fields of the embedded command may be changed.
type Cmd struct {
	*exec.Cmd
	t              testing.TB
	host           *Host
	stdout, stderr Transcript
	exited         chan struct{}
}

// A Transcript collects output that a test can read meanwhile.
type Transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (tr *Transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

func (tr *Transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

// Command prepares a command that runs in the home, with only HOME and PATH set.
func (h *Host) Command(name string, args ...string) *Cmd {
	c := &Cmd{Cmd: exec.Command(name, args...), t: h.rig.t, host: h, exited: make(chan struct{})}
	c.Dir, c.Env = h.rig.Home, []string{"HOME=" + h.rig.Home, "PATH=" + os.Getenv("PATH")}
	c.Cmd.Stdout, c.Cmd.Stderr = &c.stdout, &c.stderr
	c.WaitDelay = time.Second // for a process that it leaves behind with its output open
	return c
}

// Setenv adds entries of the form NAME=VALUE to the environment.
func (c *Cmd) Setenv(entries ...string) *Cmd {
	c.Env = append(c.Env, entries...)
	return c
}

// Start starts the command, which is killed when the test ends.
func (c *Cmd) Start() *Cmd {
	c.t.Helper()
	check(c.t, c.host.inside.start(c.Cmd))
	go func() {
		_ = c.Cmd.Wait() // the status is in ProcessState
		close(c.exited)
	}()
	c.t.Cleanup(func() {
		_ = c.Process.Kill()
		<-c.exited
		if c.t.Failed() && c.Process.Pid != c.host.sshd {
			c.t.Logf("on %s: %.300q\nstdout: %.2000s\nstderr: %.6000s", c.host.Name, c.Args, c.Stdout(), c.Stderr())
		}
	})
	return c
}

// Wait starts the command if need be, and returns its exit status, which is -1
// if a signal killed it.
func (c *Cmd) Wait() int {
	c.t.Helper()
	if c.Process == nil {
		c.Start()
	}
	select {
	case <-c.exited:
	case <-time.After(Patience):
		c.t.Fatalf("%s is still running after %v", c.Args[0], Patience)
	}
	return c.ProcessState.ExitCode()
}

// Exits is Wait for a command whose status is known.
func (c *Cmd) Exits(want int) *Cmd {
	c.t.Helper()
	if c.Wait() != want {
		c.t.Fatalf("%s ended with %v, want exit status %d", c.Args[0], c.ProcessState, want)
	}
	return c
}

// Stdout returns what the command has written so far.
func (c *Cmd) Stdout() string { return c.stdout.String() }

// Stderr returns what the command has written to standard error so far.
func (c *Cmd) Stderr() string { return c.stderr.String() }

// AwaitStdout waits until standard output holds each of the texts.
func (c *Cmd) AwaitStdout(texts ...string) *Cmd {
	c.t.Helper()
	check(c.t, c.await(&c.stdout, texts))
	return c
}

// AwaitStderr waits until standard error holds each of the texts.
func (c *Cmd) AwaitStderr(texts ...string) *Cmd {
	c.t.Helper()
	check(c.t, c.await(&c.stderr, texts))
	return c
}

func (c *Cmd) await(tr *Transcript, texts []string) error {
	for _, text := range texts {
		within(Patience, func() bool {
			select {
			case <-c.exited:
				return true
			default:
				return strings.Contains(tr.String(), text)
			}
		})
		if !strings.Contains(tr.String(), text) {
			return fmt.Errorf("%s has not written %q", c.Args[0], text)
		}
	}
	return nil
}

// Signal signals the command's own process.
func (c *Cmd) Signal(sig os.Signal) {
	c.t.Helper()
	check(c.t, c.Process.Signal(sig))
}

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/rig"
)

const (
	// patience bounds what should take moments, on a machine however loaded.
	patience = 60 * time.Second
	// endLimit does the same for the end of processes, and is less than any would run by itself.
	endLimit = 20 * time.Second
)

// A launched is a command that a test has prepared or started.
type launched struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr rig.Transcript
	exited         chan struct{}
}

func self() string {
	path, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return path
}

// rankArgs returns the command that runs one of runRank's programs.
func rankArgs(name string, args ...string) []string {
	return append([]string{self(), asRank, name}, args...)
}

// sh returns the command that runs a script, in which "$@" is args.
func sh(script string, args ...string) []string {
	return append([]string{"sh", "-c", script, "sh"}, args...)
}

// runArgs returns the command "parley run", with flags split at spaces.
func runArgs(flags string, program ...string) []string {
	return slices.Concat([]string{self(), "run"}, strings.Fields(flags), program)
}

func prepare(t *testing.T, args []string) *launched {
	l := &launched{Cmd: exec.Command(args[0], args[1:]...), t: t, exited: make(chan struct{})}
	l.Stdout, l.Stderr, l.Env = &l.stdout, &l.stderr, os.Environ()
	l.WaitDelay = patience
	return l
}

func parleyRun(t *testing.T, flags string, program ...string) *launched {
	return prepare(t, runArgs(flags, program...))
}

func (l *launched) setenv(entries ...string) *launched {
	l.Env = append(l.Env, entries...)
	return l
}

func (l *launched) start() *launched {
	l.t.Helper()
	if err := l.Start(); err != nil {
		if l.SysProcAttr != nil && l.SysProcAttr.Cloneflags != 0 {
			unavailable(l.t, "making namespaces", err)
		}
		l.t.Fatal(err)
	}
	go func() {
		_ = l.Wait() // the status is in ProcessState
		close(l.exited)
	}()
	l.t.Cleanup(func() {
		_ = l.Process.Kill()
		<-l.exited
		if l.t.Failed() {
			l.t.Logf("%.300q\nstdout: %.2000s\nstderr: %.4000s", l.Args, &l.stdout, &l.stderr)
		}
	})
	return l
}

// wait starts the command if need be, and returns its exit status.
func (l *launched) wait() int {
	l.t.Helper()
	if l.Process == nil {
		l.start()
	}
	select {
	case <-l.exited:
	case <-time.After(patience):
		l.t.Fatalf("still running after %v", patience)
	}
	l.skipIfUnavailable()
	return l.ProcessState.ExitCode()
}

// exits is wait for a command whose status is known.
func (l *launched) exits(want int) *launched {
	l.t.Helper()
	if l.wait() != want {
		l.t.Fatalf("ended with %v, want exit status %d", l.ProcessState, want)
	}
	return l
}

// succeeds checks that the command exits with 0 and writes no diagnostics.
func (l *launched) succeeds() *launched {
	l.t.Helper()
	if l.exits(0).stderr.String() != "" {
		l.t.Error("standard error is not empty")
	}
	return l
}

// complains checks that each text occurs exactly once on standard error.
func (l *launched) complains(texts ...string) *launched {
	l.t.Helper()
	for _, text := range texts {
		if n := strings.Count(l.stderr.String(), text); n != 1 {
			l.t.Errorf("standard error has %q %d times, want once", text, n)
		}
	}
	return l
}

// prints checks the lines of standard output, in any order.
func (l *launched) prints(want ...string) *launched {
	l.t.Helper()
	got := l.lines()
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		l.t.Errorf("printed %.100q, want %.100q", got, want)
	}
	return l
}

func (l *launched) lines() []string {
	return strings.FieldsFunc(l.stdout.String(), func(r rune) bool { return r == '\n' })
}

// awaitOutput waits until standard output has text at least n times.
func (l *launched) awaitOutput(text string, n int) {
	l.t.Helper()
	l.await(fmt.Sprintf("%d of %q are printed", n, text), func() bool {
		return strings.Count(l.stdout.String(), text) >= n
	})
}

func (l *launched) await(what string, holds func() bool) {
	l.t.Helper()
	eventually(l.t, patience, what, func() bool {
		l.skipIfUnavailable()
		return holds()
	})
}

func (l *launched) skipIfUnavailable() {
	select {
	case <-l.exited:
		if l.ProcessState.ExitCode() == statusUnavailable {
			unavailable(l.t, "restricting a process", errors.New(l.stderr.String()))
		}
	default:
	}
}

// awaitPIDs waits for n lines of the form "pid 123", and returns the numbers.
func (l *launched) awaitPIDs(n int) []int {
	l.t.Helper()
	l.awaitOutput("pid ", n)
	var pids []int
	for _, match := range regexp.MustCompile(`pid (\d+)`).FindAllStringSubmatch(l.stdout.String(), -1) {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
		if p, err := os.FindProcess(pid); err == nil { // a handle, which outlasts any reuse of the id
			l.t.Cleanup(func() { _ = p.Kill() })
		}
	}
	return pids
}

func (l *launched) signal(sig syscall.Signal) {
	l.t.Helper()
	if err := l.Process.Signal(sig); err != nil {
		l.t.Fatal(err)
	}
}

func eventually(t *testing.T, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(5 * time.Millisecond) {
		late := time.Now().After(deadline)
		if holds() {
			return
		}
		if late {
			t.Fatalf("not within %v: %s", limit, what)
		}
	}
}

// atBest is for what a loaded machine can spoil, by missing a limit of the test's or of the
// launcher's. One of several tries must succeed, and each may allow twice as long as the last.
func atBest(t *testing.T, allowed time.Duration, try func(allowed time.Duration) error) {
	t.Helper()
	const tries = 7
	for i := 1; ; i, allowed = i+1, 2*allowed {
		if err := try(allowed); err == nil {
			return
		} else if i == tries {
			t.Fatalf("in the last of %d tries, %v", tries, err)
		}
	}
}

// lacks returns an error unless standard error matches each pattern, in which HERE is a
// line of a test.
func (l *launched) lacks(patterns ...string) error {
	for _, pattern := range patterns {
		if !regexp.MustCompile(strings.ReplaceAll(pattern, "HERE", `\w+_test.go:\d+`)).MatchString(l.stderr.String()) {
			return fmt.Errorf("standard error lacks %q", pattern)
		}
	}
	return nil
}

// procStatus returns a field of /proc/PID/status, or "" if the process is gone.
func procStatus(pid int, field string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func alive(pid int) bool {
	state := procStatus(pid, "State")
	return state != "" && state[0] != 'Z' && state[0] != 'X'
}

func stopped(pid int) bool { return strings.HasPrefix(procStatus(pid, "State"), "T") }

func awaitGone(t *testing.T, pids ...int) {
	t.Helper()
	eventually(t, endLimit, fmt.Sprintf("processes %v are gone", pids), func() bool {
		return !slices.ContainsFunc(pids, alive)
	})
}

// unavailable skips a test that this machine cannot run, except under CI.
func unavailable(t *testing.T, what string, err error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s: %v", what, err)
	}
	t.Skipf("%s: %v", what, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

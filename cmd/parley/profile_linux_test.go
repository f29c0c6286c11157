package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/mpi"
)

// keepBusy computes for 0.2 s of its own CPU time. It touches no memory, since a
// sample that falls in the race detector has no Go stack.
func keepBusy(*mpi.Comm, []string) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for start := threadTime(); threadTime()-start < 200*time.Millisecond; {
		for range 1 << 20 {
			continue
		}
	}
	return os.Chdir("/")
}

func threadTime() time.Duration {
	var used unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used); err != nil {
		panic(err)
	}
	return time.Duration(used.Nano())
}

// wantProfiles checks that dir holds a whole CPU and heap profile for each
// suffix, and nothing else.
func wantProfiles(t *testing.T, dir string, suffixes ...string) {
	t.Helper()
	var got, want []string
	for _, suffix := range suffixes {
		want = append(want, "cpu"+suffix+".pprof", "heap"+suffix+".pprof")
	}
	for _, entry := range must(os.ReadDir(dir)) {
		got = append(got, entry.Name())
		zipped := strings.NewReader(string(must(os.ReadFile(filepath.Join(dir, entry.Name())))))
		if _, err := io.Copy(io.Discard, must(gzip.NewReader(zipped))); err != nil {
			t.Errorf("%s: %v", entry.Name(), err)
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the profiles are %q, want %q", got, want)
	}
}

func TestProfilesAttributeSamplesToRanks(t *testing.T) {
	for flags, suffixes := range map[string][]string{"": {".0", ".1"}, "--goroutines": {""}} {
		l := parleyRun(t, "-n 2 --pprof new/profiles "+flags, rankArgs("busy")...)
		l.Dir = t.TempDir()
		dir := filepath.Join(l.succeeds().Dir, "new/profiles")
		wantProfiles(t, dir, suffixes...)
		for rank := range 2 {
			args := []string{"tool", "pprof", "-top", "-symbolize=none", fmt.Sprint("-tagfocus=rank=^", rank, "$")}
			top, err := exec.Command("go", append(args, must(filepath.Glob(dir+"/cpu*"))...)...).CombinedOutput()
			if err != nil || !strings.Contains(string(top), "keepBusy") {
				t.Errorf("with %q, the samples of rank %d are: %v\n%s", flags, rank, err, top)
			}
		}
	}
}

func TestProfilesAreWrittenHoweverTheJobEnds(t *testing.T) {
	profiled := func(flags string, program []string) (*launched, string) {
		dir := t.TempDir()
		return parleyRun(t, "-n 2 --pprof "+dir+" "+flags, program...), dir
	}
	l, dir := profiled("", rankArgs("fail", "panic"))
	l.exits(2)
	wantProfiles(t, dir, ".0", ".1")

	l, dir = profiled("--goroutines", rankArgs("fail", "abort", "9"))
	l.exits(9)
	wantProfiles(t, dir, "")

	l, dir = profiled("--strict", rankArgs("block"))
	l.exits(1).complains("deadlock")
	wantProfiles(t, dir, ".0", ".1")

	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT} {
		l, dir = profiled("", rankArgs("block"))
		l.start().awaitPIDs(2)
		l.signal(sig)
		l.exits(128 + int(sig))
		wantProfiles(t, dir, ".0", ".1")
	}

	// A rank that exits by itself writes none, and keeps none from an older run.
	parleyRun(t, "-n 2 --pprof "+dir, rankArgs("fail", "exit", "3")...).exits(3)
	wantProfiles(t, dir, ".0")
}

func TestProfilingWithoutALauncher(t *testing.T) {
	dir := t.TempDir()
	l := prepare(t, rankArgs("block")).setenv("PARLEY_PPROF=" + dir).start()
	l.awaitPIDs(1)
	l.signal(syscall.SIGTERM)
	if sig := l.exits(-1).ProcessState.Sys().(syscall.WaitStatus).Signal(); sig != syscall.SIGTERM {
		t.Errorf("ended by %v", sig)
	}
	wantProfiles(t, dir, ".0")
	prepare(t, rankArgs("sum")).setenv("PARLEY_PPROF=/proc").exits(1).complains("cannot write profiles to /proc").prints()
}

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/pprof/profile"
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

func readProfile(path string) (*profile.Profile, error) {
	return profile.ParseData(must(os.ReadFile(path)))
}

// checkProfiles returns an error unless dir holds a whole CPU and heap profile for each
// suffix, and nothing else.
func checkProfiles(dir string, suffixes ...string) error {
	var got, want []string
	for _, suffix := range suffixes {
		want = append(want, "cpu"+suffix+".pprof", "heap"+suffix+".pprof")
	}
	for _, entry := range must(os.ReadDir(dir)) {
		if got = append(got, entry.Name()); !slices.Contains(want, entry.Name()) {
			continue
		}
		if _, err := readProfile(filepath.Join(dir, entry.Name())); err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		return fmt.Errorf("the profiles are %q, want %q", got, want)
	}
	return nil
}

func TestProfilesAttributeSamplesToRanks(t *testing.T) {
	t.Parallel()
	for flags, suffixes := range map[string][]string{"": {".0", ".1"}, "--goroutines": {""}} {
		l := parleyRun(t, "-n 2 --pprof new/profiles "+flags, rankArgs("busy")...)
		l.Dir = t.TempDir()
		dir := filepath.Join(l.succeeds().Dir, "new/profiles")
		if err := checkProfiles(dir, suffixes...); err != nil {
			t.Fatal(err)
		}
		busy := map[string]bool{}
		for _, path := range must(filepath.Glob(dir + "/cpu*")) {
			for _, sample := range must(readProfile(path)).Sample {
				if slices.ContainsFunc(sample.Location, func(l *profile.Location) bool {
					return slices.ContainsFunc(l.Line, func(l profile.Line) bool { return strings.HasSuffix(l.Function.Name, ".keepBusy") })
				}) {
					busy[strings.Join(sample.Label["rank"], ",")] = true
				}
			}
		}
		if got := slices.Sorted(maps.Keys(busy)); !slices.Equal(got, []string{"0", "1"}) {
			t.Errorf("with %q, the work is labelled with the ranks %q", flags, got)
		}
	}
}

func TestProfilesAreWrittenHoweverTheJobEnds(t *testing.T) {
	t.Parallel()
	// leaves returns the folder. Ranks have only the launcher's second of grace to write there.
	leaves := func(end func(*launched), flags string, program []string, suffixes ...string) (dir string) {
		t.Helper()
		atBest(t, 0, func(time.Duration) error {
			dir = t.TempDir()
			end(parleyRun(t, "-n 2 --pprof "+dir+" "+flags, program...))
			return checkProfiles(dir, suffixes...)
		})
		return dir
	}
	leaves(func(l *launched) { l.exits(9) }, "--goroutines", rankArgs("fail", "abort", "9"), "")
	leaves(func(l *launched) { l.exits(1).complains("deadlock") }, "--strict", rankArgs("block"), ".0", ".1")
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT} {
		leaves(func(l *launched) {
			l.start().awaitPIDs(2)
			l.signal(sig)
			l.exits(128 + int(sig))
		}, "", rankArgs("block"), ".0", ".1")
	}
	dir := leaves(func(l *launched) { l.exits(2) }, "", rankArgs("fail", "panic"), ".0", ".1")

	// A rank that exits by itself writes none, and keeps none from an older run.
	parleyRun(t, "-n 2 --pprof "+dir, rankArgs("fail", "exit", "3")...).exits(3)
	if left := must(filepath.Glob(dir + "/*.1.pprof")); left != nil {
		t.Errorf("%q are left", left)
	}
}

func TestProfilingWithoutALauncher(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	l := prepare(t, rankArgs("block")).setenv("PARLEY_PPROF=" + dir).start()
	l.awaitPIDs(1)
	l.signal(syscall.SIGTERM)
	if sig := l.exits(-1).ProcessState.Sys().(syscall.WaitStatus).Signal(); sig != syscall.SIGTERM {
		t.Errorf("ended by %v", sig)
	}
	if err := checkProfiles(dir, ".0"); err != nil {
		t.Error(err)
	}
	prepare(t, rankArgs("sum")).setenv("PARLEY_PPROF=/proc").exits(1).complains("cannot write profiles to /proc").prints()
}

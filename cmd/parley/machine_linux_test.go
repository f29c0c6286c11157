package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/wireup"
)

// These tests run jobs on machines that are small, crowded or locked down.

func TestATinyDevShmDoesNotMatter(t *testing.T) {
	l := confined(t, "shm-size", "1m", runArgs("-n 16", rankArgs("alltoall", "1", "1048576")...))
	if n := len(l.succeeds().lines()); n != 16 {
		t.Errorf("%d ranks finished", n)
	}
}

func TestLargeMessagesArriveWhereCrossProcessAccessIsDenied(t *testing.T) {
	for _, ranks := range []string{"0", "1", "0,1"} {
		t.Run("ranks "+ranks, func(t *testing.T) {
			parleyRun(t, "-n 2", rankArgs("echo")...).setenv(denyRanks + "=" + ranks).succeeds().prints()
		})
	}
	t.Run("in mid-job", func(t *testing.T) {
		parleyRun(t, "-n 2", rankArgs("echo", "deny")...).succeeds().prints()
	})
}

func TestAKilledJobLeavesNothingBehind(t *testing.T) {
	const ranks = 4
	victims := map[string]func(*launched){
		"launcher in mid-run": func(l *launched) {
			l.awaitPIDs(ranks)
			l.signal(syscall.SIGKILL)
		},
		"ranks in mid-run": func(l *launched) {
			for _, pid := range l.awaitPIDs(ranks) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // the launcher may be quicker
			}
		},
		"rank at start-up": func(l *launched) {
			l.await("a rank is started", func() bool {
				for _, entry := range must(os.ReadDir("/proc")) {
					if pid, err := strconv.Atoi(entry.Name()); err == nil && procStatus(pid, "PPid") == strconv.Itoa(l.Process.Pid) {
						return syscall.Kill(pid, syscall.SIGKILL) == nil
					}
				}
				return false
			})
		},
	}
	for delay := 2 * time.Millisecond; delay < 40*time.Millisecond; delay += delay / 2 {
		victims[fmt.Sprint("launcher after ", delay)] = func(l *launched) {
			time.Sleep(delay)
			l.signal(syscall.SIGKILL)
		}
	}
	for name, kill := range victims {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			l := confined(t, "scratch", scratch, []string{thisBinary, "run", "-n", strconv.Itoa(ranks), thisBinary, asRank, "traffic", "0"})
			l.Stdin, _ = pipe(t)
			// Every process of the job inherits held, so gone ends when the last does.
			gone, held := pipe(t)
			l.ExtraFiles = []*os.File{held}
			l.start()
			held.Close()
			kill(l)
			if err := gone.SetReadDeadline(time.Now().Add(endLimit)); err != nil {
				t.Fatal(err)
			}
			if _, err := io.ReadAll(gone); err != nil {
				t.Errorf("a process is left: %v", err)
			}
			if files := must(os.ReadDir(scratch)); len(files) > 0 {
				t.Errorf("files are left: %v", files)
			}
		})
	}
}

func TestTwoJobsAtOnceDoNotCollide(t *testing.T) {
	input, stop := pipe(t)
	var jobs []*launched
	for _, seed := range []string{"0", "100"} {
		l := parleyRun(t, "-n 3", rankArgs("traffic", seed)...)
		l.Stdin = input
		jobs = append(jobs, l.start())
	}
	for _, l := range jobs {
		l.awaitPIDs(3)
	}
	stop.Close()
	for _, l := range jobs {
		l.succeeds()
	}
}

func TestALocalJobLooksUpNoName(t *testing.T) {
	confined(t, "no-names", t.TempDir(), runArgs("-n 3", rankArgs("sum")...)).succeeds().prints("3 ranks sum to 3")
}

// wantBelow checks that each of n ranks printed a number below limit.
func wantBelow(t *testing.T, l *launched, n int, limit float64, what string) {
	t.Helper()
	var values []float64
	for _, line := range l.succeeds().lines() {
		values = append(values, must(strconv.ParseFloat(line, 64)))
	}
	if len(values) != n {
		t.Fatalf("%d of %d ranks reported", len(values), n)
	}
	if t.Logf("%s: at most %g", what, slices.Max(values)); slices.Max(values) >= limit {
		t.Errorf("want less than %g", limit)
	}
}

func TestWaitingRanksOnACrowdedMachineAreIdle(t *testing.T) {
	t.Parallel()
	// Two ranks have a core each, and so start by spinning.
	jobs := make(map[int]*launched)
	for _, n := range []int{2, 32} {
		jobs[n] = confined(t, "cpus", "2", runArgs(fmt.Sprint("-n ", n), rankArgs("idle")...)).start()
	}
	for n, l := range jobs {
		wantBelow(t, l, n, 0.02, fmt.Sprintf("share of a core used by each of %d ranks", n))
	}
}

func TestRanksShareTheCoresAndAreNotPinned(t *testing.T) {
	for _, c := range []struct{ cpus, ranks int }{{runtime.NumCPU(), 1}, {runtime.NumCPU(), 2}, {1, 3}} {
		t.Run(fmt.Sprintf("%d ranks on %d CPUs", c.ranks, c.cpus), func(t *testing.T) {
			start := func() *launched {
				args := runArgs(fmt.Sprint("-n ", c.ranks), rankArgs("placement")...)
				return confined(t, "cpus", strconv.Itoa(c.cpus), args).setenv("GOMAXPROCS=").start()
			}
			want := fmt.Sprint("CPUs ", c.cpus, c.cpus, " GOMAXPROCS ", max(2, min(c.cpus, wireup.UsableCores())/c.ranks))
			for _, l := range []*launched{start(), start()} {
				l.succeeds().prints(slices.Repeat([]string{want}, c.ranks)...)
			}
		})
	}
}

func TestALowFileLimitIsMetWithOneThatSuffices(t *testing.T) {
	under := func(limit string) *launched {
		return prepare(t, sh("ulimit -n "+limit+` && exec "$@"`, runArgs("-n 64", rankArgs("sum")...)...))
	}
	refused := under("128").exits(1).prints().complains("the limit is 128")
	advice := regexp.MustCompile(`ulimit -n (\d+)`).FindStringSubmatch(refused.stderr.String())
	if advice == nil {
		t.Fatal("no limit is suggested")
	}
	under(advice[1]).succeeds().prints("64 ranks sum to 2016")
	under("128").setenv("PARLEY_GOROUTINES=1").succeeds().prints("64 ranks sum to 2016")
}

func TestALargeSendProceedsWhileItsProcessComputes(t *testing.T) {
	for _, procs := range []string{"", "1"} {
		for _, denied := range []string{"", "0,1"} {
			t.Run(fmt.Sprintf("GOMAXPROCS=%s denied=%s", procs, denied), func(t *testing.T) {
				parleyRun(t, "-n 2", rankArgs("overlap", filepath.Join(t.TempDir(), "received"))...).
					setenv("GOMAXPROCS="+procs, denyRanks+"="+denied).succeeds()
			})
		}
	}
}

func TestARankOfALargeJobHoldsLittleMemory(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies memory use")
	}
	for _, denied := range []string{"", "0,5,31"} {
		l := parleyRun(t, "-n 32", rankArgs("alltoall", "12", "8", "1000", "4096", "16000", "65536", "262144")...)
		wantBelow(t, l.setenv(denyRanks+"="+denied), 32, 16<<10, "peak KiB beyond a rank's buffers")
	}
}

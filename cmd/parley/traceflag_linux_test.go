package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/mpi"
)

// passRound sends a number round the ranks so many times, and then runs the
// program that the other arguments name, if any.
func passRound(world *mpi.Comm, args []string) error {
	in, out, n := []int{0}, []int{0}, world.Size()
	for tag := range must(strconv.Atoi(args[0])) {
		if _, err := mpi.Sendrecv(world, out, (world.Rank()+1)%n, tag, in, (world.Rank()+n-1)%n, tag); err != nil {
			return err
		}
	}
	switch err := world.Barrier(); {
	case len(args) == 1 || err != nil:
		return err
	case args[1] == "block":
		return block(world, nil)
	}
	return failOnRankOne(world, args[1:])
}

func tracePath(t *testing.T) string { return filepath.Join(t.TempDir(), "job.trace") }

// holdsRounds checks that a file has every message of passRound, and that none
// arrives before it is sent.
func holdsRounds(t *testing.T, path string, ranks, rounds int) *trace.Trace {
	t.Helper()
	tr, err := trace.Open(path)
	if err != nil || len(tr.Ranks) != ranks {
		t.Fatalf("got %v, or a trace without %d ranks", err, ranks)
	}
	for i := range tr.Ranks {
		r, received := &tr.Ranks[i], 0
		for _, e := range r.Events {
			if e.Kind != trace.Done || r.Events[e.Link].Kind != trace.Receive || r.Events[e.Link].Link == trace.None {
				continue
			}
			receive := r.Events[e.Link]
			from := &tr.Ranks[receive.Peer]
			doubt := tr.Hosts[r.Host].Doubt + tr.Hosts[from.Host].Doubt + 10*time.Microsecond
			if early := from.Time(&from.Events[receive.Link]) - r.Time(&e); early > doubt || int(receive.Tag) != received {
				t.Fatalf("rank %d's message %d has tag %d, and arrives %v before it is sent", i, received, receive.Tag, early)
			}
			received++
		}
		if received != rounds {
			t.Errorf("rank %d has received %d messages, want %d", i, received, rounds)
		}
	}
	return tr
}

func isFinished(tr *trace.Trace) bool {
	return !tr.Cut && !slices.ContainsFunc(tr.Ranks, func(r trace.Rank) bool { return !r.Finished })
}

// rendezvous starts ranks as another launcher would.
func rendezvous(t *testing.T, ranks int, path string, args []string) (all []*launched) {
	for rank := range ranks {
		all = append(all, prepare(t, args).setenv(fmt.Sprint("PARLEY_RANK=", rank), fmt.Sprint("PARLEY_SIZE=", ranks),
			"PARLEY_RENDEZVOUS=localhost", "PARLEY_JOB="+path, "PARLEY_TRACE="+path).start())
	}
	return all
}

func TestATraceHoldsTheWholeJob(t *testing.T) {
	t.Parallel()
	path, program := tracePath(t), rankArgs("round", "100")
	for _, test := range []struct {
		job          *launched
		ranks, hosts int
	}{
		{parleyRun(t, "-n 3 --trace "+path, program...), 3, 1},
		{parleyRun(t, "-n 5 --goroutines --trace "+path, program...), 5, 1},
		{parleyRun(t, "-n 2 --transport tcp", program...).setenv("PARLEY_TRACE=" + path), 2, 2},
		{newMockCluster(t).mpiexec("-n 4 --trace "+path, program...), 4, 1},
		{prepare(t, program).setenv("PARLEY_TRACE=" + path), 1, 1},
		{prepare(t, program).setenv("PARLEY_TRACE="+path, "PARLEY_GOROUTINES=7"), 7, 1},
	} {
		test.job.succeeds()
		tr := holdsRounds(t, path, test.ranks, 100)
		if !isFinished(tr) || len(tr.Hosts) != test.hosts || (tr.Network == "TCP") != (test.hosts > 1) || !slices.Equal(tr.Command, program) {
			t.Errorf("%q: finished %v, on %v over %q, of %q", test.job.Args, isFinished(tr), tr.Hosts, tr.Network, tr.Command)
		}
	}
	for _, rank := range rendezvous(t, 3, path, program) {
		rank.succeeds()
	}
	if !isFinished(holdsRounds(t, path, 3, 100)) {
		t.Error("under another launcher, the trace is not finished")
	}
}

func TestATraceSpansHosts(t *testing.T) {
	t.Parallel()
	c, path := newMockCluster(t), tracePath(t)
	c.run("-H a:2,b --trace "+path, rankArgs("round", "300")...).succeeds()
	tr := holdsRounds(t, path, 3, 300)
	if !isFinished(tr) || len(tr.Hosts) != 2 || tr.Hosts[1].Name != "b" || tr.Hosts[1].Doubt <= 0 || tr.Ranks[2].Host != 1 {
		t.Errorf("finished %v, on %v", isFinished(tr), tr.Hosts)
	}
	c.run("-H localhost,b --trace "+path, rankArgs("round", "30", "kill")...).exits(137)
	holdsRounds(t, path, 2, 30)
}

func TestATraceSurvivesItsRanks(t *testing.T) {
	eachKindOfRank(t, func(t *testing.T, flags string) {
		path := tracePath(t)
		check := func(rounds int) *trace.Trace {
			t.Helper()
			tr := holdsRounds(t, path, 4, rounds)
			if tr.Cut || tr.Ranks[1].Finished {
				t.Errorf("after %d rounds: cut %v, finished %v", rounds, tr.Cut, tr.Ranks[1].Finished)
			}
			return tr
		}
		flags += "--trace " + path
		parleyRun(t, flags, rankArgs("round", "10", "kill")...).exits(137)
		check(10)
		parleyRun(t, flags, rankArgs("round", "11", "panic")...).exits(2)
		check(11)
		l := parleyRun(t, flags, rankArgs("round", "12", "block")...).start()
		l.awaitPIDs(4)
		l.signal(syscall.SIGINT)
		l.exits(130)
		check(12)
		parleyRun(t, flags+" --deadlock-timeout 0", rankArgs("round", "13", "block")...).exits(1)
		tr := check(13)
		if last := tr.Ranks[3].Calls[len(tr.Ranks[3].Calls)-1]; !last.Open || tr.Sites[last.Site].Call != "Recv" {
			t.Errorf("a deadlocked rank ends with %+v", last)
		}
	})
}

func TestATraceSurvivesAnAbortWithoutOurLauncher(t *testing.T) {
	t.Parallel()
	path, program := tracePath(t), rankArgs("round", "20", "abort", "7")
	atBest(t, 0, func(time.Duration) error {
		for _, rank := range rendezvous(t, 3, path, program) {
			rank.exits(7)
		}
		if must(trace.Open(path)).Cut {
			return errors.New("the records were not collected in time")
		}
		return nil
	})
	holdsRounds(t, path, 3, 20)
	prepare(t, program).setenv("PARLEY_TRACE=" + path).exits(7)
	holdsRounds(t, path, 1, 20)

	l := prepare(t, rankArgs("round", "21", "block")).setenv("PARLEY_TRACE=" + path).start()
	l.awaitPIDs(1)
	l.awaitInRecv(path)
	l.signal(syscall.SIGTERM)
	l.exits(-1)
	holdsRounds(t, path, 1, 21)
}

// outliveSignal handles a signal, and goes on with passRound.
func outliveSignal(world *mpi.Comm, args []string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
		return err
	}
	<-signals
	select {
	case <-signals:
		return errors.New("the signal came twice")
	case <-time.After(100 * time.Millisecond):
	}
	return passRound(world, args)
}

func TestATraceLeavesSignalsToTheProgram(t *testing.T) {
	t.Parallel()
	path := tracePath(t)
	prepare(t, rankArgs("outlive", "22")).setenv("PARLEY_TRACE=" + path).succeeds()
	if !isFinished(holdsRounds(t, path, 1, 22)) {
		t.Error("the trace is not finished")
	}
}

// awaitInRecv waits until the trace shows every rank in a Recv.
func (l *launched) awaitInRecv(path string) {
	l.await("each rank's last call is in the file", func() bool {
		tr := must(trace.Open(path))
		return !slices.ContainsFunc(tr.Ranks, func(r trace.Rank) bool {
			return len(r.Calls) == 0 || tr.Sites[r.Calls[len(r.Calls)-1].Site].Call != "Recv"
		})
	})
}

func TestATraceIsWrittenAsTheJobRuns(t *testing.T) {
	t.Parallel()
	path := tracePath(t)
	l := parleyRun(t, "-n 2 --trace "+path, rankArgs("round", "50", "block")...).start()
	l.awaitPIDs(2)
	l.awaitInRecv(path)
	l.signal(syscall.SIGKILL)
	if l.exits(-1); !holdsRounds(t, path, 2, 50).Cut {
		t.Error("the trace of a launcher that was killed is not marked as cut")
	}
}

func TestATraceThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	t.Parallel()
	path := tracePath(t)
	missing := filepath.Join(path, "x")
	parleyRun(t, "--trace "+missing, "echo", "started").exits(1).prints().complains("cannot write the trace " + missing + ": no such file")
	prepare(t, rankArgs("sum")).setenv("PARLEY_TRACE=" + missing).exits(1).prints().complains("cannot write the trace")
	parleyRun(t, "--trace=", "true").exits(1).complains("want the name of a file")
	parleyRun(t, "-n 1", append([]string{"env", "PARLEY_TRACE=" + path}, rankArgs("sum")...)...).exits(1).complains("use parley run --trace")

	if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	parleyRun(t, "--trace "+path, "no-such-program").exits(127)
	parleyRun(t, "--trace "+path, "true").exits(1).complains("never joined")
	parleyRun(t, "--trace "+path, "cat", path).exits(1).complains("would replace")
	prepare(t, []string{self(), "solve", "--trace", path, path}).exits(1).complains("would replace")
	prepare(t, []string{self(), "bench", "--trace", path, "--json", path}).exits(1).complains("would replace")
	if got := string(must(os.ReadFile(path))); got != "earlier" {
		t.Errorf("the earlier file now holds %q", got)
	}
}

func TestAFullDiskFailsTheCommand(t *testing.T) {
	if race.Enabled {
		t.Skip("filling it takes too long under the race detector")
	}
	t.Parallel()
	path := tracePath(t)
	// The limit, in blocks of 512 or 1024 bytes, leaves room for the spool and not for the trace.
	full := prepare(t, sh(`ulimit -f 2048; exec "$@"`, runArgs("-n 1 --trace "+path, rankArgs("round", "500000")...)...))
	if full.exits(1).complains("cannot write the trace", "file too large"); !must(trace.Open(path)).Cut {
		t.Error("the trace is not marked as cut")
	}
}

func TestBenchWritesATraceForEachJob(t *testing.T) {
	t.Parallel()
	path := tracePath(t)
	prepare(t, []string{self(), "bench", "gauss", "--quick", "--size", "16", "-n", "1,2", "--trace", path}).exits(0)
	for ranks := 1; ranks <= 2; ranks++ {
		if tr := must(trace.Open(strings.TrimSuffix(path, ".trace") + fmt.Sprintf("-%d.trace", ranks))); len(tr.Ranks) != ranks || !isFinished(tr) || !slices.Contains(tr.Command, "--quick") {
			t.Errorf("the trace of %d ranks has %d, is not finished, or is of %q", ranks, len(tr.Ranks), tr.Command)
		}
	}
}

func TestALongTraceTakesNoMoreMemory(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector's memory hides the trace's")
	}
	t.Parallel()
	path := tracePath(t)
	peaks := func(rounds string) (kib [2]int) {
		l := parleyRun(t, "-n 1 --trace "+path, rankArgs("round", rounds, "block")...).start()
		for i, pid := range append(l.awaitPIDs(1), l.Process.Pid) {
			kib[i] = must(strconv.Atoi(strings.TrimSuffix(procStatus(pid, "VmHWM"), " kB")))
		}
		l.signal(syscall.SIGINT)
		l.exits(130)
		return kib
	}
	short, long := peaks("1"), peaks("3000000")
	if size := int(must(os.Stat(path)).Size() >> 10); max(long[0]-short[0], long[1]-short[1]) > size/3 {
		t.Errorf("a trace of %d KiB takes the rank and the launcher from %v to %v KiB", size, short, long)
	}
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRanksFindEachOther(t *testing.T) {
	t.Parallel()
	sum := rankArgs("sum")
	parleyRun(t, "-n 1", sum...).succeeds().prints("1 ranks sum to 0")
	parleyRun(t, "-n 5", sum...).succeeds().prints("5 ranks sum to 10")
	parleyRun(t, "-n 5 --goroutines", sum...).succeeds().prints("5 ranks sum to 10")
	parleyRun(t, "-n 2", slices.Concat(sum, []string{":", "-n", "2"}, sh(`"$@"; true`, sum...))...).succeeds().prints("4 ranks sum to 6")
	prepare(t, sum).setenv("PARLEY_GOROUTINES=3").succeeds().prints("3 ranks sum to 3")
	parleyRun(t, "", sum...).setenv("PARLEY_GOROUTINES=7").succeeds().prints("7 ranks sum to 21")
}

func TestARanksChildIsAJobOfItsOwn(t *testing.T) {
	t.Parallel()
	parleyRun(t, "-n 2", rankArgs("parent")...).setenv("PMI_SIZE=4").succeeds().prints("1 ranks sum to 0", "1 ranks sum to 0")
}

func TestAFailingRankEndsTheJobAndIsNamed(t *testing.T) {
	const hideStatus, lingerAfter = `"$@"; true`, `"$@"; sleep 600`
	for _, c := range []struct {
		name, flags, script string
		how                 string
		status              int
		want                []string
	}{
		{"exit 3", "", "", "exit 3", 3, []string{"rank 1 exited with status 3"}},
		{"status delayed", "", "", "exit-slowly", 3, []string{"rank 1 exited with status 3"}},
		{"exit 0", "", "", "exit 0", 1, []string{"rank 1 exited without finalizing"}},
		{"killed", "", "", "kill", 137, []string{"rank 1 was killed by signal 9"}},
		{"error", "", "", "error", 1, []string{"rank 1 aborted", "the mesh is upside down"}},
		{"panic", "", "", "panic", 2, []string{"rank 1 aborted", "out of cheese", "failOnRankOne"}},
		{"abort 256", "", "", "abort 256", 1, []string{"rank 1 aborted"}},
		{"abort 42", "", "", "abort 42", 42, []string{"rank 1 aborted"}},
		{"every rank at once", "", "", "all-fail", 1, []string{"everyone's error"}},
		{"status hidden by a script", "", hideStatus, "exit 3", 1, []string{"rank 1 exited without finalizing"}},
		{"abort hidden by a script", "", hideStatus, "abort 42", 42, []string{"rank 1 aborted"}},
		{"script lingers", "", lingerAfter, "exit 3", 1, []string{"rank 1 exited without finalizing"}},
		{"goroutine panics", "--goroutines", "", "panic", 2, []string{"rank 1 aborted", "out of cheese"}},
		{"goroutine aborts", "--goroutines", "", "abort 256", 1, []string{"rank 1 aborted"}},
		{"goroutine exits", "--goroutines", "", "exit 0", 1, []string{"exited without finalizing"}},
		{"every goroutine at once", "--goroutines", "", "all-fail", 1, []string{"everyone's error"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			program := rankArgs("fail", strings.Fields(c.how)...)
			if c.script != "" {
				program = sh(c.script, program...)
			}
			l := parleyRun(t, "-n 3 "+c.flags, program...).start()
			awaitGone(t, l.awaitPIDs(3)...)
			l.exits(c.status).complains("parley: ").complains(c.want...)
		})
	}
}

func TestAScriptPassesOnItsRanksStatus(t *testing.T) {
	t.Parallel()
	atBest(t, 0, func(time.Duration) error {
		l := parleyRun(t, "-n 3", sh(`"$@"; exit $?`, rankArgs("fail", "exit", "3")...)...).start()
		awaitGone(t, l.awaitPIDs(3)...)
		if status := l.wait(); status != 3 {
			return fmt.Errorf("the status is %d", status)
		}
		return l.complains("parley: ").lacks("rank 1 exited with status 3")
	})
}

func TestAFailureIsReportedWithoutALauncher(t *testing.T) {
	t.Parallel()
	prepare(t, rankArgs("fail", "abort", "256")).exits(1).complains("rank 0 aborted")
	prepare(t, rankArgs("fail", "all-fail")).setenv("PARLEY_GOROUTINES=4").exits(1).complains("everyone's error")
	prepare(t, rankArgs("compute")).setenv("PARLEY_TIMEOUT=30ms").exits(124).complains("timed out after 30ms")
	prepare(t, rankArgs("sum")).setenv("OMPI_COMM_WORLD_SIZE=4").exits(1).complains("OMPI_COMM_WORLD_SIZE=4").prints()
}

func TestATimeoutAsksOnlyThoseWhoJoinedWhatTheyWaitFor(t *testing.T) {
	t.Parallel()
	wrapped := sh(`trap 'echo the wrapper got SIGQUIT' QUIT; "$@"; true`, rankArgs("block")...)
	atBest(t, 300*time.Millisecond, func(timeout time.Duration) error {
		l := parleyRun(t, fmt.Sprint("-n 2 --timeout ", timeout), wrapped...).exits(124).complains("timed out")
		if strings.Contains(l.stdout.String(), "wrapper") {
			t.Fatal("SIGQUIT reached a process that had not joined")
		}
		return l.lacks(bothWait)
	})
}

// bothWait is what two ranks of the program block say when they are asked.
const bothWait = "(?s)with tag 99.*with tag 99"

func TestARankThatNeverJoinsDoesNotHangTheOthers(t *testing.T) {
	t.Parallel()
	for _, delays := range [][2]string{{"0", "0.1"}, {"0.1", "0"}} {
		programs := slices.Concat(sh("sleep "+delays[0]+`; exec "$@"`, rankArgs("sum")...), []string{":", "sleep", delays[1]})
		parleyRun(t, "", programs...).exits(1).complains("rank 1 exited without joining")
	}
}

func TestARankRunsOnlyOneMPIProgram(t *testing.T) {
	t.Parallel()
	parleyRun(t, "-n 1", sh(`"$@" && "$@"`, rankArgs("sum")...)...).exits(1).prints("1 ranks sum to 0").complains("only one MPI program")
}

func TestAFailureAfterFinalizingLetsTheOthersFinish(t *testing.T) {
	t.Parallel()
	proceed := filepath.Join(t.TempDir(), "proceed")
	script := `"$@"; [ $PARLEY_RANK = 0 ] || { echo pid $$; exit 4; }; until [ -e "$PROCEED" ]; do sleep 0.01; done; echo saved`
	l := parleyRun(t, "-n 2", sh(script, rankArgs("sum")...)...).setenv("PROCEED=" + proceed).start()
	failed := l.awaitPIDs(1)[0]
	l.await("the launcher has seen the exit", func() bool { return procStatus(failed, "State") == "" })
	if err := os.WriteFile(proceed, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	l.exits(4).complains("rank 1 exited with status 4").awaitOutput("saved", 1)
}

func TestLinesStayWholeAndArriveDespiteAnAbort(t *testing.T) {
	t.Parallel()
	const ranks, lines = 8, 10
	l := parleyRun(t, fmt.Sprint("-n ", ranks), rankArgs("long-lines", fmt.Sprint(lines))...).exits(5)
	var want []string
	for rank := range ranks {
		for i := range lines {
			want = append(want, longLine(rank, i))
		}
		want = append(want, fmt.Sprint("half a line from ", rank))
		l.complains(fmt.Sprintf("half a complaint from %d\n", rank))
	}
	l.prints(want...).complains("\nparley: rank 3 aborted")
}

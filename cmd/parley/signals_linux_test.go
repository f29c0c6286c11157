package main

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"
)

// sleepBehindScript prints two process ids: the shell's and its child's.
const sleepBehindScript = `echo pid $$; sh -c 'echo pid $$; exec sleep 600'; true`

func TestEndingTheLauncherEndsEveryRank(t *testing.T) {
	t.Parallel()
	for _, ranks := range []struct {
		name    string
		program []string
		pids    int // for each rank
	}{
		{"blocked", rankArgs("block"), 1},
		{"computing", rankArgs("compute"), 1},
		{"behind a script", sh(`echo pid $$; "$@"; true`, rankArgs("block")...), 2},
		{"without MPI behind a script", sh(sleepBehindScript), 2},
		{"ignoring signals", sh(`trap '' INT TERM; exec 3>&- 9>&-; ` + sleepBehindScript), 2},
		{"in a session of their own", sh(`echo pid $$; setsid "$@"; true`, rankArgs("block")...), 2},
	} {
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
			t.Run(ranks.name+"/"+sig.String(), func(t *testing.T) {
				t.Parallel()
				l := parleyRun(t, "-n 2", ranks.program...).start()
				pids := l.awaitPIDs(2 * ranks.pids)
				l.signal(sig)
				awaitGone(t, append(pids, l.Process.Pid)...)
				if sig != syscall.SIGKILL {
					l.exits(128 + int(sig))
				}
			})
		}
	}
}

func TestAJobThatResistsEndsWithinTwoSeconds(t *testing.T) {
	t.Parallel()
	atBest(t, 0, func(time.Duration) error {
		l := parleyRun(t, "-n 2", sh(`trap '' TERM; `+sleepBehindScript)...).start()
		pids, start := l.awaitPIDs(4), time.Now()
		l.signal(syscall.SIGTERM)
		if awaitGone(t, append(pids, l.Process.Pid)...); time.Since(start) > 2*time.Second {
			return fmt.Errorf("it took %v", time.Since(start))
		}
		return nil
	})
}

func TestSignalsReachEveryRank(t *testing.T) {
	t.Parallel()
	script := `trap 'echo usr1' USR1; trap 'echo hup; exit' HUP; echo ready; while :; do sleep 0.01; done 2>/dev/null`
	atBest(t, 0, func(time.Duration) error {
		l := parleyRun(t, "-n 2", sh(script)...).start()
		l.awaitOutput("ready", 2)
		l.signal(syscall.SIGUSR1)
		l.awaitOutput("usr1", 2)
		l.signal(syscall.SIGHUP)
		if lines := l.exits(129).complains("signal 1 (hangup)").lines(); len(lines) < 6 {
			return fmt.Errorf("within their grace the ranks print only %q", lines)
		}
		l.prints("ready", "ready", "usr1", "usr1", "hup", "hup")
		return nil
	})
}

func TestAJobUnderNohupSurvivesAHangup(t *testing.T) {
	t.Parallel()
	l := prepare(t, sh(`trap '' HUP; exec "$@"`, runArgs("-n 1", sh(sleepBehindScript)...)...)).start()
	l.awaitPIDs(2)
	l.signal(syscall.SIGHUP)
	l.signal(syscall.SIGTERM)
	l.exits(143)
}

// suspendAndResume checks that the processes stop and continue with the launcher.
func (l *launched) suspendAndResume(pids []int) {
	l.t.Helper()
	l.signal(syscall.SIGTSTP)
	l.await("all have stopped", func() bool {
		return !slices.ContainsFunc(pids, func(pid int) bool { return !stopped(pid) })
	})
	l.signal(syscall.SIGCONT)
	l.await("all run again", func() bool { return !slices.ContainsFunc(pids, stopped) })
}

func TestSuspendingTheLauncherSuspendsTheRanks(t *testing.T) {
	t.Parallel()
	l := parleyRun(t, "-n 2", sh(sleepBehindScript)...).start()
	pids := append(l.awaitPIDs(4), l.Process.Pid)
	l.suspendAndResume(pids)
	l.signal(syscall.SIGTERM)
	l.exits(143)
}

func TestWhatARankLeavesRunningIsKilled(t *testing.T) {
	t.Parallel()
	l := parleyRun(t, "-n 2", sh(`sleep 600 >/dev/null 2>&1 & echo pid $!`)...).succeeds()
	awaitGone(t, l.awaitPIDs(2)...)
}

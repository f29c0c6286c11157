//go:build unix

package wireup

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/parley-mpi/parley/internal/trace"
)

// recordCalls has a rank record n calls, of about a kilobyte each.
func recordCalls(j *Job, n int) {
	spool, thread := j.Trace.Spools[0], new(trace.Thread)
	e := trace.NewEncoder(spool)
	for range n {
		e.Begin(thread, &trace.Entry{Time: spool.Now(), Site: e.Site(trace.Site{Call: fmt.Sprintf("%1000d", j.Rank)})})
		e.End(thread, spool.Now())
	}
}

func TestMachinesSendTheirTraceToTheHub(t *testing.T) {
	t.Parallel()
	const machines, calls = "aabbc", 1500 // which go round a spool
	for _, ending := range []string{"leave", "abort", "kill"} {
		path := filepath.Join(t.TempDir(), "job.trace")
		tm := newDoor(t, len(machines), testSecret+"PARLEY_TRACE="+path).team(machines).joined(machines)
		for _, p := range tm {
			p.answers(fmt.Sprint("record ", calls), "recorded")
		}
		switch ending {
		case "leave":
			tm.succeed()
		case "abort":
			tm[3].ask("abort 42")
			tm.fail(42, patience, "rank 3 aborted")
		case "kill": // the leader of a machine, whose collector goes with it
			check(t, tm[4].Process.Kill())
			tm.fail(1, patience, "rank 4 on")
		}
		tr, err := trace.Open(path)
		check(t, err)
		if tr.Cut && ending == "leave" || !tr.Cut && ending == "kill" {
			t.Errorf("%s: cut is %v", ending, tr.Cut)
		}
		for rank, r := range tr.Ranks {
			// A job that fails waits only so long for the rest, but a full spool has been sent.
			if n := len(r.Calls); n < calls/4 || n != calls && !tr.Cut || tr.Sites[r.Calls[n-1].Site].Call != fmt.Sprintf("%1000d", rank) {
				t.Errorf("%s: rank %d has %d calls, or another rank's", ending, rank, n)
			}
		}
	}
}

func TestATraceThatCannotBeWrittenStopsTheStart(t *testing.T) {
	t.Parallel()
	newDoor(t, 2, testSecret+"PARLEY_TRACE="+t.TempDir()).team("ab").fail(1, patience, "it is a folder")
	d := newDoor(t, 2, testSecret)
	team{d.rank(0, "a", ""), d.rank(1, "b", "PARLEY_TRACE=x")}.fail(1, patience, "PARLEY_TRACE is set for some ranks")
}

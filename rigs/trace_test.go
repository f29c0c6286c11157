//go:build rigs && linux

package rigs

import (
	"path/filepath"
	"testing"

	"github.com/parley-mpi/parley/internal/rig"
	"github.com/parley-mpi/parley/internal/trace"
)

// checkTrace checks that the probe's four ranks on h1 and h2 have all met, at one time.
func checkTrace(t *testing.T, path string, finished bool) {
	t.Helper()
	tr, err := trace.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if finished && tr.Cut || len(tr.Ranks) != 4 || len(tr.Hosts) != 2 || tr.Hosts[1].Name != "h2" || tr.Network != "TCP" {
		t.Fatalf("got %d ranks on %v over %q, cut: %v", len(tr.Ranks), tr.Hosts, tr.Network, tr.Cut)
	}
	for i, r := range tr.Ranks {
		if r.Finished != finished && i == 3 || len(r.Events) == 0 {
			t.Fatalf("rank %d has %d events, finished: %v", i, len(r.Events), r.Finished)
		}
	}
	doubt := tr.Hosts[0].Doubt + tr.Hosts[1].Doubt
	for i, a := range tr.Ranks {
		for j, b := range tr.Ranks {
			if early := a.Calls[a.Events[0].Call].Begin - b.Calls[b.Events[0].Call].End; early > doubt {
				t.Errorf("rank %d leaves the first collective %v before rank %d enters it", j, early, i)
			}
		}
	}
}

func TestATraceUnderHydra(t *testing.T) {
	t.Parallel()
	program := mpiLauncher(t, "RIG_HYDRA", "mpiexec.hydra")
	r := rig.New(t, rig.Config{Hosts: 2, SSH: true})
	// The file is in a folder of h1's own, and the clock of h2's ranks is a day ahead.
	const ahead = `[ $(hostname) = h1 ] || set -- unshare --time --monotonic 86400 --fork "$@"; exec "$@"`
	hydra := func(args ...string) *rig.Cmd {
		flags := []string{"-launcher", "ssh", "-hosts", "h1:2,h2:2", "-n", "4", "sh", "-c", ahead, "sh", probe(t)}
		return r.Hosts[0].Command(program, append(flags, args...)...).Setenv("PARLEY_TRACE=/tmp/job.trace")
	}
	path := r.Hosts[0].Path(filepath.Join("/tmp", "job.trace"))
	hydra().Exits(0)
	checkTrace(t, path, true)
	namesOnce(t, hydra("abort", "3").Exits(4).Stderr(), "rank 3 aborted")
	checkTrace(t, path, false)
}

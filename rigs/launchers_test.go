//go:build rigs && linux

package rigs

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/rig"
)

const (
	// deathLimit is the time within which a dead rank must end all others, on a machine however
	// loaded. It is less than any silence takes to show.
	deathLimit = 10 * time.Second
	// silenceLimit is the same for a silent host, in a job that has shortSilence.
	silenceLimit = 20 * time.Second
	shortSilence = "PARLEY_SILENCE_TIMEOUT=20s"
	// silentH3 matches the hub's report, and the transport's, which may come first.
	silentH3 = `host h3 \(ranks 4-5\) has gone silent|lost its connection to rank [45] on h3`
)

// mpiLauncher returns the program that the variable names, or else Debian's.
func mpiLauncher(t *testing.T, variable, debian string) string {
	program := cmp.Or(os.Getenv(variable), debian)
	rig.Need(t, program)
	return program
}

// namesOnce checks that the text has one message of Parley's, which matches want.
func namesOnce(t *testing.T, text, want string) {
	t.Helper()
	if strings.Count(text, "parley: ") != 1 || !regexp.MustCompile(want).MatchString(text) {
		t.Errorf("got %q, want one message with %q", text, want)
	}
}

// awaitNoProbe checks that in time no host runs a rank, whatever its launcher does.
func awaitNoProbe(t *testing.T, r *rig.Rig, limit time.Duration) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for _, h := range r.Hosts {
		for slices.ContainsFunc(h.Processes(), func(p rig.Process) bool { return p.Args[0] == probe(t) }) {
			if time.Now().After(deadline) {
				t.Fatalf("%s still has a rank after %v", h.Name, limit)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func TestHydra(t *testing.T) {
	t.Parallel()
	program := mpiLauncher(t, "RIG_HYDRA", "mpiexec.hydra")
	r := rig.New(t, rig.Config{Hosts: 3, SSH: true})
	hydra := func(flags string, args ...string) *rig.Cmd {
		return r.Hosts[0].Command(program, append(strings.Fields("-launcher ssh -hosts h1:2,h2:2,h3:2 "+flags), args...)...)
	}
	hydra("-n 6", probe(t)).Exits(0).AwaitStdout("6 ranks on 3 hosts sum to 15\n")
	hydra("-n 9 -pmi-port", probe(t)).Exits(0).AwaitStdout("9 ranks on 3 hosts sum to 36\n")
	hydra("-n 2", probe(t)).Exits(0).AwaitStdout("2 ranks on 1 hosts sum to 1\n")
	hydra("-n 2 -ppn 1", parley(t), "bench", "--quick", "--size", "1KiB", "--plaintext", "--json", "-").Exits(0).AwaitStdout(`"latency"`)
	namesOnce(t, hydra("-n 6", probe(t), "abort", "3").Exits(4).Stderr(), "rank 3 aborted")
	namesOnce(t, hydra("-n 6", probe(t), "hang").Setenv("PARLEY_STRICT=1").Exits(1).Stderr(), "deadlock")

	late := hydra("-n 6", "sh", "-c", `[ $PMI_RANK = 3 ] && exec sleep 60; exec "$0"`, probe(t)).Setenv("PARLEY_START_TIMEOUT=3s")
	namesOnce(t, late.Exits(1).Stderr(), "rank 3 did not join the job within 3s")
	r.AwaitIdle(rig.Patience)

	job := hydra("-n 6", probe(t), "talk").Start().AwaitStdout("6 ranks")
	killRank(t, r.Hosts[1], "PMI_RANK=3")
	awaitNoProbe(t, r, deathLimit)
	if job.Wait() == 0 {
		t.Error("the job has succeeded")
	}
}

func killRank(t *testing.T, h *rig.Host, entry string) {
	t.Helper()
	process, err := os.FindProcess(h.ProcessWith(entry).PID)
	if err != nil || process.Kill() != nil {
		t.Fatalf("cannot kill the process with %s", entry)
	}
}

func TestHydraWithASilentHost(t *testing.T) {
	t.Parallel()
	program := mpiLauncher(t, "RIG_HYDRA", "mpiexec.hydra")
	r := rig.New(t, rig.Config{Hosts: 3, SSH: true})
	job := r.Hosts[0].Command(program, "-launcher", "ssh", "-hosts", "h1:2,h2:2,h3:2", "-n", "6", probe(t), "sleep", "1h")
	job.Setenv(shortSilence).Start().AwaitStdout("6 ranks")
	r.Hosts[2].Unplug()
	awaitNoProbe(t, r, silenceLimit)
	namesOnce(t, job.Exits(1).Stderr(), silentH3)
}

func TestOpenMPI(t *testing.T) {
	t.Parallel()
	program := mpiLauncher(t, "RIG_MPIRUN", "mpirun.openmpi")
	mpirun := func(r *rig.Rig, flags string, args ...string) *rig.Cmd {
		// The hosts seem to have the same two cores, on which ranks would pile up.
		flags = "--allow-run-as-root --oversubscribe --bind-to none --host h1:2,h2:2 " + flags
		return r.Hosts[0].Command(program, append(strings.Fields(flags), args...)...)
	}
	r := rig.New(t, rig.Config{Hosts: 2, SSH: true, SharedHome: true})
	mpirun(r, "-n 2", probe(t)).Exits(0).AwaitStdout("2 ranks on 1 hosts sum to 1\n")
	if _, err := os.Stat(filepath.Join(r.Home, ".parley")); err == nil {
		t.Error("a job on one host has made a secret")
	}
	mpirun(r, "-n 4 --map-by node", probe(t)).Exits(0).AwaitStdout("4 ranks on 2 hosts sum to 6\n")
	namesOnce(t, mpirun(r, "-n 4", probe(t), "abort", "3").Exits(4).Stderr(), "rank 3 aborted")

	r = rig.New(t, rig.Config{Hosts: 2, SSH: true})
	mpirun(r, "-n 4 -x PARLEY_START_TIMEOUT=8s", probe(t)).Exits(1).AwaitStderr("without a shared home, set PARLEY_RENDEZVOUS")
	mpirun(r, "-n 4 -x PARLEY_RENDEZVOUS=h1 -x PARLEY_SECRET", probe(t)).Setenv(sharedSecret).Exits(0).AwaitStdout("4 ranks on 2 hosts sum to 6\n")
}

//go:build rigs && linux

package rigs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/rig"
)

const slurmConfig = `ClusterName=rig
SlurmctldHost=h1
SlurmUser=root
AuthInfo=socket=DIR/munge.sock
StateSaveLocation=/tmp
SlurmdSpoolDir=/tmp/spool
SlurmctldPidFile=/tmp/slurmctld.pid
SlurmdPidFile=/tmp/slurmd.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=h[1-2] CPUs=2
PartitionName=all Nodes=ALL Default=YES
`

// startSlurm makes a cluster of the rig's two hosts, and returns a way to run
// commands on the first. Its first argument is split at spaces.
func startSlurm(t *testing.T, r *rig.Rig) func(command string, args ...string) *rig.Cmd {
	rig.Need(t, "munged", "slurmctld", "slurmd", "srun")
	config := "SLURM_CONF=" + r.WriteFile("slurm.conf", strings.ReplaceAll(slurmConfig, "DIR", r.Dir))
	r.WriteFile("cgroup.conf", "CgroupPlugin=cgroup/v1\n") // slurmd loads one, though nothing here uses it
	slurm := func(command string, args ...string) *rig.Cmd {
		words := append(strings.Fields(command), args...)
		return r.Hosts[0].Command(words[0], words[1:]...).Setenv(config)
	}
	await := func(what, command string, args ...string) {
		for deadline := time.Now().Add(rig.Patience); slurm(command, args...).Wait() != 0; time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s does not come up", what)
			}
		}
	}
	socket := filepath.Join(r.Dir, "munge.sock")
	slurm("mungekey -c -k /tmp/key").Exits(0)
	slurm("munged -F -f --key-file=/tmp/key --pid-file=/tmp/munged.pid --seed-file=/tmp/seed --socket=" + socket).Start()
	await("munged", "test -S", socket)
	slurm("slurmctld -D").Start()
	for _, h := range r.Hosts {
		h.Command("slurmd", "-D").Setenv(config).Start()
	}
	await("Slurm", "sh -c", `[ "$(timeout 2 sinfo -h -t idle -o %D)" = 2 ]`)
	return slurm
}

func TestSlurm(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Config{Hosts: 2, SharedHome: true})
	slurm := startSlurm(t, r)
	for _, srun := range []string{"srun --mpi=pmi2", "srun --mpi=none"} {
		slurm(srun+" -N1 -n2", probe(t)).Exits(0).AwaitStdout("2 ranks on 1 hosts sum to 1\n")
		if _, err := os.Stat(filepath.Join(r.Home, ".parley")); err == nil {
			t.Errorf("%s has made a secret where it needs none", srun)
		}
		slurm(srun+" -N2 -n4", probe(t)).Exits(0).AwaitStdout("4 ranks on 2 hosts sum to 6\n")
		slurm(srun+" -N2 -n7 --overcommit -m cyclic", probe(t)).Exits(0).AwaitStdout("7 ranks on 2 hosts sum to 21\n")
		slurm(srun+" -N2 -n2", parley(t), "bench", "--quick", "--size", "1KiB", "--json", "-").Exits(0).AwaitStdout(`"latency"`)
		namesOnce(t, slurm(srun+" -N2 -n4", probe(t), "abort", "2").Exits(4).Stderr(), "rank 2 aborted")

		// Without --kill-on-bad-exit, Slurm would let the others run on.
		job := slurm(srun+" -N2 -n4", probe(t), "talk").Start().AwaitStdout("4 ranks")
		killRank(t, r.Hosts[1], "SLURM_PROCID=3")
		awaitNoProbe(t, r, deathLimit)
		if job.Wait() == 0 {
			t.Error("the job has succeeded")
		}
		namesOnce(t, job.Stderr(), "rank 3 on h2 died")
	}

	script, err := os.ReadFile("../deploy/job.sbatch")
	if err != nil {
		t.Fatal(err)
	}
	output := filepath.Join(r.Dir, "output")
	slurm("sbatch --wait --output", output, r.WriteFile("job.sbatch", string(script)), probe(t)).Exits(0)
	if got, err := os.ReadFile(output); string(got) != "4 ranks on 2 hosts sum to 6\n" {
		t.Errorf("the batch job wrote %q, %v", got, err)
	}
}

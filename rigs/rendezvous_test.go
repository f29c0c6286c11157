//go:build rigs && linux

package rigs

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/parley-mpi/parley/internal/rig"
)

const sharedSecret = "PARLEY_SECRET=correct-horse-battery-staple"

// A crew is the ranks of a job that the test itself has started.
type crew []*rig.Cmd

// startCrew starts so many ranks on each host, with torchrun's variables.
func startCrew(r *rig.Rig, each int, env string, command func(rank int) []string) (c crew) {
	for rank := range each * len(r.Hosts) {
		args := command(rank)
		c = append(c, r.Hosts[rank/each].Command(args[0], args[1:]...).Setenv(strings.Fields(fmt.Sprintf(
			"RANK=%d WORLD_SIZE=%d LOCAL_RANK=%d LOCAL_WORLD_SIZE=%d MASTER_ADDR=h1 MASTER_PORT=29500 %s",
			rank, each*len(r.Hosts), rank%each, each, env))...).Start())
	}
	return c
}

func probing(t *testing.T, args ...string) func(int) []string {
	return func(int) []string { return append([]string{probe(t)}, args...) }
}

// exit checks the status of the ranks that are not killed, and returns all that they have said.
func (c crew) exit(t *testing.T, want int) (said string) {
	t.Helper()
	for rank, cmd := range c {
		if status := cmd.Wait(); status != want && (status != -1 || want == 0) {
			t.Errorf("rank %d exits with %d, want %d", rank, status, want)
		}
		said += cmd.Stderr()
	}
	return said
}

func (c crew) prints(t *testing.T, want string) {
	t.Helper()
	if said := c.exit(t, 0); said != "" || !strings.HasPrefix(c[0].Stdout(), want) {
		t.Errorf("the job prints %q and says %q, want %q", c[0].Stdout(), said, want)
	}
}

func TestTorchrunVariables(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Config{Hosts: 3, SharedHome: true})
	const answer = "6 ranks on 3 hosts sum to 15\n"
	first, second := startCrew(r, 2, "", probing(t)), startCrew(r, 1, "MASTER_PORT=29501 PARLEY_PLAINTEXT=1", probing(t))
	first.prints(t, answer)
	second.prints(t, "3 ranks on 3 hosts sum to 3\n")
	startCrew(r, 2, "TORCHELASTIC_RUN_ID=none TORCHELASTIC_USE_AGENT_STORE=True PARLEY_IFACE=eth0", probing(t)).prints(t, answer)
	// A script may run one program after another.
	startCrew(r, 2, "", func(int) []string { return []string{"sh", "-c", `"$0" && "$0"`, probe(t)} }).prints(t, answer+answer)
	namesOnce(t, startCrew(r, 2, "PARLEY_STRICT=1", probing(t, "hang")).exit(t, 1), "deadlock")
	namesOnce(t, startCrew(r, 2, "PARLEY_TRANSPORT=shm", probing(t)).exit(t, 1), "the transport shm cannot join h1 and")

	for _, victim := range []int{0, 3} {
		c := startCrew(r, 2, "", probing(t, "talk"))
		c[0].AwaitStdout(answer)
		c[victim].Signal(syscall.SIGKILL)
		r.AwaitIdle(deathLimit)
		namesOnce(t, c.exit(t, 1), fmt.Sprintf("rank %d on %s died", victim, r.Hosts[victim/2].Name))
	}
}

// The pods get the variables of the manifest, and no home.
func TestKubernetesVariables(t *testing.T) {
	t.Parallel()
	manifest, err := os.ReadFile("../deploy/kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"HOME=/proc"}
	for _, entry := range regexp.MustCompile(`- name: (\w+).*\n +value: "(.*)"`).FindAllStringSubmatch(string(manifest), -1) {
		env = append(env, entry[1]+"="+entry[2])
	}
	r := rig.New(t, rig.Config{Hosts: 4})
	r.WriteFile("hosts", r.Hosts[0].Address+" parley-0.parley\n")
	pods := func(more ...string) (c crew) {
		for index, h := range r.Hosts {
			c = append(c, h.Command(probe(t)).Setenv(env...).Setenv(more...).Setenv(fmt.Sprint("JOB_COMPLETION_INDEX=", index)).Start())
		}
		return c
	}
	pods(sharedSecret).prints(t, "4 ranks on 4 hosts sum to 6\n")
	if said := pods().exit(t, 1); strings.Count(said, "give every rank the same PARLEY_SECRET") != 4 {
		t.Errorf("without a secret, the pods say %q", said)
	}
}

func TestARendezvousWithACutLink(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		a, b   int
		action []string
		want   string
	}{
		"to the hub, when idle": {0, 2, []string{"sleep", "1h"}, silentH3},
		"to the hub, in use":    {0, 2, []string{"talk"}, silentH3},
		"between others":        {1, 2, []string{"talk"}, " on h"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, rig.Config{Hosts: 3})
			ranks := startCrew(r, 2, sharedSecret+" "+shortSilence, probing(t, c.action...))
			ranks[0].AwaitStdout("6 ranks")
			r.Cut(r.Hosts[c.a], r.Hosts[c.b])
			r.AwaitIdle(silenceLimit)
			ranks.exit(t, 1)
			// The far side of the cut may have its own say.
			namesOnce(t, ranks[:4].exit(t, 1), c.want)
		})
	}
}

func TestAComputingRankIsNotSilent(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Config{Hosts: 2})
	startCrew(r, 1, sharedSecret+" PARLEY_SILENCE_TIMEOUT=5s", probing(t, "compute", "7s")).prints(t, "2 ranks on 2 hosts sum to 1\n")
}

func TestAnARM64RankAtARendezvous(t *testing.T) {
	t.Parallel()
	rig.Need(t, "qemu-aarch64-static")
	r := rig.New(t, rig.Config{Hosts: 2})
	emulated := build(t, "../internal/rig/probe", "arm64")
	c := startCrew(r, 2, sharedSecret, func(rank int) []string {
		if rank == 3 { // which shares memory with one rank, and calls the others
			return []string{"qemu-aarch64-static", emulated, "where"}
		}
		return []string{probe(t), "where"}
	})
	c.prints(t, "4 ranks on 2 hosts sum to 6\n")
	c[3].AwaitStdout("3 h2 arm64\n")
}

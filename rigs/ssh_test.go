//go:build rigs && linux

package rigs

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/rig"
)

// A cluster is a rig with sshd, whose first host alone has the programs.
type cluster struct {
	*rig.Rig
	t testing.TB
}

func newCluster(t testing.TB, config rig.Config) cluster {
	programs := []string{parley(t), probe(t)}
	config.SSH = true
	c := cluster{rig.New(t, config), t}
	c.install(programs...)
	return c
}

func (c cluster) install(programs ...string) {
	c.Hosts[0].Command("cp", append(programs, "/tmp")...).Exits(0)
}

// run prepares parley run on the first host, with arguments split at spaces.
func (c cluster) run(args string, more ...string) *rig.Cmd {
	return c.Hosts[0].Command("/tmp/parley", slices.Concat([]string{"run"}, strings.Fields(args), more)...)
}

// cached returns the names of the files in a host's cache.
func (c cluster) cached(h *rig.Host) string {
	names := strings.Fields(h.Command("find", ".cache/parley", "-type", "f", "-printf", "%f\n").Exits(0).Stdout())
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}

// prints checks that the command succeeds in silence but for these lines, which
// may come in any order.
func (c cluster) prints(cmd *rig.Cmd, want ...string) {
	c.t.Helper()
	got := strings.Split(strings.TrimSuffix(cmd.Exits(0).Stdout(), "\n"), "\n")
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || cmd.Stderr() != "" {
		c.t.Fatalf("printed %q, want %q and no complaint", got, want)
	}
}

const sixOnThree = "6 ranks on 3 hosts sum to 15"

func TestSSHRunsAJobOnHostsThatHaveNothing(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 3})
	c.prints(c.run("-H h[1-3]:2 /tmp/probe"), sixOnThree)
	c.AwaitIdle(deathLimit)
	if got := c.cached(c.Hosts[2]); got != "parley probe" {
		t.Errorf("the cache holds %q", got)
	}

	// At this rate, copying anything again would take minutes.
	c.Hosts[1].Shape("500kbit")
	arch := " " + runtime.GOARCH
	c.prints(c.run("--cyclic -n 3 --hostfile", c.WriteFile("nodes", "h3 slots=2\r\nroot@10.77.0.2\r\n"), "/tmp/probe", "where"),
		"3 ranks on 2 hosts sum to 3", "0 h3"+arch, "1 h2"+arch, "2 h3"+arch)
}

func TestSSHCopesWithAnyLoginShellAndItsChatter(t *testing.T) {
	shells := []string{"tcsh", "fish", "zsh", "bash"}
	rig.Need(t, shells...)
	c := newCluster(t, rig.Config{Hosts: 5})
	const odd = "a  b\n'\"\\ $HOME `id` !x *;\xff"
	var want []string
	for i, shell := range shells {
		h := c.Hosts[i+1]
		h.SetLoginShell("/usr/bin/" + shell)
		h.Command("sh", "-ec", `mkdir -p .config/fish; for rc in .tcshrc .zshenv .bashrc .config/fish/config.fish; do
			echo 'echo welcome; printf half; ls /nowhere' >$rc; done`).Exits(0)
		want = append(want, fmt.Sprintf("%x", odd+odd))
	}
	c.prints(c.run("-H h[2-5] /tmp/probe"), "4 ranks on 4 hosts sum to 6")
	const show = `printf %s "$0$ODD" | od -An -v -tx1 | tr -d ' \n'; echo`
	c.prints(c.run("-H h[2-5] sh -c", show, odd).Setenv("ODD="+odd), want...)
}

func TestSSHJobsShareAHomeAtOnce(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 3, SharedHome: true})
	var jobs []*rig.Cmd
	for range 3 {
		jobs = append(jobs, c.run("-H h[1-3]:2 /tmp/probe").Start())
	}
	for _, job := range jobs {
		c.prints(job, sixOnThree)
	}
	if got := c.cached(c.Hosts[0]); got != "parley probe" {
		t.Errorf("the cache holds %q", got)
	}
}

func TestSSHMixesProcessors(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the other processor is arm64")
	}
	twins := []string{build(t, "../cmd/parley", "arm64"), build(t, "../internal/rig/probe", "arm64")}
	c := newCluster(t, rig.Config{Hosts: 3})
	c.Hosts[2].EmulateARM64()
	for _, twin := range twins {
		c.run("-H h[1-3] /tmp/probe").Exits(1).AwaitStderr("h3: the host is linux/arm64", "GOOS=linux GOARCH=arm64 go build -o /tmp/"+filepath.Base(twin))
		c.install(twin)
	}
	c.prints(c.run("-H h[1-3] /tmp/probe where"), "3 ranks on 3 hosts sum to 3", "0 h1 amd64", "1 h2 amd64", "2 h3 arm64")
}

func TestSSHWaitsForAName(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 2})
	job := c.run("-H h1,late /tmp/probe").Start().AwaitStderr("late: cannot log in: ssh: Could not resolve hostname late")
	c.WriteFile("hosts", "10.77.0.2 late\n")
	job.Exits(0).AwaitStdout("2 ranks on 2 hosts sum to 1\n")
}

// talk starts a job whose ranks exchange messages for ever, two on each host.
func (c cluster) talk() *rig.Cmd {
	return c.run("-H h[1-3]:2 /tmp/probe talk").Setenv(shortSilence).Start().AwaitStdout(sixOnThree)
}

func TestSSHEndsTheJobOfADeadRank(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 3})
	job := c.talk()
	if err := syscall.Kill(c.Hosts[1].ProcessWith("PARLEY_RANK=3").PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	c.AwaitIdle(deathLimit)
	job.Exits(137).AwaitStderr("parley: rank 3 on h2 was killed by signal 9")
}

func TestSSHLeavesNothingOfAKilledLauncher(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 3})
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		c.talk().Signal(sig)
		c.AwaitIdle(deathLimit)
		c.run("-H h[1-3] sh -c", `trap '' TERM HUP; sleep 600 & hostname; wait`).Start().AwaitStdout("h1", "h2", "h3").Signal(sig)
		c.AwaitIdle(deathLimit)
	}
}

func TestSSHNamesAHostThatIsCutOff(t *testing.T) {
	for name, fault := range map[string]struct {
		cut  func(cluster)
		want string
	}{
		"from the launcher": {func(c cluster) { c.Cut(c.Hosts[0], c.Hosts[2]) }, `h3`},
		"from another host": {func(c cluster) { c.Cut(c.Hosts[1], c.Hosts[2]) }, `h2|h3`},
		"from all":          {func(c cluster) { c.Hosts[2].Unplug() }, `h3`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, rig.Config{Hosts: 3})
			job := c.talk()
			fault.cut(c)
			c.AwaitIdle(silenceLimit)
			if !regexp.MustCompile(`parley: .*\b(` + fault.want + `)\b`).MatchString(job.Exits(1).Stderr()) {
				t.Error("the host is not named")
			}
		})
	}
}

func TestSSHNoticesASilentHostWhoseRanksSendNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Config{Hosts: 2})
	job := c.run("-H h1,h2 sh -c", "trap '' TERM; hostname; sleep 600").Setenv(shortSilence).Start().AwaitStdout("h1", "h2")
	c.Hosts[1].Unplug()
	c.AwaitIdle(silenceLimit)
	job.Exits(1).AwaitStderr("parley: h2: lost the host of rank 1: no answer")
}

func TestSSHTakesNeitherWorkNorSuspensionForFailure(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Config{Hosts: 3})
	job := c.run("-H h3:2,h2:2,h1:2 --silence-timeout 5s /tmp/probe compute 16s").Start().AwaitStdout(sixOnThree)
	time.Sleep(7 * time.Second)
	job.Signal(syscall.SIGTSTP)
	time.Sleep(7 * time.Second)
	status, _ := os.ReadFile(fmt.Sprint("/proc/", c.Hosts[2].ProcessWith("PARLEY_RANK=0").PID, "/status"))
	if !bytes.Contains(status, []byte("(stopped)")) {
		t.Error("a rank on another host has not stopped")
	}
	job.Signal(syscall.SIGCONT)
	c.prints(job, sixOnThree)
}

func TestSSHReportsADeadlockAcrossHosts(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 3})
	report := c.run("-H h[1-3] --strict /tmp/probe hang").Exits(1).AwaitStderr("deadlock").Stderr()
	if n := strings.Count(report, "with tag 99"); n != 3 {
		t.Errorf("the report has the waits of %d ranks, want 3", n)
	}
	c.AwaitIdle(deathLimit)
}

// The key is random and no test can know it. But whatever is not the same in
// two jobs could be it, and must be accounted for.
func TestSSHPutsTheKeyInNoCommandLineOrEnvironment(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 3})
	public := regexp.MustCompile(`^(PARLEY_SOCKET|SSH_CLIENT|SSH_CONNECTION)=`)
	var seen [2][]string
	for i := range seen {
		job := c.talk()
		for _, h := range c.Hosts {
			for _, p := range h.Processes() {
				seen[i] = append(seen[i], slices.DeleteFunc(slices.Concat(p.Args, p.Env), public.MatchString)...)
			}
		}
		slices.Sort(seen[i])
		job.Signal(syscall.SIGTERM)
		c.AwaitIdle(rig.Patience)
	}
	if !slices.Equal(seen[0], seen[1]) || !slices.Contains(seen[0], "agent") || !slices.Contains(seen[0], "PARLEY_RANK=5") {
		t.Errorf("two jobs show\n%q and\n%q", seen[0], seen[1])
	}
}

func TestSSHRuns256RanksOnEightHosts(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 8})
	meanMemory := func(ranks int) (kib int) {
		start := time.Now()
		out := c.run(fmt.Sprint("-H h[1-8] -n ", ranks, " /tmp/probe memory")).Exits(0).Stdout()
		if _, err := fmt.Sscanf(out, fmt.Sprintln(ranks, "ranks on 8 hosts sum to", ranks*(ranks-1)/2)+"memory %d", &kib); err != nil {
			t.Fatal(err)
		}
		t.Logf("%d ranks take %v, and %d KiB each", ranks, time.Since(start), kib)
		c.AwaitIdle(rig.Patience)
		return kib
	}
	if small, large := meanMemory(64), meanMemory(256); large > small*3/2 {
		t.Errorf("a rank takes %d KiB among 64, and %d KiB among 256", small, large)
	}
}

func TestSSHLeavesNoHalfOfACopy(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 2})
	far := c.Hosts[1]
	far.Shape("10mbit")
	job := c.run("-H h2 /tmp/probe").Start()
	far.Command("sh", "-c", `until find .cache -size +100k | grep -q tmp; do sleep 0.05; done`).Exits(0)
	job.Signal(syscall.SIGKILL)
	c.AwaitIdle(rig.Patience)
	if got := c.cached(far); got != "" {
		t.Errorf("the cache holds %q", got)
	}
}

func TestSSHMakesDoWithBusyBoxAndAHomeThatCannotHoldPrograms(t *testing.T) {
	rig.Need(t, "busybox")
	c := newCluster(t, rig.Config{Hosts: 2})
	c.Hosts[1].Command("sh", "-ec", `mount -o remount,noexec "$HOME"; mkdir /tmp/bin; busybox --install -s /tmp/bin`).Exits(0)
	c.Hosts[1].SetLoginShell(c.WriteFile("login", "#!/bin/sh\nPATH=/tmp/bin exec sh\n"))
	c.prints(c.run("-H h1,h2 /tmp/probe"), "2 ranks on 2 hosts sum to 1")
	c.Hosts[1].Command("sh", "-c", "ls /tmp/parley-0/*/probe").Exits(0)
}

func TestSSHWithAHomeThatIsFullOrReadOnly(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 2})
	limitHome := func(options string) { c.Hosts[1].Command("mount", "-o", "remount,"+options, c.Home).Exits(0) }
	limitHome("size=1m")
	c.run("-H h1,h2 /tmp/probe").Exits(1).AwaitStderr("h2: cannot copy parley to ", "PARLEY_CACHE", "No space left")

	info, err := os.Stat(parley(t))
	if err != nil {
		t.Fatal(err)
	}
	limitHome(fmt.Sprint("size=", info.Size()+1<<20))
	c.run("-H h1,h2 /tmp/probe").Exits(1).AwaitStderr("h2: cannot copy /tmp/probe to ", "PARLEY_CACHE", "no space left")
	if c.AwaitIdle(rig.Patience); c.cached(c.Hosts[1]) != "parley" {
		t.Errorf("the cache holds %q", c.cached(c.Hosts[1]))
	}

	limitHome("ro")
	c.prints(c.run("-H h1,h2 /tmp/probe"), "2 ranks on 2 hosts sum to 1")
}

func TestSSHCarriesBench(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 3})
	c.Hosts[0].Command("/tmp/parley", "bench", "-H", "h2,h3", "--quick", "--size", "4096", "--json", "-").Exits(0).AwaitStdout(`"latency"`, "eth0")
}

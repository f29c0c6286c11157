//go:build rigs && linux

package rigs

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/bench/check"
	"github.com/parley-mpi/parley/internal/rig"
)

// newCheckedCluster returns one whose hosts have parley in their cache, so that no
// planted fault slows the copying.
func newCheckedCluster(t *testing.T, hosts int) cluster {
	c := newCluster(t, rig.Config{Hosts: hosts, SharedHome: true})
	c.check("--only reach -H h2").Exits(0)
	return c
}

// check prepares parley check on the first host, with arguments split at spaces.
func (c cluster) check(args string) *rig.Cmd {
	return c.Hosts[0].Command("/tmp/parley", strings.Fields("check --json - --silence-timeout 10s "+args)...)
}

// finds checks all the findings of a command that writes JSON, and its exit status.
// A host that is to be drained has a "!".
func finds(t *testing.T, cmd *rig.Cmd, want ...string) check.Record {
	t.Helper()
	var out struct{ Check check.Record }
	if err := json.Unmarshal([]byte(cmd.Exits(min(len(want), 1)).Stdout()), &out); err != nil {
		t.Fatal(err)
	}
	var got, drain []string
	for _, f := range out.Check.Findings {
		line := strings.TrimSpace(fmt.Sprint(f.Scope, " ", f.Test, " ", strings.Join(f.Hosts, ",")))
		if f.Drain {
			line, drain = line+"!", append(drain, f.Hosts...)
		}
		got = append(got, line)
	}
	slices.Sort(drain)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || !slices.Equal(drain, out.Check.Drain) {
		t.Fatalf("found %q and drains %q, want %q", got, out.Check.Drain, want)
	}
	return out.Check
}

func TestCheckBlamesNobodyOnAHealthyRig(t *testing.T) {
	t.Parallel()
	c := newCheckedCluster(t, 6)
	for range 20 {
		record := finds(t, c.check("--quick -H h[1-6]"))
		if last := record.Hosts[5]; *last.ComputeRate <= 0 || *last.MemoryBandwidth <= 0 || *record.Bandwidth[5][0] <= 0 ||
			*record.Latency[0][5] <= 0 || record.Bisection <= 0 || record.Incast <= 0 {
			t.Fatal("a figure is missing")
		}
	}
	c.AwaitIdle(rig.Patience)
}

func TestCheckNamesASlowLinkASlowHostAndADeadOne(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 can do without its vector units")
	}
	c := newCheckedCluster(t, 6)
	c.Hosts[1].ShapeTo(c.Hosts[3], "20mbit")
	c.Hosts[2].Unplug()
	c.Hosts[4].SetLoginShell(c.WriteFile("slow-shell", "#!/bin/sh\nGOMAXPROCS=1 GODEBUG=cpu.avx512f=off,cpu.avx2=off exec sh \"$@\"\n"))

	html := filepath.Join(c.Dir, "check.html")
	cmd := c.check("--quick -H h[1-6] --html " + html)
	want := []string{"host reach h3!", "host compute h5!", "link bandwidth h2,h4"}
	record := finds(t, cmd, want...)
	verdict, rest, _ := strings.Cut(cmd.Stderr(), "\n")
	for _, part := range []string{"FAULTY: h3 is unreachable", "h5 is slow", "the link from h2 to h4 is slow"} {
		if !strings.Contains(verdict, part) {
			t.Errorf("the first line lacks %q", part)
		}
	}
	if page, err := os.ReadFile(html); !strings.Contains(rest, "\nDrain: h3,h5\n") || strings.Count(string(page), `class="marked"`) != 1 {
		t.Errorf("the hosts to drain, or the mark in the heat map, are missing: %v", err)
	}
	for i, f := range record.Findings[1:] {
		finds(t, c.Hosts[0].Command("sh", "-c", f.Repeat+" --json -"), want[i+1])
	}
}

func TestCheckTellsCardsFromPaths(t *testing.T) {
	t.Parallel()
	c := newCheckedCluster(t, 6)
	c.Hosts[1].Shape("20mbit")
	c.Cut(c.Hosts[3], c.Hosts[4])
	c.Cut(c.Hosts[0], c.Hosts[5]) // which is no fault of h6's
	finds(t, c.check("--quick --only bandwidth,latency -H h[1-6]"), "host bandwidth h2!", "link bandwidth h4,h5", "host reach h6")
}

func TestCheckCatchesARigThatIsSlowEverywhere(t *testing.T) {
	t.Parallel()
	c := newCheckedCluster(t, 3)
	const args = "--quick --only bandwidth -H h[1-3] "
	good := c.WriteFile("good.json", c.check(args).Exits(0).Stdout())
	for _, h := range c.Hosts {
		h.Shape("50mbit")
	}
	for flags, reason := range map[string]string{"": "on links of 10.0 Gbit/s", "--link-speed 10Mbit --baseline " + good: "in the baseline"} {
		if got := finds(t, c.check(args+flags), "cluster bandwidth").Findings[0].Reason; !strings.Contains(got, reason) {
			t.Errorf("the reason is %q", got)
		}
	}
	finds(t, c.check(args+"--link-speed 50Mbit"))

	c.Hosts[2].Command("ip", "link", "set", "eth0", "mtu", "1400").Exits(0)
	finds(t, c.check(args+"--link-speed 10Mbit"), "host bandwidth h3!")
}

func TestCheckCatchesAThinUplink(t *testing.T) {
	t.Parallel()
	c := newCheckedCluster(t, 6)
	c.AddRack("50mbit", c.Hosts[3:]...)
	const args = "--quick --only bisection -H h[1-6] "
	finds(t, c.check(args), "uplink bandwidth h4,h5,h6")

	// Now each pair alone gets all that its links give, and only the bisection shows it.
	for _, h := range c.Hosts {
		h.Shape("50mbit")
	}
	record := finds(t, c.check(args+"--link-speed 50Mbit"), "uplink bisection h1,h2,h3")
	if record.Bisection > 2*50e6/8 {
		t.Errorf("the bisection carries %v B/s", record.Bisection)
	}
}

func TestCheckOutlivesHostsThatDieOrHang(t *testing.T) {
	t.Parallel()
	c := newCheckedCluster(t, 5)
	before := sentBy(c.Hosts[1]) // which has acknowledged the copy of parley
	cmd := c.check("--only bandwidth -H h[1-5]").Start()
	signalInMidCheck(t, c.Hosts[1], before, "--probe", syscall.SIGKILL)
	signalInMidCheck(t, c.Hosts[3], 0, "--probe", syscall.SIGSTOP)
	record := finds(t, cmd, "host reach h2!", "host reach h4!")
	if *record.Bandwidth[2][4] <= 0 || *record.Bandwidth[4][0] <= 0 {
		t.Error("the others were not tested")
	}
	c.AwaitIdle(rig.Patience)
}

// sentBy returns the bytes that a host has sent.
func sentBy(h *rig.Host) int {
	text, _ := os.ReadFile(h.Path("/sys/class/net/eth0/statistics/tx_bytes"))
	n, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return n
}

// signalInMidCheck waits until the host has sent test traffic beyond so many bytes,
// and then signals the process whose last argument is given.
func signalInMidCheck(t *testing.T, h *rig.Host, before int, argument string, sig syscall.Signal) {
	t.Helper()
	for deadline := time.Now().Add(rig.Patience); sentBy(h) < before+1<<20 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	all := h.Processes()
	i := slices.IndexFunc(all, func(p rig.Process) bool { return p.Args[len(p.Args)-1] == argument })
	if i < 0 {
		t.Fatalf("%s runs no probe", h.Name)
	}
	if err := syscall.Kill(all[i].PID, sig); err != nil {
		t.Fatal(err)
	}
}

func TestCheckUnderSlurm(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Config{Hosts: 2, SharedHome: true})
	slurm := startSlurm(t, r)
	record := finds(t, slurm("srun --mpi=pmi2 -N2 -n4", parley(t), "check", "--json", "-", "--quick"))
	if len(record.Hosts) != 2 || record.Hosts[1].Name != "h2" || *record.Bandwidth[1][0] <= 0 {
		t.Errorf("the hosts are %v", record.Hosts)
	}

	// The burn-in keeps the check from ending before the signal.
	cmd := slurm("srun --mpi=none -N2", parley(t), "check", "--json", "-", "--only", "bandwidth", "--burn-in", "2s")
	before := sentBy(r.Hosts[1])
	cmd.Start()
	signalInMidCheck(t, r.Hosts[1], before, "2s", syscall.SIGKILL)
	cmd.Wait() // whose status is that of the killed task
	cmd.AwaitStderr("FAULTY: h2 stopped answering", "srun -N2 -w h1,h2 ", "Burn-in")
}

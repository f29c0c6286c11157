package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func parleyCheck(t *testing.T, flags string) *launched {
	return prepare(t, append([]string{self(), "check"}, strings.Fields(flags)...))
}

func TestCheckSavesWhatReportShowsAgain(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "check.json")
	first := parleyCheck(t, "--quick --only compute --json "+saved).succeeds().stdout.String()
	if again := prepare(t, []string{self(), "report", saved}).succeeds().stdout.String(); again != first || !strings.HasPrefix(first, "HEALTHY: ") {
		t.Errorf("check says\n%s\nand report\n%s", first, again)
	}
	parleyCheck(t, "--baseline "+saved+" --json "+saved).exits(2).complains("would overwrite")

	// No host is a million times as fast as it was.
	text := strings.Replace(string(must(os.ReadFile(saved))), `"compute_rate": `, `"compute_rate": 1e20, "was": `, 1)
	if err := os.WriteFile(saved, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	out := parleyCheck(t, "--quick --only compute --baseline "+saved).exits(1).stdout.String()
	if host := must(os.Hostname()); !strings.HasPrefix(out, "FAULTY: "+host+" is slow") || !strings.Contains(out, "\nDrain: "+host+"\n") {
		t.Errorf("check says\n%s", out)
	}
}

func TestCheckJoinsTheJobThatItIsIn(t *testing.T) {
	l := parleyRun(t, "-n 6", self(), "check", "--quick", "--only", "latency").setenv("PARLEY_RANKS_PER_HOST=2").succeeds()
	if !strings.HasPrefix(l.stdout.String(), "HEALTHY: no fault in 3 hosts\n") {
		t.Error("the verdict is wrong")
	}
	// The other hosts must not wait for orders.
	parleyRun(t, "-n 2", self(), "check", "--silence-timeout", "1h", "--baseline", "/absent").setenv("PARLEY_RANKS_PER_HOST=1").exits(2)
}

func TestCheckThatCannotRunExitsWithTwo(t *testing.T) {
	for flags, complaint := range map[string]string{
		"--colour":                     "unknown flag",
		"a,b":                          "name hosts with -H",
		"-n 4":                         "--ranks has no use",
		"--transport shm":              "--transport has no use",
		"--only speed":                 `unknown test "speed"`,
		"--only burn-in":               "needs a duration",
		"--burn-in -1s":                "want a duration",
		"--link-speed 10GB":            "want a rate",
		"--baseline /absent":           "no such file",
		"--only disk --dir /absent":    "no such file",
		"--html /absent/page.html":     "cannot save",
		"-H a[1-2000] --ssh false":     "the limit is 1024",
		"-H a,b --ssh false":           "none of the 2 other hosts",
		"-H localhost,b --ssh /absent": "cannot run /absent",
		"-H a --ssh false":             "a is unreachable",
		"--only compute --timeout 1ns": "timed out",
	} {
		parleyCheck(t, flags).exits(2).complains(complaint)
	}
}

func TestCheckWhoseTasksDoNotMeetExitsWithTwo(t *testing.T) {
	t.Parallel()
	step := "SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NUM_NODES=1 SLURM_STEP_ID=0 PARLEY_START_TIMEOUT=4s SLURM_JOB_ID=" + strconv.Itoa(os.Getpid())
	var tasks []*launched
	for _, rank := range []string{"0", "1"} { // each in a job of its own
		tasks = append(tasks, parleyCheck(t, "").setenv(strings.Fields(step+rank+" SLURM_PROCID="+rank)...).start())
	}
	for _, l := range tasks {
		l.exits(2).complains("did not join")
	}
}

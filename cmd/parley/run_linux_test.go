package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/wireup"
)

const sayRank = `echo "$PARLEY_RANK of $PARLEY_SIZE" "$@"`

func TestRunStartsProgramsThatNeverCallMPI(t *testing.T) {
	parleyRun(t, "-n 3 --transport shm", sh(sayRank)...).succeeds().prints("0 of 3", "1 of 3", "2 of 3")
}

func TestRunStartsARankForEachUsableCore(t *testing.T) {
	lines := parleyRun(t, "", "echo", "x").setenv("GOMAXPROCS=77").succeeds().lines()
	if want := wireup.UsableCores(); len(lines) != want || want > runtime.NumCPU() {
		t.Errorf("started %d ranks, with %d usable cores of %d", len(lines), want, runtime.NumCPU())
	}
}

func TestFlagsAfterTheProgramBelongToIt(t *testing.T) {
	parleyRun(t, "-n 1", sh(`printf '<%s>\n' "$@"`, "-n", "5", "--help", "--", "a b", "")...).
		succeeds().prints("<-n>", "<5>", "<--help>", "<-->", "<a b>", "<>")
}

func TestProgramsJoinedByColonsTakeConsecutiveRanks(t *testing.T) {
	programs := slices.Concat(sh(sayRank, "a"), []string{":", "-n", "2"}, sh(sayRank, "b"), []string{":"}, sh(sayRank, "c"))
	parleyRun(t, "--label", programs...).succeeds().prints("[0] 0 of 4 a", "[1] 1 of 4 b", "[2] 2 of 4 b", "[3] 3 of 4 c")
}

func TestANestedJobHasItsOwnRanks(t *testing.T) {
	parleyRun(t, "-n 1", runArgs("-n 2", sh(sayRank)...)...).succeeds().prints("0 of 2", "1 of 2")
}

func TestRanksInheritTheLaunchersOtherFiles(t *testing.T) {
	prepare(t, sh(`echo three | "$@" 3<&0 </dev/null`, runArgs("-n 1", sh("cat <&3")...)...)).succeeds().prints("three")
}

func TestRunRefusesBadInputByName(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"plain": 0o644, "junk": 0o755} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("junk"), mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args, env string
		status    int
		want      string
	}{
		{"", "", 1, "no program to run"},
		{"echo x :", "", 1, `no program to run after ":"`},
		{": echo x", "", 1, "no program to run"},
		{"echo x : --label echo x", "", 1, "-n is the only flag"},
		{"-n 0 echo x", "", 1, "cannot run 0 ranks of echo"},
		{"-n 4000 echo x : -n 97 echo x", "", 1, "at most 4096"},
		{"-n many echo x", "", 1, `invalid argument "many"`},
		{"--timeout -1s echo x", "", 1, "-1s, is negative"},
		{"--deadlock-timeout soon echo x", "", 1, `--deadlock-timeout is "soon"`},
		{"--pprof plain/profiles echo x", "", 1, "cannot write profiles to plain/profiles: not a directory"},
		{"echo x", "PARLEY_PPROF=/proc", 1, "cannot write profiles to /proc"},
		{"-n 2 --debug 2 echo x", "", 1, "cannot debug rank 2: the job has ranks 0 to 1"},
		{"--debug -1 echo x", "", 1, "cannot debug rank -1"},
		{"--debug 0 /bin/echo x", "PATH=/nowhere", 127, "dlv is not in PATH"},
		{"--transport site echo x", "", 1, "build the program with -tags site, and start it with that MPI's mpiexec"},
		{"--transport pigeon echo x", "", 1, `"pigeon": want auto, shm, tcp or site`},
		{"--transport tcp --goroutines echo x", "", 1, "cannot use the transport tcp"},
		{"--silence-timeout 1s echo x", "", 1, "at least 5s"},
		{"--goroutines echo x : echo x", "", 1, "cannot run several programs"},
		{"--goroutines --label echo x", "", 1, "cannot be labelled"},
		{"echo x", "PARLEY_TIMEOUT=soon", 1, `PARLEY_TIMEOUT is "soon"`},
		{"echo x : no-such-program", "", 127, "cannot run no-such-program: executable file not found"},
		{"./absent", "", 127, "cannot run ./absent: no such file"},
		{"junk", "", 127, "did you mean ./junk?"},
		{"./plain", "", 126, "cannot run ./plain: permission denied"},
		{"./junk", "", 126, "cannot run ./junk: exec format error"},
	} {
		t.Run(c.args, func(t *testing.T) {
			l := parleyRun(t, c.args).setenv(strings.Fields(c.env)...)
			l.Dir = dir
			l.exits(c.status).complains("parley: ", c.want).prints()
		})
	}
}

func TestTheStatusIsTheFirstFailingRanks(t *testing.T) {
	for _, c := range []struct {
		failure string
		status  int
		want    string
	}{
		{"exit 7", 7, "rank 1 exited with status 7"},
		{"kill -KILL $$", 137, "rank 1 was killed by signal 9"},
	} {
		script := `trap 'exit 9' TERM; if [ $PARLEY_RANK = 1 ]; then ` + c.failure + `; fi; while :; do sleep 1; done`
		parleyRun(t, "-n 3", sh(script)...).exits(c.status).complains("parley: ", c.want)
	}
}

func TestTimeoutEndsTheJob(t *testing.T) {
	parleyRun(t, "-n 2 --timeout 50ms", "sleep", "600").exits(124).complains("timed out after 50ms")
	parleyRun(t, "-n 2", "sleep", "600").setenv("PARLEY_TIMEOUT=60ms").exits(124).complains("timed out after 60ms")
	parleyRun(t, "-n 2 --timeout 0", "sleep", "0.05").setenv("PARLEY_TIMEOUT=1ms").succeeds()
}

func TestFlagsOverrideTheVariablesThatRanksRead(t *testing.T) {
	show := sh(`echo $PARLEY_STRICT $PARLEY_DEADLOCK_TIMEOUT`)
	variables := []string{"PARLEY_STRICT=1", "PARLEY_DEADLOCK_TIMEOUT=5s"}
	parleyRun(t, "-n 1", show...).setenv(variables...).succeeds().prints("true 5s")
	parleyRun(t, "-n 1 --strict=false --deadlock-timeout never", show...).setenv(variables...).succeeds().prints("false never")
}

func TestBindGivesEachRankItsOwnCPUs(t *testing.T) {
	n := min(runtime.NumCPU(), 8)
	lines := parleyRun(t, fmt.Sprint("--bind -n ", n), "grep", "Cpus_allowed_list", "/proc/self/status").succeeds().lines()
	slices.Sort(lines)
	if len(slices.Compact(lines)) != n {
		t.Errorf("%d ranks run on %q", n, lines)
	}
}

package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// mockSSH runs its command on this machine, with an environment like a login's
// in which HOST is the host's name. The hosts share a home. A file named after a
// host stands for what goes wrong there, or what its login shell reads.
const mockSSH = `#!/bin/sh
dir=${0%/*}
echo "$*" >>"$dir/calls"
shift $(($# - 2))
cd "$dir/home"
[ ! -e "../$1" ] || . "../$1"
exec env -i HOME="$PWD" HOST="$1" PATH="$dir/bin:/usr/bin:/bin" TMPDIR="$dir" GORACE="$GORACE" ` + asParley + `=1 "$2"
`

// A mockCluster has hosts of any name, all of them this machine.
type mockCluster struct {
	t   *testing.T
	dir string
}

func newMockCluster(t *testing.T) mockCluster {
	c := mockCluster{t, must(filepath.EvalSymlinks(t.TempDir()))}
	c.write("ssh", mockSSH)
	c.write("home/.profile", "")
	return c
}

func (c mockCluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c mockCluster) write(name, text string) string {
	c.t.Helper()
	path := c.path(name)
	syscall.ForkLock.RLock() // a child that inherited the file would keep it from running
	defer syscall.ForkLock.RUnlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		c.t.Fatal(err)
	}
	return path
}

func (c mockCluster) prepare(args []string) *launched {
	return prepare(c.t, args).setenv("PARLEY_SSH="+c.path("ssh"), "PARLEY_IFACE=lo", "HOST=here")
}

func (c mockCluster) run(flags string, program ...string) *launched {
	return c.prepare(runArgs(flags, program...))
}

// warmed puts parley in the hosts' cache, for which a short silence timeout leaves
// a loaded machine no time.
func (c mockCluster) warmed() mockCluster {
	c.run("-H a", "true").succeeds()
	return c
}

const sayHost = `echo "$PARLEY_RANK of $PARLEY_SIZE on $HOST" "$@"`

func TestRanksFillTheHostsSlots(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	c.run("-H a:2,localhost,ada@b", sh(sayHost)...).succeeds().prints("0 of 4 on a", "1 of 4 on a", "2 of 4 on here", "3 of 4 on b")
	calls := strings.Split(strings.TrimSpace(string(must(os.ReadFile(c.path("calls"))))), "\n")
	if slices.Sort(calls); !slices.Equal(calls, []string{"-T -x -o BatchMode=yes a /bin/sh", "-l ada -T -x -o BatchMode=yes b /bin/sh"}) {
		t.Errorf("ssh was called with %q", calls)
	}
	programs := slices.Concat(sh(sayHost, "x"), []string{":", "-n", "2"}, sh(sayHost, "y"))
	c.run("--label --cyclic --hostfile "+c.write("hosts", "a slots=2\nb\nunused:0"), programs...).succeeds().
		prints("[0] 0 of 3 on a x", "[1] 1 of 3 on b y", "[2] 2 of 3 on a y")
	c.run("-H localhost:2,127.0.0.1 --ssh false", rankArgs("sum")...).succeeds().prints("3 ranks sum to 3")
	c.run("-H a,b,localhost --per-host 2", rankArgs("sum")...).succeeds().prints("6 ranks sum to 15")
	c.run("-H a:3 --goroutines", rankArgs("sum")...).succeeds().prints("3 ranks sum to 3")
}

func TestARankIsToldItsPlaceOnItsHost(t *testing.T) {
	t.Parallel()
	newMockCluster(t).run("-H a:2,localhost --cyclic", sh(`echo $PARLEY_RANK $PARLEY_LOCAL_RANK/$PARLEY_LOCAL_SIZE`)...).
		setenv("PARLEY_LOCAL_RANK=9").succeeds().prints("0 0/2", "1 0/1", "2 1/2")
}

func TestADryRunContactsNoHost(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	program := c.write("solver", "#!/bin/sh\necho ran")
	l := c.run("--dry-run --ssh ssh -H localhost:2,n[1-2] -n 5", program, "two words").setenv("PATH=" + c.dir).succeeds()
	want := strings.ReplaceAll(`localhost: this machine
  ranks 0-2: PROGRAM 'two words'
n1: ssh -T -x -o BatchMode=yes n1 /bin/sh
  rank 3: PROGRAM 'two words'
  copies PROGRAM unless it is there
n2: ssh -T -x -o BatchMode=yes n2 /bin/sh
  rank 4: PROGRAM 'two words'
  copies PROGRAM unless it is there
`, "PROGRAM", program)
	if got := l.stdout.String(); got != want {
		t.Errorf("printed\n%s\nwant\n%s", got, want)
	}
	c.prepare([]string{self(), "bench", "--dry-run", "-H", "a,b"}).succeeds().awaitOutput("rank 1: ", 1)
	if _, err := os.Stat(c.path("calls")); err == nil {
		t.Error("ssh was called")
	}
}

func TestArgumentsAndVariablesArriveExactly(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	c.write("a", `echo Welcome; printf 'half a line'; echo a warning >&2`)
	var every []byte
	for b := range 255 {
		every = append(every, byte(b+1))
	}
	odd := string(every)
	l := c.run("-H a", sh(`printf '<%s>' "$@" "$ODD"`, odd, "", "-n", strings.Repeat(odd, 400))...).setenv("ODD=" + odd).succeeds()
	if l.stdout.String() != "<"+odd+"><><-n><"+strings.Repeat(odd, 400)+"><"+odd+">" {
		t.Error("they have changed")
	}
}

func TestWhatDescribesALoginDoesNotTravel(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	show := sh(`echo "$HOME $PLAIN,$SSH_AUTH_SOCK,$DISPLAY,$NEW $PARLEY_STRICT"`)
	env := []string{"PLAIN=1", "SSH_AUTH_SOCK=2", "DISPLAY=3"}
	c.run("-H a", show...).setenv(env...).succeeds().prints(c.path("home") + " 1,,, false")
	c.run("-H a --strict --clean-env -x DISPLAY -x NEW=4", show...).setenv(env...).succeeds().prints(c.path("home") + " ,,3,4 true")
}

func TestRanksWorkInTheLaunchersFolderOrElseTheHome(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	work := filepath.Dir(c.write("work/sub/where", "#!/bin/sh\npwd -P"))
	run := func(flags string, program ...string) *launched {
		l := c.run(flags, program...)
		l.Dir = filepath.Dir(work)
		return l
	}
	run("-H a,localhost", "sub/where").succeeds().prints(c.path("work"), c.path("work"))
	run("-H a,localhost --wdir sub", "./where").succeeds().prints(work, work)
	run("-H a --wdir absent", "pwd").exits(1).complains("parley: a: cannot work in absent: no such file")
	c.write("a", "rm -r ../work")
	run("-H a", "pwd").succeeds().prints(c.path("home"))
}

func TestAProgramIsCopiedUnlessTheHostsOwnWillDo(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	const script = "#!/bin/sh\necho \"$0\""
	shared, exposed := c.write("shared/program", script), c.write("exposed/program", script)
	if err := os.Chmod(filepath.Dir(exposed), 0o777); err != nil {
		t.Fatal(err)
	}
	c.run("-H a", shared).succeeds().prints(shared)
	if ran := c.run("-H a", exposed).succeeds().lines()[0]; !strings.HasPrefix(ran, c.path("home/.cache/parley/")) {
		t.Errorf("ran %s", ran)
	}
	c.run("-H a", "tool").exits(127).complains("parley: a: cannot run tool: executable file not found").prints()
	c.run("-H a", c.dir).exits(126).complains("is a directory")
	c.run("-H a", c.write("foreign", "#!/no/such/shell\n")).exits(127).complains("the interpreter on its #! line: no such file")
	own := c.write("bin/tool", script)
	c.run("-H a", "tool").succeeds().prints(own)
}

func TestTheCacheIsOneThatOnlyTheUserCanWrite(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	exposed := filepath.Dir(c.write("home/.cache/parley/planted", ""))
	if err := os.Chmod(exposed, 0o775); err != nil {
		t.Fatal(err)
	}
	showAgent := sh("readlink /proc/$PPID/exe")
	agent := c.run("-H a", showAgent...).succeeds().lines()[0]
	if filepath.Dir(filepath.Dir(agent)) != c.path(fmt.Sprint("parley-", os.Geteuid())) {
		t.Errorf("the agent is %s", agent)
	}
	c.run("-H a", "true").setenv("PARLEY_CACHE=" + exposed).exits(1).complains("parley: a: found no folder that only you can write")
	if ran := c.run("-H a", showAgent...).setenv("PARLEY_CACHE=~/own").succeeds().lines()[0]; !strings.HasPrefix(ran, c.path("home/own/")) {
		t.Errorf("the agent is %s", ran)
	}

	// As a host's crash may leave it.
	eventually(t, patience, "the agent has exited", func() bool { return os.Truncate(agent, 1000) == nil })
	c.run("-H a", showAgent...).succeeds().prints(agent)
}

func TestAHostThatFailsIsNamedAndNoRankStarts(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	c.write("locked", "echo 'Permission denied (publickey).' >&2; exit 255")
	c.write("closed", "echo 'This account is currently not available.'; exit 1")
	c.write("mute", "exit 3")
	c.write("full", "ulimit -f 100; mkdir ../small; cd ../small")
	c.write("mac", `dir=$dir/mac.d`)
	c.write("mac.d/bin/uname", "#!/bin/sh\necho Darwin arm64")
	for host, want := range map[string]string{
		"locked": "locked: cannot log in: Permission denied (publickey).",
		"closed": "closed: cannot log in: This account is currently not available.",
		"mute":   "ended with exit status 3",
		"full":   "full: cannot copy parley to ",
		"mac":    "CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o " + self() + ".darwin-arm64 ",
	} {
		c.run("-H localhost,"+host, "echo", "ran").exits(1).complains(want).prints()
	}
	if left := must(filepath.Glob(c.path("small/.cache/parley/*"))); len(left) > 0 {
		t.Errorf("the failed copy has left %q", left)
	}
	c.run("-H a --ssh no-such-ssh", "true").exits(127).complains("a: cannot run no-such-ssh")

	c.write("late", `[ -e tried ] || { : >tried; echo 'ssh: Could not resolve hostname late' >&2; exit 255; }`)
	c.run("-H late", sh(sayHost)...).succeeds().prints("0 of 1 on late")
}

func TestHostFlagsAreChecked(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	for flags, want := range map[string]string{
		"-H -oProxyCommand=x": "is not a host's name",
		"--hosts=":            "no host is listed",
		"--hostfile " + c.write("hosts", "a\nb:x\n"): "hosts, line 2: ",
		"--hostfile absent":                          "absent: no such file",
		"-H a --hostfile hosts":                      "not both",
		"-H a --per-host 0":                          "want at least 1",
		"-H a,b --goroutines":                        "cannot use several hosts",
		"-H localhost,a --debug 1":                   "rank 1, which is on another host",
		"-H a --ssh 'ssh":                            "cannot read the ssh command",
		"-x =1":                                      "want NAME or NAME=VALUE",
	} {
		c.run(flags, "echo", "ran").exits(1).complains(want).prints()
	}
}

func TestInputAndOutputCrossHosts(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	l := c.run("-H a:2,b", "cat")
	l.Stdin = bytes.NewReader(data)
	if l.succeeds().stdout.String() != string(data) {
		t.Error("the output differs from the input")
	}

	program := sh("echo 1; echo 2 >&2; printf 3; sleep 0.1; echo 4")
	c.run("-H a,b", program...).exits(0).prints("1", "34", "1", "34").complains("2\n2\n")
	if got := c.prepare(sh(`"$@" 2>&1`, runArgs("-H a", program...)...)).succeeds().stdout.String(); got != "1\n2\n34\n" {
		t.Errorf("merged output is %q", got)
	}
	c.prepare(sh(`"$@" | head -n 1`, runArgs("-H a,b", "yes")...)).succeeds().prints("y")

	l = c.run("-H a,b", sh(askName, "sleep", "600")...)
	typeIn := answerPrompt(t, l)
	typeIn("\x03")
	l.exits(130)
}

func TestASlowReaderIsNotTakenForASilentHost(t *testing.T) {
	t.Parallel()
	const size = 8 << 20
	r, w := pipe(t)
	l := newMockCluster(t).warmed().run("-H a,b --silence-timeout 5s", sh(fmt.Sprint("yes | head -c ", size))...)
	l.Stdout = w
	l.start()
	w.Close()
	must(r.Read(make([]byte, 1)))
	time.Sleep(6 * time.Second)
	if n := 1 + must(io.Copy(io.Discard, r)); n != 2*size {
		t.Errorf("read %d bytes, want %d", n, 2*size)
	}
	l.succeeds()
}

func TestASilentHostEndsTheJob(t *testing.T) {
	t.Parallel()
	l := newMockCluster(t).warmed().run("-H a --silence-timeout 5s", sh("echo pid $PPID; echo pid $$; exec sleep 600")...).start()
	pids := l.awaitPIDs(2)
	if err := syscall.Kill(pids[0], syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	l.exits(1).complains("parley: a: lost the host of rank 0: no answer (the silence timeout is 5s)")
	awaitGone(t, pids...)
}

func TestAnAgentGivesUpALauncherThatNeverSpeaks(t *testing.T) {
	t.Parallel()
	l := prepare(t, []string{self(), "agent", t.TempDir(), "5s"})
	l.Stdin, _ = pipe(t)
	l.exits(0)
}

func TestAFailureOnAnyHostEndsTheJob(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	for _, failure := range []struct {
		how    string
		status int
		want   string
	}{
		{"exit 3", 3, "rank 1 on a exited with status 3"},
		{"exit 0", 1, "rank 1 on a exited without finalizing"},
		{"kill", 137, "rank 1 on a was killed by signal 9"},
		{"abort 42", 42, "rank 1 aborted"},
	} {
		l := c.run("-H localhost,a,b", rankArgs("fail", strings.Fields(failure.how)...)...).start()
		pids := l.awaitPIDs(3)
		l.exits(failure.status).complains("parley: ", failure.want)
		awaitGone(t, pids...)
	}
	c.run("-H a,b", slices.Concat(rankArgs("sum"), []string{":", "true"})...).exits(1).complains("rank 1 on b exited without joining")

	l := c.run("-H localhost,a", sh(`echo pid $$; [ $HOST = here ] || kill -KILL $PPID; exec sleep 600`)...).exits(1)
	awaitGone(t, l.complains("parley: a: lost the host of rank 1: ").awaitPIDs(0)...)
}

func TestSignalsCrossHosts(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	l := c.run("-H a,b", sh(`trap 'echo usr1' USR1; echo pid $$; while :; do sleep 0.01; done 2>/dev/null`)...).start()
	pids := append(l.awaitPIDs(2), l.Process.Pid)
	l.signal(syscall.SIGUSR1)
	l.awaitOutput("usr1", 2)
	l.signal(syscall.SIGTERM)
	l.exits(143)
	awaitGone(t, pids...)

	l = c.run("-H a,b", sh(sleepBehindScript)...).start()
	pids = append(l.awaitPIDs(4), l.Process.Pid)
	l.suspendAndResume(pids)
	l.signal(syscall.SIGKILL)
	awaitGone(t, pids...)

	c.write("stuck", "echo $$ >../pid; exec sleep 600")
	l = c.run("-H a,stuck", "true").start()
	l.await("ssh has started", func() bool { return alive(pidIn(c.path("pid"))) })
	l.signal(syscall.SIGINT)
	l.exits(130)
	awaitGone(t, pidIn(c.path("pid")))
}

func pidIn(path string) (pid int) {
	text, _ := os.ReadFile(path)
	_, _ = fmt.Sscan(string(text), &pid)
	return pid
}

func TestATimeoutShowsWhatRanksOnOtherHostsWaitFor(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	atBest(t, 500*time.Millisecond, func(timeout time.Duration) error {
		l := c.run(fmt.Sprint("-H a,b --deadlock-timeout never --timeout ", timeout), rankArgs("block")...)
		return l.exits(124).complains("timed out").lacks(bothWait)
	})
}

func TestProfilesComeBackAndEachHostBindsItsOwnRanks(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	set := affinity()
	whole := fmt.Sprint("CPUs ", set.Count(), " ", set.Count())
	c.run("-H localhost,a --bind --pprof "+c.path("profiles"), rankArgs("placement")...).succeeds().awaitOutput(whole, 2)
	if got := must(filepath.Glob(c.path("profiles/*.1.pprof"))); len(got) != 2 {
		t.Errorf("rank 1 has the profiles %q", got)
	}
	if left := must(filepath.Glob(c.path("home/.cache/parley/tmp-*"))); len(left) > 0 {
		t.Errorf("the host still has %q", left)
	}
}

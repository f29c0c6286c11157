package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// A session is a job with a rank under Delve, on a terminal.
type session struct {
	*launched
	typeIn  func(string)
	prompts int
}

func startSession(t *testing.T, l *launched) *session {
	l.setenv("XDG_CONFIG_HOME="+t.TempDir(), "TERM=dumb", "GOFLAGS=-buildvcs=false")
	return &session{launched: l, typeIn: onTerminal(t, l)}
}

// command types a line at Delve's next prompt.
func (s *session) command(line string) {
	s.t.Helper()
	s.prompts++
	s.awaitOutput("(dlv) ", s.prompts)
	s.typeIn(line + "\n")
}

func TestDebuggingARank(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("dlv"); err != nil {
		unavailable(t, "finding Delve", err)
	}
	const source = "./testdata/debuggee"
	program := filepath.Join(t.TempDir(), "debuggee")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-gcflags=-N -l", "-o", program, source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	t.Run("a breakpoint outlasts the time limits", func(t *testing.T) {
		t.Parallel()
		s := startSession(t, parleyRun(t, "-n 3 --debug 1 --strict --timeout 1ms", program, "sum"))
		s.command("break main.add")
		s.command("continue")
		s.command("print share + 11")
		s.awaitOutput("111", 1)
		time.Sleep(200 * time.Millisecond)
		s.command("set share = 5")
		s.command("continue")
		s.awaitOutput("has sum 205", 3)
		s.command("quit")
		s.exits(0)
	})

	t.Run("a first connection waits for a stopped rank", func(t *testing.T) {
		t.Parallel()
		s := startSession(t, parleyRun(t, "-n 2 --debug 1 --transport tcp --silence-timeout 5s", program, "call"))
		s.command("break main.listen")
		s.command("continue")
		s.awaitOutput("(dlv) ", 3)
		time.Sleep(6 * time.Second)
		s.command("continue")
		s.awaitOutput("heard", 1)
		s.command("quit")
		s.exits(0)
	})

	t.Run("go run, with flags and input", func(t *testing.T) {
		t.Parallel()
		scratch := t.TempDir()
		// The first flag undoes Delve's own, with which it would compile every package afresh.
		job := runArgs("-n 2 --debug 0", "go", "run", "-gcflags=all=", "-ldflags", "-X main.greeting=hello", source, "sum")
		s := startSession(t, prepare(t, sh(`printf abc | "$@"`, job...)).setenv("TMPDIR="+scratch))
		s.command("continue")
		s.awaitOutput("hello rank 0 has sum 103", 1)
		s.command("quit")
		if s.exits(0); len(must(os.ReadDir(scratch))) > 0 {
			t.Errorf("left behind %v", must(os.ReadDir(scratch)))
		}
	})

	t.Run("Ctrl-C stops the rank, and quitting ends the job", func(t *testing.T) {
		t.Parallel()
		s := startSession(t, parleyRun(t, "-n 2 --debug 1", program, "block"))
		s.command("continue")
		pids := s.awaitPIDs(2)
		s.typeIn("\x03")
		s.command("goroutines -with userloc main.work")
		s.command("print 6 * 7")
		s.awaitOutput("42", 1)
		if !alive(pids[0]) || !alive(pids[1]) {
			t.Error("Ctrl-C has ended a rank")
		}
		s.command("quit")
		s.exits(1).awaitOutput("rank 1 exited without finalizing", 1)
		awaitGone(t, pids...)
	})

	t.Run("the session outlasts another rank's failure", func(t *testing.T) {
		t.Parallel()
		s := startSession(t, parleyRun(t, "-n 2 --debug 1", program, "fail"))
		s.command("continue")
		s.awaitOutput("ends when you quit Delve", 1)
		s.typeIn("\x03")
		s.command("quit")
		s.exits(1).awaitOutput("out of cheese", 2)
	})

	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run("a stopped rank ends with the launcher, "+sig.String(), func(t *testing.T) {
			t.Parallel()
			s := startSession(t, parleyRun(t, "-n 2 --debug 1", program, "block"))
			s.command("continue")
			pids := s.awaitPIDs(2)
			s.typeIn("\x03")
			s.awaitOutput("(dlv) ", 2)
			s.signal(sig)
			awaitGone(t, append(pids, s.Process.Pid)...)
		})
	}

	t.Run("there must be a terminal", func(t *testing.T) {
		t.Parallel()
		l := parleyRun(t, "--debug 0", program)
		l.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		l.exits(1).complains("cannot debug without a terminal")
	})
}

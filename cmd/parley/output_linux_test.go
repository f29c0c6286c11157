package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func TestStandardInputGoesToRankZeroAlone(t *testing.T) {
	t.Parallel()
	l := parleyRun(t, "-n 3 --label", "cat")
	l.Stdin = strings.NewReader("one\ntwo\n")
	l.succeeds().prints("[0] one", "[0] two")
}

func TestBinaryOutputOfOneRankIsUnchanged(t *testing.T) {
	t.Parallel()
	data := make([]byte, 6<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	data = append(data[:1<<20:1<<20], bytes.ReplaceAll(data[1<<20:], []byte("\n"), nil)...)
	l := parleyRun(t, "-n 2", "cat")
	l.Stdin = bytes.NewReader(data)
	if l.succeeds().stdout.String() != string(data) {
		t.Error("the output differs from the input")
	}
}

func TestTheTwoStreamsStayApartOrInOrder(t *testing.T) {
	t.Parallel()
	program := sh("echo 1; echo 2 >&2; echo 3; echo 4 >&2")
	parleyRun(t, "-n 1", program...).exits(0).prints("1", "3").complains("2\n4\n")
	merged := prepare(t, sh(`"$@" 2>&1`, runArgs("-n 1", program...)...)).succeeds()
	if got := merged.stdout.String(); got != "1\n2\n3\n4\n" {
		t.Errorf("merged output is %q", got)
	}
}

func TestALineWrittenSlowlyStaysWhole(t *testing.T) {
	t.Parallel()
	parleyRun(t, "-n 3", sh(`printf "$PARLEY_RANK "; sleep 0.25; echo $PARLEY_RANK`)...).succeeds().prints("0 0", "1 1", "2 2")
}

func TestAClosedOutputEndsTheJobQuietly(t *testing.T) {
	t.Parallel()
	r, w := pipe(t)
	l := parleyRun(t, "-n 2", "yes")
	l.Stdout = w
	l.start()
	if line, err := bufio.NewReader(r).ReadString('\n'); line != "y\n" {
		t.Fatalf("read %q, %v", line, err)
	}
	r.Close()
	if l.exits(141).stderr.String() != "" {
		t.Error("standard error is not empty")
	}
}

func TestOutputThatCannotBeWrittenFailsTheJob(t *testing.T) {
	t.Parallel()
	prepare(t, sh(`"$@" >/dev/full`, runArgs("-n 2", "echo", "x")...)).exits(1).complains("no space left on device")
}

func TestAStuckReaderDoesNotKeepAnInterruptedJob(t *testing.T) {
	t.Parallel()
	r, w := pipe(t)
	l := parleyRun(t, "-n 2", "yes")
	l.Stdout, l.Stderr = w, w
	l.start()
	capacity := must(unix.FcntlInt(r.Fd(), unix.F_GETPIPE_SZ, 0))
	eventually(t, patience, "the pipe fills", func() bool {
		return must(unix.IoctlGetInt(int(r.Fd()), unix.TIOCINQ)) > capacity/2
	})
	l.signal(syscall.SIGTERM)
	l.exits(143)
}

func TestADaemonThatHoldsTheOutputDoesNotKeepTheJob(t *testing.T) {
	t.Parallel()
	detached := filepath.Join(t.TempDir(), "detached")
	script := `setsid sh -c 'echo pid $$; : >"$0"; exec sleep 600' "$1" & until [ -e "$1" ]; do sleep 0.01; done; printf last`
	l := parleyRun(t, "-n 1", sh(script, detached)...).start()
	l.succeeds().prints(fmt.Sprint("pid ", l.awaitPIDs(1)[0]), "last")
}

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

// onTerminal starts l on a terminal of its own, and returns a way to type.
func onTerminal(t *testing.T, l *launched) (typeIn func(string)) {
	keyboard, tty, err := pty.Open()
	if err != nil {
		unavailable(t, "opening a terminal", err)
	}
	defer tty.Close()
	t.Cleanup(func() { keyboard.Close() })
	l.Stdin, l.Stdout, l.Stderr = tty, tty, tty
	l.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	l.start()
	go func() { _, _ = io.Copy(&l.stdout, keyboard) }()
	return func(keys string) { must(keyboard.WriteString(keys)) }
}

// askName has rank 0 of two prompt for a name, greet it, and run its arguments.
const askName = `[ $PARLEY_RANK = 1 ] || { printf 'name? '; read name; echo "hello $name"; "$@"; }`

// answerPrompt is onTerminal for a job of askName, and returns once it has greeted.
func answerPrompt(t *testing.T, l *launched) (typeIn func(string)) {
	typeIn = onTerminal(t, l)
	l.awaitOutput("name? ", 1)
	typeIn("Ada\n")
	l.awaitOutput("hello Ada", 1)
	return typeIn
}

func TestRankZeroConversesOnATerminal(t *testing.T) {
	t.Parallel()
	l := parleyRun(t, "-n 2", sh(askName, "cat")...)
	typeIn := answerPrompt(t, l)
	typeIn("\x04")
	l.exits(0)
}

func TestControlCEndsTheJob(t *testing.T) {
	t.Parallel()
	l := parleyRun(t, "-n 2", sh("echo pid $$; exec sleep 600")...)
	typeIn := onTerminal(t, l)
	pids := l.awaitPIDs(2)
	typeIn("\x03")
	awaitGone(t, pids...)
	l.exits(130)
}

func TestABackgroundJobRunsAndReadsTheTerminalOnceInFront(t *testing.T) {
	t.Parallel()
	job := runArgs("-n 1", sh(`sleep 0.1; echo pid $PPID; read line; echo "rank read $line"`)...)
	l := prepare(t, sh(`set -m; "$@" & read line; echo "shell read $line"; fg >/dev/null`, job...))
	typeIn := onTerminal(t, l)
	l.awaitPIDs(1)
	typeIn("one\n")
	l.awaitOutput("shell read one", 1)
	typeIn("two\n")
	l.awaitOutput("rank read two", 1)
	l.exits(0)
}

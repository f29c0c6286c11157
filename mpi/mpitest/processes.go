package mpitest

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/mpi"
)

// jobVariable tells a process which of the test's jobs it is a rank of.
const jobVariable = "MPITEST_JOB"

func isRank() bool { return os.Getenv(jobVariable) != "" }

var (
	// jobs counts the process jobs of each running test.
	jobs sync.Map // testing.TB to int
	// launching keeps jobs apart, since a launcher takes the process's signals.
	launching sync.Mutex
)

func runProcesses(t testing.TB, ranks int, options mpi.Options, f func(testing.TB, *mpi.Comm)) error {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("ranks can be processes only on Linux")
	}
	count, known := jobs.LoadOrStore(t, 0)
	if jobs.Store(t, count.(int)+1); !known {
		t.Cleanup(func() { jobs.Delete(t) })
	}
	name := fmt.Sprint(t.Name(), "#", count)
	if isRank() {
		if os.Getenv(jobVariable) == name {
			beRank(t, options, f)
		}
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var output bytes.Buffer
	launching.Lock()
	defer launching.Unlock()
	shared := &lockedWriter{w: &output}
	err = launch.Run(launch.Job{
		Programs: []launch.Program{{Args: arguments(self, t.Name()), Ranks: ranks}},
		Env:      append(os.Environ(), jobVariable+"="+name, "GORACE=atexit_sleep_ms=0 halt_on_error=1 "+os.Getenv("GORACE")),
		Stdout:   shared, Stderr: shared,
	})
	text := output.String()
	if err == nil && strings.Count(text, joined) != ranks {
		err = errors.New("the ranks' processes did not come to this call of Run")
	}
	if text = strings.TrimSpace(chatter.ReplaceAllString(text, "")); text != "" {
		t.Log("\n" + text)
	}
	return err
}

// joined is the line by which a process says that it has found its job.
const joined = "mpitest: joined\n"

// chatter matches the lines that every process prints.
var chatter = regexp.MustCompile(`(?m)^(mpitest: joined|PASS|FAIL|\s*--- FAIL: .*|coverage: .*)\n`)

// arguments returns the command that runs just one test.
func arguments(self, test string) []string {
	levels := strings.Split(test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	args := []string{self, "-test.run=" + strings.Join(levels, "/"), fmt.Sprint("-test.short=", testing.Short())}
	flag.Visit(func(f *flag.Flag) { // the test's own flags
		if !strings.HasPrefix(f.Name, "test.") {
			args = append(args, fmt.Sprintf("-%s=%v", f.Name, f.Value))
		}
	})
	return args
}

// beRank runs f as a rank, and ends the test.
func beRank(t testing.TB, options mpi.Options, f func(testing.TB, *mpi.Comm)) {
	fmt.Print(joined)
	j := &job{TB: printer{t}}
	options.Main(j.body(f))
	if j.end(nil) {
		t.FailNow()
	}
	t.SkipNow() // so that the test's cleanups run
}

// A printer writes a rank's messages at once, since the job may end abruptly.
type printer struct{ testing.TB }

func (printer) Logf(format string, args ...any) {
	line := "?"
	for depth := 1; depth < 8; depth++ {
		if pc, file, n, ok := runtime.Caller(depth); ok && !strings.Contains(runtime.FuncForPC(pc).Name(), "/mpitest.(*rank)") {
			line = fmt.Sprintf("%s:%d", filepath.Base(file), n)
			break
		}
	}
	fmt.Printf("%s: %s\n", line, fmt.Sprintf(format, args...))
}

type lockedWriter struct {
	sync.Mutex
	w io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.w.Write(p)
}

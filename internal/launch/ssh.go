package launch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/launch/cargo"
)

//go:embed bootstrap.sh
var bootstrap string

// marker starts a line of the bootstrap script's, or the agent's greeting. Any
// other line comes from the files that a login shell reads.
const marker = "parley-says "

// exitWait is how long ssh has to exit once its input has ended.
const exitWait = 500 * time.Millisecond

// sshCommand returns the command that starts a shell on h. It has no word that a
// login shell could read in its own way.
func (job Job) sshCommand(h hostlist.Host) []string {
	args := slices.Clone(job.SSH)
	if len(args) == 0 {
		args = []string{"ssh"}
	}
	if h.Port != 0 {
		args = append(args, "-p", strconv.Itoa(h.Port))
	}
	if h.User != "" {
		args = append(args, "-l", h.User)
	}
	// Of two values for an option, ssh takes the first, which is the user's.
	if strings.TrimSuffix(filepath.Base(args[0]), ".exe") == "ssh" {
		args = append(args, "-T", "-x", "-o", "BatchMode=yes")
	}
	return append(args, h.Name, "/bin/sh")
}

// A session is a shell on another host, which login turns into an agent.
type session struct {
	*link
	input *bufio.Reader // from the link

	ssh        *exec.Cmd
	exited     chan struct{}
	complaints tail
	chatter    tail // what the login has printed since the last marked line
}

func startSession(args []string) (*session, error) {
	s := &session{ssh: exec.Command(args[0], args[1:]...), exited: make(chan struct{})}
	s.ssh.SysProcAttr, s.ssh.Stderr = helperAttributes(), &s.complaints
	s.ssh.WaitDelay = exitWait / 5 // a shared connection's master keeps standard error open
	w, err := s.ssh.StdinPipe()
	if err != nil {
		return nil, err
	}
	r, stdout, err := os.Pipe() // Wait would close the other kind with output unread
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	s.ssh.Stdout = stdout
	started := make(chan error)
	go func() {
		defer close(s.exited)
		runtime.LockOSThread() // ssh dies with the thread
		defer runtime.UnlockOSThread()
		started <- s.ssh.Start()
		_ = s.ssh.Wait() // the status is in ProcessState
	}()
	if err := <-started; err != nil {
		r.Close()
		return nil, cannotRun(args[0], rootCause(err))
	}
	s.link = newLink(r, w)
	s.input = bufio.NewReader(s.link)
	return s, nil
}

// end closes the link, and kills ssh unless it exits within the time.
func (s *session) end(wait time.Duration) {
	s.Close()
	select {
	case <-s.exited:
	case <-time.After(wait):
		killHelper(s.ssh.Process)
		<-s.exited
	}
}

// lastWords returns what there is to know about a session that has ended.
func (s *session) lastWords() string {
	// An account that is closed may say so on standard output.
	said := strings.TrimSpace(s.chatter.String() + "\n" + s.complaints.String())
	return cmp.Or(said, fmt.Sprintf("%s ended with %v", s.ssh.Args[0], s.ssh.ProcessState))
}

// errHungUp is the error of a session that the other end has ended.
var errHungUp = errors.New("the session has ended")

// hear returns the first word of the next marked line, and the rest.
func (s *session) hear() (word, rest string, err error) {
	for {
		line, err := s.input.ReadSlice('\n')
		_, _ = s.chatter.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", "", errHungUp
		}
		if text, marked := bytes.CutPrefix(line, []byte(marker)); marked {
			s.chatter = tail{}
			if word, rest, _ = strings.Cut(strings.TrimSpace(string(text)), " "); word != "failed" {
				return word, rest, nil
			}
			s.end(exitWait)
			return "", "", errors.New(strings.TrimSpace(rest + "\n" + s.complaints.String()))
		}
	}
}

// greet runs the bootstrap script, and returns the host's platform.
func (s *session) greet(cache string, silence time.Duration) (cargo.Platform, error) {
	// A write that fails here or below shows as the end of the session.
	go fmt.Fprintf(s, "cache=%s silence=%v nonce=%d\n%s", cargo.Quote(cache), silence, rand.Uint64(), bootstrap)
	_, system, err := s.hear()
	return cargo.ParseUname(system), err
}

// startAgent has the shell become an agent, copying this program if need be.
func (s *session) startAgent(hold *cargo.Hold, platform cargo.Platform) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	items, err := hold.Pack(self, "", platform)
	if err != nil {
		return err
	}
	fmt.Fprintln(s, items[0].Hash, items[0].Size)
	word, version, err := s.hear()
	if err == nil && word == "send" {
		go func() {
			if err := hold.Send(s.noticing(s), items[0]); err != nil && !errors.Is(err, io.ErrClosedPipe) {
				fmt.Fprintln(&s.complaints, err)
				s.Close()
			}
		}()
		_, version, err = s.hear()
	}
	if err == nil && version != agentVersion {
		return fmt.Errorf("%s is from another release than %s: build it again", items[0].Path, self)
	}
	if loader, advice := cargo.Loader(items[0].Path); loader != "" && errors.Is(err, errHungUp) {
		s.end(exitWait)
		fmt.Fprintf(&s.complaints, "%s is linked to this machine's C library, which that host may lack: %s\n", items[0].Path, advice)
	}
	return err
}

// isTransient reports whether ssh's complaint is of a host that may be about to
// come up, as a container's name or its sshd soon does.
func isTransient(complaint string) bool {
	signs := []string{"Could not resolve hostname", "Connection refused", "kex_exchange_identification"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(complaint, sign) })
}

// sleep reports whether the time passed before ctx was done.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-keep, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ReplaceAll(strings.TrimSpace(string(t.text)), "\r", "")
}

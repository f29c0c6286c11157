//go:build !portable

package wireup

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// serve starts a server, and returns it with a queue of its events.
func serve(t *testing.T, share Share) (*Server, <-chan Event) {
	s, err := Listen(share)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	events, done := make(chan Event, 16), make(chan struct{})
	t.Cleanup(func() { close(done) })
	go func() {
		for {
			select {
			case e := <-s.Events():
				events <- e
			case <-done:
				return
			}
		}
	}()
	return s, events
}

func join(t *testing.T, s *Server, rank int) *Job {
	t.Helper()
	setenv(t, s.Environ(nil, rank)...)
	j, err := Join()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		j.Memory.Close()
		if err := j.Leave(); err != nil {
			t.Error(err)
		}
	})
	return j
}

// dial connects to s and sends the packets.
func dial(t *testing.T, s *Server, packets ...[]byte) *channel {
	t.Helper()
	conn, err := dialSocket(s.job.socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	for _, packet := range packets {
		if _, err := conn.Write(packet); err != nil {
			t.Fatal(err)
		}
	}
	return newChannel(conn)
}

func hello(rank int32) []byte {
	return message{header: header{Kind: kindHello, Rank: rank, Terms: terms{Processes: 2}}}.encode()
}

func wantEvents(t *testing.T, events <-chan Event, want ...Event) {
	t.Helper()
	for _, w := range want {
		if w.Kind == Joined {
			w.PID = os.Getpid()
		}
		if got := <-events; got != w {
			t.Errorf("got event %+v, want %+v", got, w)
		}
	}
}

func TestRanksShareMemoryThatCannotShrink(t *testing.T) {
	s, events := serve(t, Share{Size: 3})
	a, b := join(t, s, 2), join(t, s, 0)
	if a.Rank != 2 || a.Size != 3 || a.Cores != UsableCores() || b.Cores != a.Cores {
		t.Errorf("joined as %+v and %+v", a, b)
	}
	if info, err := a.Memory.Stat(); err != nil || info.Size() != 0 {
		t.Fatalf("the memory is not empty: %v", err)
	}
	if _, err := a.Memory.WriteAt([]byte("shared"), 0); err != nil {
		t.Fatal(err)
	}
	if err := b.Memory.Truncate(0); err == nil {
		t.Error("the memory could be shrunk")
	}
	if got, err := io.ReadAll(b.Memory); string(got) != "shared" {
		t.Errorf("the other rank read %q, %v", got, err)
	}
	if err := a.Leave(); err != nil {
		t.Error(err)
	}
	wantEvents(t, events, Event{Kind: Joined, Rank: 2}, Event{Kind: Joined}, Event{Kind: Left, Rank: 2})
}

func TestTheServerReportsHowARankEnded(t *testing.T) {
	s, events := serve(t, Share{Size: 2})
	dial(t, s, hello(1), abortMessage(1, 256, "two\nlines\n").encode())
	wantEvents(t, events, Event{Kind: Joined, Rank: 1}, Event{Kind: Aborted, Rank: 1, Status: 1, Report: "rank 1 aborted the job: two\nlines"})
	dial(t, s, hello(0)).close()
	wantEvents(t, events, Event{Kind: Joined}, Event{Kind: Vanished})
}

func TestBadGreetingsAreRefusedAndDelayNobody(t *testing.T) {
	s, _ := serve(t, Share{Size: 2})
	dial(t, s) // says nothing
	join(t, s, 0)
	for want, packet := range map[string][]byte{
		"malformed":             message{}.encode(),
		"protocol version 99":   append([]byte{99}, hello(1)[1:]...),
		"no process of rank 2":  hello(2),
		"no process of rank -1": hello(-1),
		"already joined":        hello(0),
	} {
		reply, err := dial(t, s, packet).receive()
		if err != nil || reply.Kind != kindRefusal || !strings.Contains(reply.text, want) {
			t.Errorf("got %+v, %v; want a refusal with %q", reply, err, want)
		}
	}
	join(t, s, 1)
}

func TestJoinSaysWhenTheLauncherIsGone(t *testing.T) {
	s, _ := serve(t, Share{Size: 2})
	s.Close()
	setenv(t, s.Environ(nil, 1)...)
	_, err := Join()
	wantError(t, err, "no launcher answers")
}

// asAnotherUser calls f on a thread that has another user id.
func asAnotherUser(t *testing.T, f func() error) {
	const nobody, unchanged = 65534, ^uintptr(0)
	var denied unix.Errno
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if _, _, denied = unix.RawSyscall(unix.SYS_SETRESUID, unchanged, nobody, unchanged); denied != 0 {
			done <- denied
			return
		}
		err := f()
		_, _, _ = unix.RawSyscall(unix.SYS_SETRESUID, unchanged, uintptr(os.Getuid()), unchanged)
		done <- err
	}()
	if err := <-done; denied != 0 && os.Getenv("CI") == "" {
		t.Skip("changing user:", err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func TestBothEndsRefuseAnotherUser(t *testing.T) {
	// The sockets are made under the other id, and checked under this one.
	s, _ := serve(t, Share{Size: 2})
	var stranger *socket
	var impostor *net.UnixListener
	asAnotherUser(t, func() (err error) {
		if impostor, err = listenAt(s.job.socket + "-impostor"); err != nil {
			return err
		}
		stranger, err = dialSocket(s.job.socket)
		return err
	})
	defer stranger.Close()
	defer impostor.Close()

	if _, err := decode(stranger); !errors.Is(err, io.EOF) {
		t.Errorf("another user's connection gave %v, want it closed", err)
	}
	setenv(t, identity{size: 2, socket: s.job.socket + "-impostor"}.environ(nil)...)
	_, err := Join()
	wantError(t, err, "belongs to user 65534")
}

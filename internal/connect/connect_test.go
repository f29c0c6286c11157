package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

const silence = time.Minute

func socketListener(t *testing.T) net.Listener {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { l.Close() })
	return l
}

func listen(t *testing.T, p *Party) (*Listener, string) {
	l := p.Listen(socketListener(t))
	t.Cleanup(func() { l.Close() })
	return l, l.Addr().String()
}

// talk has rank 0 call the listener of rank 1, and passes a word.
func talk(t *testing.T, key Key, l *Listener, addresses ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), silence/2) // before any stranger is given up
	defer cancel()
	caller, err := NewParty(key, 0, silence).Dial(ctx, 1, addresses)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(caller, "hello")
	caller.Close()
	callee := must(l.Accept())
	defer callee.Close()
	if got, err := io.ReadAll(callee); string(got) != "hello" || err != nil || callee.Rank != 0 || caller.Rank != 1 {
		t.Errorf("rank %d heard %q from rank %d, with error %v", caller.Rank, got, callee.Rank, err)
	}
}

// misleading returns addresses that are silent, of another job, of another rank, and closed.
func misleading(t *testing.T, key Key) []string {
	_, otherJob := listen(t, NewParty(NewKey(), 1, silence))
	_, otherRank := listen(t, NewParty(key, 2, silence))
	silent := socketListener(t).Addr().String()
	caller := must(net.Dial("tcp", silent)) // at whose port nobody can listen meanwhile
	t.Cleanup(func() { caller.Close() })
	return []string{silent, otherJob, otherRank, caller.LocalAddr().String()}
}

func TestTheRightAddressIsFound(t *testing.T) {
	key := NewKey()
	l, right := listen(t, NewParty(key, 1, silence))
	talk(t, key, l, append(misleading(t, key), right, right)...)
}

func TestAFailureListsWhatWasTried(t *testing.T) {
	t.Parallel()
	key := NewKey()
	addresses := misleading(t, key)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	_, err := NewParty(key, 0, silence).Dial(ctx, 1, addresses)
	for i, cause := range []string{"no answer", ErrStranger.Error(), "rank 2 answers there", ""} {
		if want := addresses[i] + " (" + cause; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
	if !errors.Is(err, ErrStranger) {
		t.Errorf("%v does not wrap its causes", err)
	}
}

func TestASilentAddressIsGivenUp(t *testing.T) {
	_, err := NewParty(NewKey(), 0, 20*time.Millisecond).Dial(t.Context(), 1, []string{socketListener(t).Addr().String()})
	if err == nil || !strings.Contains(err.Error(), "(no answer)") {
		t.Errorf("got %v", err)
	}
}

func TestAStoppedRankIsWaitedFor(t *testing.T) {
	t.Parallel()
	const brief = 4 * time.Second
	key, sockets := NewKey(), socketListener(t)
	time.AfterFunc(brief, func() { NewParty(key, 1, silence).Listen(sockets) })
	c, err := NewParty(key, 0, brief).Dial(t.Context(), 1, []string{sockets.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	c.Close()
}

func TestACallThatIsDroppedAfterItsHandshakeIsRepeated(t *testing.T) {
	key, sockets := NewKey(), socketListener(t)
	callee := NewParty(key, 1, silence)
	go func() {
		c := callee.secure(must(sockets.Accept()), tls.Server)
		_, _ = c.hear() // the caller sees any failure
		c.Close()
		callee.Listen(sockets)
	}()
	c, err := NewParty(key, 0, silence).Dial(t.Context(), 1, []string{sockets.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	c.Close()
}

func TestStrangersDelayNobody(t *testing.T) {
	key := NewKey()
	l, address := listen(t, NewParty(key, 1, silence))
	var strangers []net.Conn
	for i := range maxHandshakes + 50 {
		c := must(net.Dial("tcp", address))
		defer c.Close()
		if strangers = append(strangers, c); i%2 == 1 {
			fmt.Fprint(c, "\x16\x03\x01\x02\x00\x01") // the start of a handshake
		}
	}
	junk := must(net.Dial("tcp", address))
	defer junk.Close()
	fmt.Fprint(junk, "GET / HTTP/1.1\r\n\r\n")
	talk(t, key, l, address)
	dropped(t, strangers[0])
	dropped(t, junk)
}

func TestASilentStrangerIsDropped(t *testing.T) {
	_, address := listen(t, NewParty(NewKey(), 1, 100*time.Millisecond))
	c := must(net.Dial("tcp", address))
	defer c.Close()
	dropped(t, c)
}

func dropped(t *testing.T, c net.Conn) {
	t.Helper()
	_ = c.SetDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a stranger was kept")
	}
}

func TestACallerMustProveTheKeyToo(t *testing.T) {
	key := NewKey()
	l, address := listen(t, NewParty(key, 1, silence))
	intruder := NewParty(NewKey(), 5, silence)
	intruder.tls.VerifyConnection = nil
	if _, err := intruder.Dial(t.Context(), 1, []string{address}); err == nil {
		t.Error("a caller without the key was greeted")
	}
	talk(t, key, l, address)
}

func TestOtherKindsOfProcessAreRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*Greeting){
		"version 77": func(g *Greeting) { g.Version = 77 },
		"big-endian": func(g *Greeting) { g.BigEndian = !g.BigEndian },
		"word size":  func(g *Greeting) { g.WordSize = 16 },
	} {
		key := NewKey()
		l, address := listen(t, NewParty(key, 1, silence))
		odd := NewParty(key, 0, silence)
		change(&odd.self)
		_, calling := odd.Dial(t.Context(), 1, []string{address})
		_, called := l.Accept()
		for _, err := range []error{calling, called} {
			if !errors.Is(err, ErrIncompatible) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestKeepAlivesFailInTime(t *testing.T) {
	for limit := 2 * time.Second; limit < time.Hour; limit += 250 * time.Millisecond {
		k := keepAlive(limit)
		const maxCount = 127 // in Linux
		if total := k.Idle + time.Duration(k.Count)*k.Interval; total > limit || total < limit*2/3 || total%time.Second != 0 || k.Count > maxCount {
			t.Fatalf("within %v: %+v", limit, k)
		}
	}
}

func TestAKeyDoesNotPrint(t *testing.T) {
	if a, b := fmt.Sprintf("%v %x", NewKey(), NewKey()), fmt.Sprintf("%v %x", Key{}, Key{}); a != b {
		t.Errorf("a key printed as %s", a)
	}
}

func TestAddresses(t *testing.T) {
	loopback, err := Addresses("127.0.0.0/8")
	if err != nil || !loopback[0].IP.IsLoopback() {
		t.Fatal(loopback, err)
	}
	if named, err := Addresses(loopback[0].Interface); err != nil || named[0] != loopback[0] {
		t.Error(named, err)
	}
	if all := must(Addresses("")); all[len(all)-1].Interface != loopback[0].Interface {
		t.Error("the loopback is not last:", all)
	}
	for iface, want := range map[string]string{"nosuch0": "127.0.0.1", "10.0.0.0/99": "no network"} {
		if _, err := Addresses(iface); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", iface, err, want)
		}
	}
}

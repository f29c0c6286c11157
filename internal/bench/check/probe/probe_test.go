package probe

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
)

const patience = time.Minute

// started returns a probe that listens on the loopback, and the way to call it.
func started(t *testing.T, key connect.Key, rank int) (*Probe, Peer) {
	p := new(Probe)
	reply := p.obey(Order{Task: Start, Setup: &Setup{Key: &key, Rank: rank, Interface: "127.0.0.1/32", Silence: patience}})
	if reply.Results[0].Error != "" || reply.Host.Cores < 1 {
		t.Fatalf("%+v", reply)
	}
	t.Cleanup(func() { p.listener.Close() })
	return p, Peer{rank, reply.Addresses}
}

func TestProbesMeasureOnlyThoseWithTheKey(t *testing.T) {
	key := connect.NewKey()
	p, self := started(t, key, 0)
	_, peer := started(t, key, 1)
	_, stranger := started(t, connect.NewKey(), 2)
	for _, task := range []Task{Pull, Echo} {
		results := p.obey(Order{Task: task, Window: time.Millisecond, Patience: patience, Peers: []Peer{self, peer, stranger}}).Results
		for _, r := range results[:2] {
			if r.Value <= 0 || r.NIC.MTU == 0 {
				t.Errorf("%s gives %+v", task, r)
			}
		}
		if r := results[2]; r.Value != 0 || !strings.Contains(r.Error, "key") {
			t.Errorf("with a stranger, %s gives %+v", task, r)
		}
	}
}

// stream returns the result of receiving what send writes.
func stream(window, patience time.Duration, send func(io.Writer)) (float64, error) {
	near, far := net.Pipe()
	defer near.Close()
	go func() {
		if _, err := far.Read(make([]byte, 1)); err == nil {
			send(far)
		}
	}()
	return receiveStream(near, window, patience)
}

func TestOneDamagedByteShows(t *testing.T) {
	_, err := stream(patience, patience, func(w io.Writer) {
		data := append([]byte(nil), pattern()...)
		data[period+77] ^= 4
		_, _ = w.Write(data)
	})
	if !result(0, err).Wrong {
		t.Errorf("the error is %v", err)
	}
}

func TestAStreamIsNeverFasterThanItsLink(t *testing.T) {
	const piece, pause = 1000, 2 * time.Millisecond
	rate, err := stream(20*time.Millisecond, patience, func(w io.Writer) {
		for at := 0; ; at += piece {
			time.Sleep(pause)
			if _, err := w.Write(pattern()[at%period:][:piece]); err != nil {
				return
			}
		}
	})
	if err != nil || rate <= 0 || rate > piece/pause.Seconds() {
		t.Errorf("got %v B/s, %v", rate, err)
	}
	if _, err := stream(time.Millisecond, 20*time.Millisecond, func(io.Writer) {}); !errors.Is(err, errStalled) {
		t.Errorf("of a silent link, the error is %v", err)
	}
}

func TestAFolderThatIsNotThereIsNoWrongAnswer(t *testing.T) {
	if r := result(disk(t.TempDir()+string(os.PathSeparator)+"absent", time.Millisecond)); r.Error == "" || r.Wrong {
		t.Errorf("got %+v", r)
	}
}

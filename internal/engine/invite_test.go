package engine

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// deaf is a transport whose helper never wakes.
type deaf struct {
	transport.Transport
	ended <-chan struct{}
}

func (d deaf) Sleep(time.Duration) bool { <-d.ended; return true }

func startDeaf(t *testing.T) [2]*Engine {
	ended := make(chan struct{})
	t.Cleanup(func() { close(ended) })
	engines, _ := start(t, func(c *Config) { c.Transport = deaf{c.Transport, ended} })
	return engines
}

func TestASenderFinishesAlone(t *testing.T) {
	for _, order := range []string{"receive first", "crossing", "send first"} {
		engines := startDeaf(t)
		want, got := noise(1, 3*directChunk), make([]byte, 4*directChunk)
		var send, receive Handle
		if order == "receive first" {
			receive = engines[1].Irecv(Envelope{Tag: 7}, layout.Of(got))
			engines[0].Poll()
		}
		engines[0].Isend(Envelope{Peer: 1, Tag: 6}, layout.Data{})
		if send = engines[0].Isend(Envelope{Peer: 1, Tag: 7}, layout.Of(want)); order == "send first" {
			engines[1].Poll()
		}
		if order != "receive first" {
			receive = engines[1].Irecv(Envelope{Tag: 7}, layout.Of(got))
		}
		if err := engines[0].wait(send); err != nil || !bytes.HasPrefix(got, want) {
			t.Fatalf("%s: wrong data, or %v", order, err)
		}
		engines[1].Cancel(receive) // too late
		if err := engines[1].wait(receive); err != nil {
			t.Errorf("%s: %v", order, err)
		}
	}
}

// The ranks take random turns, so invitations and prompt offers meet every kind of crossing.
func TestInvitationsKeepTheOrderOfMatching(t *testing.T) {
	const long = EagerLimit + 8
	engines, messages := startDeaf(t), noise(2, 2*long)
	sender, receiver := engines[0], engines[1]
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		type transfer struct {
			Handle
			tag  int32
			data []byte
		}
		var sends, receives []transfer
		send := func(tag int32) {
			data := messages[len(sends):][:[]int{8, PromptLimit, EagerLimit, long, long}[random.IntN(5)]]
			sender.lock()
			sender.peer(1).wary = wariness{}
			sender.unlock()
			sends = append(sends, transfer{sender.Isend(Envelope{Context: seed, Peer: 1, Tag: tag}, layout.Of(data)), tag, data})
		}
		work := func(e *Engine) {
			e.lock()
			defer e.unlock()
			for range random.IntN(6) {
				_ = e.step() || e.goAlone()
			}
		}
		for range 24 {
			switch tag := random.Int32N(3); random.IntN(6) {
			case 0:
				send(tag)
			case 1, 2:
				r := transfer{tag: []int32{tag, tag, Any}[random.IntN(3)], data: make([]byte, long)}
				r.Handle = receiver.Irecv(Envelope{Context: seed, Tag: r.tag}, layout.Of(r.data))
				receives = append(receives, r)
			case 3:
				work(receiver)
			case 4:
				work(sender)
			case 5:
				if len(receives) > 0 {
					receiver.Cancel(receives[random.IntN(len(receives))].Handle)
				}
			}
		}
		for range 200 {
			work(sender)
			work(receiver)
		}
		for _, r := range receives {
			if receiver.Cancel(r.Handle); errors.Is(receiver.wait(r.Handle), ErrCancelled) {
				if bytes.Count(r.data, []byte{0}) != long {
					t.Fatalf("seed %d: a cancelled receive was written to", seed)
				}
				continue
			}
			i := 0
			for sends[i].data == nil || r.tag != Any && sends[i].tag != r.tag {
				i++
			}
			if !bytes.HasPrefix(r.data, sends[i].data) {
				t.Fatalf("seed %d: a receive with tag %d lacks message %d", seed, r.tag, i)
			}
			sends[i].data = nil
		}
		for ; len(sends) > 0; sends = sends[1:] {
			receiver.Discard(seed, sends[0].tag)
			if err := sender.wait(sends[0].Handle); err != nil {
				t.Fatal(err)
			}
		}
	}
	if free := len(receiver.words); free != transport.Words {
		t.Errorf("only %d words are free", free)
	}
}

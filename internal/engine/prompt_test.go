package engine

import (
	"bytes"
	"errors"
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
)

func TestAPromptOfferWaitsForNoReceive(t *testing.T) {
	engines, _ := start(t, func(*Config) {})
	const count = 20
	out := make([]byte, EagerLimit)
	for i := range byte(count) {
		copy(out, noise(i, len(out)))
		if err := engines[0].Send(Envelope{Peer: 1}, layout.Of(out)); err != nil {
			t.Fatal(err)
		}
		if i%8 == 7 {
			engines[1].Poll() // which makes room
		}
	}
	for i := range byte(count) {
		if _, err := engines[1].Recv(Envelope{}, layout.Of(out)); err != nil || !bytes.Equal(out, noise(i, len(out))) {
			t.Fatalf("message %d is wrong, or %v", i, err)
		}
	}
}

func TestAPromptOfferIsTruncatedLikeAnyMessage(t *testing.T) {
	engines, _ := start(t, func(*Config) {})
	want, got := noise(1, EagerLimit), make([]byte, EagerLimit)
	receive := engines[1].Irecv(Envelope{}, layout.Of(got[:PromptLimit]))
	if err := engines[0].Send(Envelope{Peer: 1}, layout.Of(want)); err != nil {
		t.Fatal(err)
	}
	clear(want[PromptLimit:])
	if err := engines[1].wait(receive); !errors.As(err, new(*TruncateError)) || !bytes.Equal(got, want) {
		t.Errorf("wrong data, or the error %v", err)
	}
}

func TestAPromptOfferWaitsForNoReceiveThatCannotMapIt(t *testing.T) {
	engines := startPriced(t, &[2]priced{{}, {denied: true}})
	want, got := noise(1, EagerLimit), make([]byte, EagerLimit)
	out := bytes.Clone(want)
	send := engines[0].Isend(Envelope{Peer: 1}, layout.Of(out))
	engines[1].Poll()
	if !engines[0].Peek(send, func(Result, error) {}) {
		t.Fatal("the send waits for its receive")
	}
	clear(out)
	if _, err := engines[1].Recv(Envelope{}, layout.Of(got)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("wrong data, or %v", err)
	}
}

func TestAHaltedEngineLeavesAPromptOfferAlone(t *testing.T) {
	engines, out, got := startDeaf(t), make([]byte, EagerLimit), make([]byte, 8)
	receive := engines[1].Irecv(Envelope{}, layout.Of(got))
	send := engines[0].Isend(Envelope{Peer: 1}, layout.Of(out))
	engines[0].Halt()
	engines[1].Halt()
	engines[0].Stop(errStopped)
	if err := engines[0].wait(send); !errors.Is(err, errStopped) {
		t.Fatal(err)
	}
	copy(out, "not sent")
	if engines[1].Poll(); !bytes.Equal(got, make([]byte, 8)) {
		t.Errorf("the receive holds %q", got)
	}
	engines[1].Stop(errStopped)
	if err := engines[1].wait(receive); !errors.Is(err, errStopped) {
		t.Error(err)
	}
}

// Each way to take a prompt offer must give back just the credit that it cost.
func TestPromptOffersKeepTheCredit(t *testing.T) {
	const size = PromptLimit
	in := layout.Of(make([]byte, size))
	for name, receive := range map[string]func(e *Engine) Handle{
		"posted":     func(e *Engine) Handle { return e.Irecv(Envelope{}, in) },
		"invited":    func(e *Engine) Handle { return e.Irecv(Envelope{}, layout.Of(make([]byte, 2*EagerLimit))) },
		"truncated":  func(e *Engine) Handle { return e.Irecv(Envelope{}, in.Slice(0, 8)) },
		"mismatched": func(e *Engine) Handle { return e.Irecv(Envelope{Check: 1 << 40}, in) },
		"allocated":  func(e *Engine) Handle { return e.IrecvInto(Envelope{}, func(int) layout.Data { return in }) },
		"discarded":  func(e *Engine) Handle { e.Discard(0, 0); return Handle{} },
		"early":      func(e *Engine) Handle { e.Poll(); return e.Irecv(Envelope{}, in) },
		"claimed": func(e *Engine) Handle {
			claim, _ := e.Claim(Envelope{}, Patience{})
			return e.Redeem(claim, 0, in)
		},
	} {
		for _, cancel := range []bool{false, true} {
			engines := startDeaf(t)
			send := engines[0].Isend(Envelope{Peer: 1}, layout.Of(noise(1, size)))
			if cancel {
				engines[0].Cancel(send)
			}
			h := receive(engines[1])
			engines[1].Poll()
			_ = engines[1].wait(h) // some are meant to fail
			if err := engines[0].wait(send); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			engines[0].lock()
			engines[1].lock()
			sender, receiver, budget := engines[0].peer(1), engines[1].peer(0), engines[0].budget
			if spent, owed := budget-sender.credit, budget/4-receiver.grace; spent != size+overhead || owed != spent || receiver.early != 0 {
				t.Errorf("%s: %d spent, %d owed and %d held", name, spent, owed, receiver.early)
			}
			engines[0].unlock()
			engines[1].unlock()
		}
	}
}

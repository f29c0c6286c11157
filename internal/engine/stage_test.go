package engine

import (
	"bytes"
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

func TestStagedSendsShareOnlyACopyThatIsRight(t *testing.T) {
	const n = 100 << 10
	engines, _ := start(t, func(c *Config) {
		c.Transport = &priced{Endpoint: c.Transport.(*shm.Endpoint), cost: transport.PerPage}
		c.Scheduler, c.Cache = NewRealTime(true, true), 4*n
		c.Reachable = func(n int) []byte { return make([]byte, n) }
	})
	sender, receiver, buf := engines[0], engines[1], make([]byte, 3*n)
	for round := range byte(3) {
		copy(buf, noise(round, len(buf)))
		// Only the first and its repeat may have the stage.
		messages := [][]byte{buf[:n], buf[:n], buf[:2*n], buf[n:][:n]}
		var sends []Handle
		for _, m := range messages {
			sends = append(sends, sender.Isend(Envelope{Peer: 1}, layout.Of(m)))
		}
		sender.lock()
		if sender.stage.sends != 2 {
			t.Errorf("round %d: %d sends are on the stage, want 2", round, sender.stage.sends)
		}
		sender.unlock()
		for i, want := range messages {
			got := make([]byte, len(want))
			if _, err := receiver.Recv(Envelope{}, layout.Of(got)); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("round %d: message %d is wrong, or %v", round, i, err)
			}
		}
		if err := sender.wait(sends...); err != nil {
			t.Fatal(err)
		}
	}
}

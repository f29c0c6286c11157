package tcp

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// Capitals finish a network, and small letters close it.
func TestEveryOrderOfEndingEnds(t *testing.T) {
	for _, order := range strings.Fields("AB BA Ab bA aB Ba ab ba") {
		t.Run(order, func(t *testing.T) {
			a, b, _ := unwatched(t)
			for a.blocked == 0 {
				a.Send(1, new(transport.Header), layout.Of(make([]byte, 64<<10)))
			}
			var finishing []*Network
			for _, step := range order {
				if n := map[rune]*Network{'A': a, 'a': a, 'B': b, 'b': b}[step]; step >= 'a' {
					n.Close()
				} else {
					n.Finish()
					finishing = append(finishing, n)
				}
			}
			eventually(t, "the networks finish", func() bool {
				done := true
				for _, n := range finishing {
					for n.Receive() != nil {
					}
					done = n.Finish() && done
				}
				return done
			})
		})
	}
}

func TestCloseEndsAHalfMadeCall(t *testing.T) {
	a, b, _ := unwatched(t)
	c, err := a.Party.Dial(t.Context(), 1, []string{b.Listener.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	answering := func() bool {
		stacks := make([]byte, 1<<20)
		return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("(*Network).answer("))
	}
	eventually(t, "the call is answered", answering)
	b.Close()
	eventually(t, "the call is dropped", func() bool { return !answering() })
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("waited in vain until", what)
		}
	}
}

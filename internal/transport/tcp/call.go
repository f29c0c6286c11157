package tcp

import (
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/parley-mpi/parley/internal/connect"
)

// A caller states its purpose in one byte. The callee repeats it, or declines.
const (
	declined byte = iota
	forMain
	forStripe
)

// calls settles which call joins two ranks. When both call at once the lower
// rank's wins, since on one connection acknowledgements ride with the replies.
type calls struct {
	mu      sync.Mutex
	calling map[int]bool // by rank; false once it has been answered
	stripes map[int]int  // that each rank has opened
}

// begin reports whether rank must be called.
func (c *calls) begin(rank int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, begun := c.calling[rank]
	if !begun {
		c.calling[rank] = true
	}
	return !begun
}

// admit reports whether self should take a call.
func (c *calls) admit(self, caller int, purpose byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if purpose == forStripe {
		c.stripes[caller]++
		return c.stripes[caller] < maxStripes
	}
	if calling, begun := c.calling[caller]; purpose != forMain || begun && (!calling || self < caller) {
		return false
	}
	c.calling[caller] = false
	return true
}

func setMain(s *stream) {
	if s.peer.main == nil {
		s.peer.main = s
	}
}

// callMain connects to a rank, unless that rank's own call wins. It blocks.
func (n *Network) callMain(rank int) {
	if !n.calls.begin(rank) {
		return
	}
	if s, err := n.call(rank, forMain); err != nil {
		n.fail(rank, "cannot connect to", err)
	} else if s != nil {
		n.adopt(s, setMain)
	}
}

// call returns a new stream, or nil if it is declined.
func (n *Network) call(rank int, purpose byte) (*stream, error) {
	_, addresses, err := n.Lookup(n.ctx, rank)
	if err != nil {
		return nil, err
	}
	c, err := n.Party.Dial(n.ctx, rank, addresses)
	if err != nil {
		return nil, err
	}
	defer c.Within(n.ctx)()
	answer := []byte{purpose}
	if _, err = c.Write(answer); err == nil {
		_, err = io.ReadFull(c, answer)
	}
	if err != nil || answer[0] != purpose {
		c.Close()
		return nil, err
	}
	return n.newStream(c, true)
}

func (n *Network) answerCalls() {
	for {
		c, err := n.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			n.owner.Fail(fmt.Errorf("cannot accept a connection: %w", err))
			return
		}
		go n.answer(c)
	}
}

func (n *Network) answer(c *connect.Conn) {
	defer c.Within(n.ctx)()
	purpose := []byte{declined}
	if _, err := io.ReadFull(c, purpose); err != nil || c.Rank < 0 || c.Rank >= n.Size || !n.calls.admit(n.Rank, c.Rank, purpose[0]) {
		_, _ = c.Write([]byte{declined}) // a caller that misses it fails as it should
		c.Close()
		return
	}
	_, _ = c.Write(purpose) // a failure shows at the next read
	s, err := n.newStream(c, false)
	switch {
	case err != nil:
		n.fail(c.Rank, "cannot answer", err)
	case purpose[0] == forMain:
		n.adopt(s, setMain)
	default:
		n.adopt(s, func(*stream) {}) // only its caller sends on a stripe
	}
}

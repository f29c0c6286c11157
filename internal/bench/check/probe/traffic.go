package probe

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"time"
)

// period is the length of the pattern that a stream repeats. It is a prime, so a
// lost or doubled packet cannot go unseen.
const period = 262_139

// pattern is two periods, so that one can start anywhere.
var pattern = sync.OnceValue(func() []byte {
	p := make([]byte, period)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p) // never fails
	return append(p, p...)
})

var errStalled = errors.New("it connects, and then nothing arrives")

// sendStream writes the pattern from when the peer asks until it hangs up.
func sendStream(conn net.Conn) {
	data := pattern()[:period]
	for _, err := conn.Read(make([]byte, 1)); err == nil; {
		_, err = conn.Write(data)
	}
}

// receiveStream returns the bandwidth of a stream. Its time starts before the first
// byte is sent, so no buffer can make a link seem faster than it is.
func receiveStream(conn net.Conn, window, patience time.Duration) (float64, error) {
	want, buffer := pattern(), make([]byte, period)
	start := time.Now()
	_ = conn.SetDeadline(start.Add(patience)) // fails only if the rest will
	_, err := conn.Write([]byte{0})
	total := 0
	for err == nil {
		var n int
		n, err = conn.Read(buffer)
		if !bytes.Equal(buffer[:n], want[total%period:][:n]) {
			return 0, wrongError{errors.New("the data is damaged")}
		}
		if total == 0 && n > 0 {
			_ = conn.SetDeadline(start.Add(window))
		}
		total += n
	}
	if total == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, broken(err)
	}
	return float64(total) / time.Since(start).Seconds(), nil
}

func broken(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errStalled
	}
	return errors.New("the connection breaks")
}

func answerEchoes(conn net.Conn) {
	// The wrapper hides the socket's own way to copy, which is slower for one byte.
	_, _ = io.CopyBuffer(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}, make([]byte, 1))
}

// timeEchoes returns half of the shortest round trip.
func timeEchoes(conn net.Conn, window, patience time.Duration) (float64, error) {
	const fewest, most = 5, 200
	shortest, message := patience, []byte{0}
	for i, start := 0, time.Now(); i < fewest || i < most && time.Since(start) < window; i++ {
		_ = conn.SetDeadline(time.Now().Add(patience)) // fails only if the rest will
		sent := time.Now()
		_, err := conn.Write(message)
		if err == nil {
			_, err = conn.Read(message)
		}
		if err != nil {
			return 0, broken(err)
		}
		shortest = min(shortest, time.Since(sent))
	}
	return max(shortest, time.Microsecond).Seconds() / 2, nil // a clock may be that coarse
}

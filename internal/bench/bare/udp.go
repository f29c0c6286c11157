package bare

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

// The limits of a datagram's size. It starts with its number.
const MinDatagram, MaxDatagram = 8, 65507

const (
	// A datagram counts as lost after minWait, or waitFactor times the slowest round trip so far.
	minWait, waitFactor = 20 * time.Millisecond, 4
	// minEchoes are taken however slow or lossy the link is, unless it falls silent.
	minEchoes = 5
)

// Echoes are what became of the datagrams that were sent.
type Echoes struct {
	Seconds []float64 // the round trips of those that came back
	Lost    int
}

// Echo has the client send datagrams of the given size, one at a time for the duration, and the
// server send them back. Each rank's socket has the address of its end of the link, and hears
// only the other's.
func (l *Link) Echo(size int, duration time.Duration) (e Echoes, err error) {
	own := net.UDPAddrFromAddrPort(netip.AddrPortFrom(l.Addr(), 0))
	if l.pair.Rank() == server {
		err = l.serveEchoes(own)
	} else {
		e, err = l.askEchoes(own, size, duration)
	}
	if err != nil {
		return e, err
	}
	answered, err := mpi.BcastValue(l.pair, e.Seconds != nil, client)
	if err == nil && !answered {
		err = fmt.Errorf("%w by UDP", ErrUnreachable)
	}
	return e, err
}

func (l *Link) serveEchoes(own *net.UDPAddr) error {
	socket, err := net.ListenUDP("udp", own)
	if err != nil {
		return err
	}
	defer socket.Close()
	if _, err := mpi.BcastValue(l.pair, socket.LocalAddr().(*net.UDPAddr).AddrPort(), server); err != nil {
		return err
	}
	peer, err := mpi.BcastValue(l.pair, netip.AddrPort{}, client)
	if err != nil {
		return err
	}
	// The end comes through the link, where it cannot be lost. Waiting there takes no core.
	go func() {
		_, _ = l.socket.Read(make([]byte, 1)) // whatever it returns means the end
		socket.Close()
	}()
	return sendBack(socket, peer)
}

// sendBack sends back the peer's datagrams until the socket is closed.
func sendBack(socket *net.UDPConn, peer netip.AddrPort) error {
	datagram := make([]byte, MaxDatagram)
	for {
		n, from, err := socket.ReadFromUDPAddrPort(datagram)
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil
		case err != nil:
			return err
		case from == peer:
			_, _ = socket.WriteToUDPAddrPort(datagram[:n], peer) // the peer counts a failure as a loss
		}
	}
}

func (l *Link) askEchoes(own *net.UDPAddr, size int, duration time.Duration) (Echoes, error) {
	peer, err := mpi.BcastValue(l.pair, netip.AddrPort{}, server)
	if err != nil {
		return Echoes{}, err
	}
	socket, err := net.DialUDP("udp", own, net.UDPAddrFromAddrPort(peer))
	if err != nil {
		return Echoes{}, err
	}
	defer socket.Close()
	if _, err := mpi.BcastValue(l.pair, socket.LocalAddr().(*net.UDPAddr).AddrPort(), client); err != nil {
		return Echoes{}, err
	}
	e, err := ping(socket, size, duration, patience)
	return e, cmp.Or(err, l.socket.CloseWrite())
}

// ping times round trips for the duration, or until the peer has been silent past its patience.
// Losses count from the first answer, before which the length of a round trip is unknown.
func ping(socket net.Conn, size int, duration, patience time.Duration) (e Echoes, err error) {
	out, in := make([]byte, size), make([]byte, size+1)
	copy(out, payload.New(size).Next(size))
	start := time.Now()
	wait, heard := minWait, start
	for number := uint64(1); (time.Since(start) < duration || len(e.Seconds) < minEchoes) && time.Since(heard) < patience; number++ {
		binary.BigEndian.PutUint64(out, number)
		if err := socket.SetReadDeadline(time.Now().Add(wait)); err != nil {
			return e, err
		}
		sent := time.Now()
		switch n, err := roundTrip(socket, out, in); {
		case isLoss(err) && e.Seconds == nil:
			time.Sleep(time.Until(sent.Add(wait))) // a refusal comes at once
			wait = min(2*wait, patience/2)
		case isLoss(err):
			e.Lost++
		case err != nil:
			return e, err
		case n != size:
			return e, fmt.Errorf("a datagram of %d bytes came back with %d", size, n)
		default:
			heard = time.Now()
			if err := payload.Check(in[:n], out); err != nil {
				return e, err
			}
			trip := max(heard.Sub(sent), 1)
			e.Seconds, wait = append(e.Seconds, trip.Seconds()), max(wait, waitFactor*trip)
		}
	}
	return e, nil
}

// roundTrip passes over the echoes of earlier datagrams, which come late or twice.
func roundTrip(socket net.Conn, out, in []byte) (int, error) {
	if _, err := socket.Write(out); err != nil {
		return 0, err
	}
	for {
		n, err := socket.Read(in)
		if err != nil || n != len(out) || binary.BigEndian.Uint64(in) >= binary.BigEndian.Uint64(out) {
			return n, err
		}
	}
}

// isLoss reports whether a datagram went unanswered, or a firewall or a full queue refused it.
func isLoss(err error) bool {
	for _, loss := range []error{os.ErrDeadlineExceeded, syscall.ECONNREFUSED, syscall.EHOSTUNREACH, syscall.EPERM, syscall.ENOBUFS} {
		if errors.Is(err, loss) {
			return true
		}
	}
	return false
}

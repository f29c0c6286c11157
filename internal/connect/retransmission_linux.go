package connect

import (
	"cmp"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// limitRetransmission fails a socket whose data has waited for so long, or lifts
// the limit if it is 0. Keep-alives are sent only while no data waits.
func limitRetransmission(socket *net.TCPConn, limit time.Duration) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(min(limit.Milliseconds(), 1<<31-1)))
	})
	return cmp.Or(closed, err)
}

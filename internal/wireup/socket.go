package wireup

import (
	"errors"
	"net"
	"os"
	"syscall"
	"time"
)

// A socket is a connection between a rank and the server of its machine. That
// the one can reach the other is what shows them to be on one machine.
type socket struct {
	*net.UnixConn
	memory *os.File // that has come with what was read
}

func listenAt(name string) (*net.UnixListener, error) {
	address, err := socketAddress(name)
	if err != nil {
		return nil, err
	}
	return net.ListenUnix("unix", address)
}

func dialSocket(name string) (*socket, error) {
	address, err := socketAddress(name)
	if err != nil {
		return nil, err
	}
	for {
		conn, err := net.DialUnix("unix", nil, address)
		if errors.Is(err, syscall.EAGAIN) { // the listener's queue is full
			time.Sleep(time.Millisecond)
			continue
		}
		if opErr, ok := errors.AsType[*net.OpError](err); ok {
			return nil, opErr.Err
		}
		return &socket{UnixConn: conn}, err
	}
}

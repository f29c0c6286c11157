//go:build !linux

package bare

import (
	"io"
	"net"
)

func blocking(socket *net.TCPConn) (io.ReadWriteCloser, error) { return socket, nil }

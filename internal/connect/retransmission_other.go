//go:build !linux

package connect

import (
	"net"
	"time"
)

// limitRetransmission leaves the system's own limit in place.
func limitRetransmission(*net.TCPConn, time.Duration) error { return nil }

package wireup

import (
	"errors"
	"io/fs"
	"net"
)

// isPrivate trusts the access lists that files inherit in a user's own folders.
func isPrivate(fs.FileInfo) bool { return true }

func inheritSocket(int) (net.Conn, error) { return nil, errors.ErrUnsupported }

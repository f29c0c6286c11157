//go:build !linux || portable

package wireup

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// Only Linux shares memory between processes; elsewhere each rank is a host of
// its own. The build tag portable selects this file on Linux, to test it.
const canShareMemory = false

// socketAddress returns a path in a folder that only the user can enter.
func socketAddress(name string) (*net.UnixAddr, error) {
	folder := filepath.Join(os.TempDir(), fmt.Sprint("parley", os.Geteuid()))
	if err := makePrivateFolder(folder); err != nil {
		return nil, err
	}
	// A socket's path has at most 103 bytes, of which macOS's folder takes half.
	return &net.UnixAddr{Net: "unix", Name: filepath.Join(folder, name[max(0, len(name)-24):])}, nil
}

func (*socket) trustedPeer() (pid int, err error) { return 0, nil }

func (*socket) writeWithFile([]byte, *os.File) error { return errors.ErrUnsupported }

func newMemory() (*os.File, error) { return nil, errors.ErrUnsupported }

func allowAccess(int) {}

func commonAncestor([]int) int { return 0 }

type coreSet struct{}

func (coreSet) include(int) {}

func (coreSet) usable() int { return UsableCores() }

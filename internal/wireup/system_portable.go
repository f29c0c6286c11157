//go:build !linux || portable

package wireup

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"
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

// removeIfStale is for a socket at which nobody answers. One that is not new is
// left over from a process that was killed.
func removeIfStale(name string) {
	if address, err := socketAddress(name); err == nil {
		if info, err := os.Lstat(address.Name); err == nil && time.Since(info.ModTime()) > 2*time.Second {
			os.Remove(address.Name)
		}
	}
}

func (*socket) trustedPeer() (pid int, err error) { return 0, nil }

func (*socket) writeWithFile([]byte, *os.File) error { return errors.ErrUnsupported }

func newMemory() (*os.File, error) { return nil, errors.ErrUnsupported }

func allowAccess(int) {}

func commonAncestor([]int) int { return 0 }

type coreSet struct{}

func (coreSet) include(int) {}

func (coreSet) usable() int { return UsableCores() }

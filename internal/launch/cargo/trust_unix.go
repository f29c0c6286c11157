//go:build unix

package cargo

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// isTrusted reports whether no stranger could put another file at path: all on
// the way belongs to the user or to root, and is not open to everyone.
func isTrusted(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && isGuarded(path) && isGuarded(target)
}

func isGuarded(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	open := info.Mode()&0o002 != 0 && info.Mode()&(fs.ModeSticky|fs.ModeSymlink) == 0
	parent := filepath.Dir(path)
	return !open && (owner == 0 || owner == os.Geteuid()) && (parent == path || isGuarded(parent))
}

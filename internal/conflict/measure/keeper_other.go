//go:build !linux

package measure

import (
	"errors"
	"io"
	"syscall"
)

func keeperAttributes() *syscall.SysProcAttr { return nil }

// Keep works only on Linux.
func Keep([]string, io.Reader, io.Writer) error { return errors.ErrUnsupported }

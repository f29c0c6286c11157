//go:build !linux

package sandbox

import "errors"

// DenyCrossProcessAccess needs Linux.
func DenyCrossProcessAccess() error { return errors.ErrUnsupported }

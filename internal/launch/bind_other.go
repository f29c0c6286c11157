//go:build !linux

package launch

import "errors"

func allowedCPUs() ([]int, error) { return nil, errors.ErrUnsupported }

//go:build !linux

package launch

import "errors"

func allowedCPUs() ([]int, error) { return nil, errors.ErrUnsupported }

func firstSibling(cpu int) int { return cpu }

func onCPUs([]int, func() error) error { return errors.ErrUnsupported }

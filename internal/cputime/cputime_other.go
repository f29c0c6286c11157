//go:build !linux && !darwin

package cputime

import "time"

// Used is too coarse to use on other systems.
func Used() (time.Duration, bool) { return 0, false }

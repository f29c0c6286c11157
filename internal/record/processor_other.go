//go:build !linux && !darwin

package record

import "time"

// processorTime is too coarse to use on other systems.
func processorTime() (time.Duration, bool) { return 0, false }

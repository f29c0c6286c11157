//go:build !amd64 && !arm64

package record

import (
	"fmt"
	"runtime"
)

// Without frame pointers a call takes microseconds to record, and each goroutine that
// has ever made one is remembered.

func goroutine() (id uintptr) {
	header := make([]byte, 32)
	_, _ = fmt.Sscanf(string(header[:runtime.Stack(header, false)]), "goroutine %d", &id) // which is how it starts
	return id
}

type stack struct{ pcs []uintptr }

func callers() stack {
	pcs := make([]uintptr, 64)
	return stack{pcs[:runtime.Callers(2, pcs)]}
}

func foreignStack(uintptr) stack { return stack{} }

func (s *stack) next() (pc uintptr) {
	if len(s.pcs) > 0 {
		pc, s.pcs = s.pcs[0], s.pcs[1:]
	}
	return pc
}

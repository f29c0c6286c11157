//go:build amd64 || arm64

package record

import "unsafe"

// Invariant: a frame pointer points to its caller's, which the return address follows,
// and a goroutine's outermost is nil. The runtime adjusts them when it moves a stack.

// goroutine returns what tells the calling goroutine from all that run at the same time.
func goroutine() uintptr

// A stack is what is left of a walk outwards.
type stack struct{ fp unsafe.Pointer }

type link struct {
	outer unsafe.Pointer
	pc    uintptr
}

// callers returns the stack of the calling function, which must not return meanwhile.
func callers() stack

func foreignStack(fp uintptr) stack { return stack{*(*unsafe.Pointer)(unsafe.Pointer(&fp))} }

// next returns a return address, or 0 at the end.
func (s *stack) next() uintptr {
	if s.fp == nil {
		return 0
	}
	l := (*link)(s.fp)
	s.fp = l.outer
	return l.pc
}

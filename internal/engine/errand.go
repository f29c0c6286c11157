package engine

// An Errand is a Task that the helper leaves alone if InForeground says so. Its Next
// then runs only on a goroutine that waits or polls, as a C program's callbacks must.
type Errand interface {
	Task
	InForeground() bool
}

// runErrand advances a task that the helper may not, and reports whether there was one.
// It lets go of the lock.
func (e *Engine) runErrand() bool {
	if e.errands.len == 0 || e.err != nil {
		return false
	}
	e.advance(e.errands.pop())
	return true
}

// neglected reports whether an errand is ready, and no driver is there to run it.
func (e *Engine) neglected() bool { return e.errands.len > 0 && !e.driving }

// recruit wakes a parked goroutine, if there is one, to run the errands.
func (e *Engine) recruit() {
	for _, w := range e.waiters {
		if w.parker != nil {
			w.recruited = true
			e.release(w)
			return
		}
	}
}

package butterfly

// A Routine repeats the kernel calls of a short transform, which would take longer to set up than to run.
type Routine struct {
	n     int
	steps []step
}

type step struct {
	kernel func(*call)
	call   call
}

// Record returns the routine that does what f does to n elements. F must do nothing but call u's passes,
// of which only the first may read src and only the last write dst. The result is nil for the twins.
func (u *Unit) Record(n int, f func(dst, src []complex128)) *Routine {
	if u.vector == nil {
		return nil
	}
	dst, src := make([]complex128, n), make([]complex128, n)
	r := &Routine{n: n}
	u.recording = r
	f(dst, src)
	u.recording = nil
	if r.steps[0].call.src != &src[0] || r.steps[len(r.steps)-1].call.dst != &dst[0] {
		panic("butterfly: a routine does not lead from src to dst")
	}
	return r
}

// Run sets dst from src. They may be the same, unless the routine is a single pass of several lanes.
func (r *Routine) Run(dst, src []complex128) {
	head, tail := &r.steps[0].call, &r.steps[len(r.steps)-1].call
	head.src, tail.dst = first(src, r.n), first(dst, r.n)
	for i := range r.steps {
		s := &r.steps[i]
		s.kernel(&s.call)
	}
	head.src, tail.dst = nil, nil
}

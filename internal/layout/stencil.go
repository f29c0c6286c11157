package layout

import "unsafe"

// Invariant: Over checks every strip against the memory, as Select would.

// A Stencil makes Data of strips that are known only at run time. It reuses its
// memory, so each Data is valid only until the next Reset.
type Stencil struct {
	group group
	plan  Plan
	elem  Type
	span  interval
	size  int
}

// Reset removes all strips.
func (t *Stencil) Reset() {
	*t = Stencil{group: group{t.group.strips[:0], t.group.ends[:0]}}
}

// Add appends a strip of at least one byte, with a stride of 0 or more.
func (t *Stencil) Add(s Strip) {
	reach, near := product(s.Count-1, s.Stride)
	if s.Count < 1 || s.Width < 1 || reach < 0 || !near || uint(s.At|s.Width) > MaxBytes {
		panic("layout: bad strip")
	}
	t.span.include(s.At, s.At+reach+s.Width)
	t.size += s.Len()
	t.group.strips, t.group.ends = append(t.group.strips, s), append(t.group.ends, t.size)
}

// Over returns the bytes of memory that the strips select.
func (t *Stencil) Over(memory []byte) Data {
	switch strips := t.group.strips; {
	case t.span.high > len(memory):
		panic("layout: strip out of range")
	case len(strips) == 0 || len(strips) == 1 && strips[0].run():
		return Of(memory[t.span.low:t.span.high])
	}
	t.plan.Size, t.plan.Elem = t.size, &t.elem
	t.plan.tiles = Strip{Count: 1, Width: t.size, inner: &t.group}
	return Data{base: unsafe.Pointer(&memory[0]), plan: &t.plan, size: t.size}
}

package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/rma"
)

// Put stores origin in the target's part of a window, from displacement disp on.
//
// Like every access, it is complete when its epoch ends or a flush returns. Until
// then the program must leave its buffers alone, and no other access may touch
// what it writes or write what it reads, unless both accumulate.
func Put[T any](w *Win, origin []T, target, disp int) error {
	// Slice is spelt out, as a call of it is a tenth of a short access.
	return w.Put(Buffer{layout.WholeOf(origin), layout.TypeFor[T]()}, target, disp, len(origin), Layout{})
}

// Get is the reverse of [Put]. Origin has the data once the access is complete.
func Get[T any](w *Win, origin []T, target, disp int) error {
	return w.Get(Buffer{layout.WholeOf(origin), layout.TypeFor[T]()}, target, disp, len(origin), Layout{})
}

// Accumulate is a [Put] that combines each element with the target's, by a
// built-in operation, [Replace], or one from [Comm.RegisterOp].
//
// It is atomic for each element of a basic type, with respect to all accesses
// but Put and Get. Those of one origin to one element happen in program order.
func Accumulate[T any](w *Win, origin []T, target, disp int, op Op) error {
	return w.Accumulate(Slice(origin), target, disp, len(origin), Layout{}, op)
}

// GetAccumulate is an [Accumulate] that also stores in result what the target
// held before. With [NoOp] it is an atomic Get, and origin is not used.
func GetAccumulate[T any](w *Win, origin, result []T, target, disp int, op Op) error {
	return w.GetAccumulate(Slice(origin), Slice(result), target, disp, len(result), Layout{}, op)
}

// FetchAndOp is [GetAccumulate] for a single value. It waits for the result.
func FetchAndOp[T any](w *Win, value T, target, disp int, op Op) (old T, err error) {
	v := borrow[T](w)
	v[0], v[1] = value, old
	return giveBack(w, "FetchAndOp", v, target, w.FetchAndOp(Slice(v[:1]), Slice(v[1:2]), target, disp, op))
}

// CompareAndSwap replaces one integer or bool of the target with value if it
// equals compare, atomically like [Accumulate]. It waits for the old value.
func CompareAndSwap[T any](w *Win, value, compare T, target, disp int) (old T, err error) {
	v := borrow[T](w)
	v[0], v[1], v[2] = value, old, compare
	return giveBack(w, "CompareAndSwap", v, target, w.CompareAndSwap(Slice(v[:1]), Slice(v[2:]), Slice(v[1:2]), target, disp))
}

// borrow returns room for an operand, a result and a value to compare.
func borrow[T any](w *Win) *[3]T {
	if w != nil {
		if v, ok := w.values.Get().(*[3]T); ok {
			return v
		}
	}
	return new([3]T)
}

// giveBack waits for the result of the access that v was borrowed for.
func giveBack[T any](w *Win, call string, v *[3]T, target int, err error) (result T, _ error) {
	if err == nil && target != ProcNull {
		w.loans.reclaim(target)
		err = w.failed(call, w.parts[target].Flush(true))
	}
	if err == nil {
		result = v[1]
		w.values.Put(v)
	}
	return result, err
}

// Put is [Put] for a Buffer. At the target it fills count instances of l, whose
// origin is at disp. The zero Layout is one of the Buffer's elements.
func (w *Win) Put(origin Buffer, target, disp, count int, l Layout) error {
	if memory := w.mapped(origin, target, disp, count, l); memory == nil {
		return w.perform("Put", &access{verb: rma.Put, origin: origin, target: target, disp: disp, count: count, layout: l})
	} else if word := origin.data().Word(); word != nil {
		*(*[8]byte)(memory) = *word
	} else {
		kernel.Copy(memory, origin.data().Bytes())
	}
	return nil
}

// Get is [Get] for a Buffer, and a target as in [Win.Put].
func (w *Win) Get(origin Buffer, target, disp, count int, l Layout) error {
	if memory := w.mapped(origin, target, disp, count, l); memory == nil {
		return w.perform("Get", &access{verb: rma.Get, result: origin, target: target, disp: disp, count: count, layout: l})
	} else if word := origin.data().Word(); word != nil {
		*word = [8]byte(memory)
	} else if len(memory) < 16<<10 { // into the caller's own cache lines, the built-in starts faster
		copy(origin.data().Bytes(), memory)
	} else {
		kernel.Copy(origin.data().Bytes(), memory)
	}
	return nil
}

// Accumulate is [Accumulate] for a Buffer, and a target as in [Win.Put].
func (w *Win) Accumulate(origin Buffer, target, disp, count int, l Layout, op Op) error {
	if memory := w.mapped(origin, target, disp, count, l); memory != nil {
		if combine := kernel.Reducer(op.builtin, origin.elem.Kind); combine != nil {
			if done, err := w.parts[target].Combine(memory, origin.data().Bytes(), combine); done {
				return w.failed("Accumulate", err)
			}
		}
	}
	return w.perform("Accumulate", &access{verb: rma.Accumulate, op: op, origin: origin, target: target, disp: disp, count: count, layout: l})
}

// GetAccumulate is [GetAccumulate] for Buffers, and a target as in [Win.Put].
func (w *Win) GetAccumulate(origin, result Buffer, target, disp, count int, l Layout, op Op) error {
	return w.perform("GetAccumulate", &access{
		verb: rma.Accumulate, op: op, fetch: true, origin: origin, result: result, target: target, disp: disp, count: count, layout: l,
	})
}

// FetchAndOp is [FetchAndOp] for Buffers of one element. It does not wait.
func (w *Win) FetchAndOp(origin, result Buffer, target, disp int, op Op) error {
	return w.perform("FetchAndOp", &access{
		verb: rma.Accumulate, op: op, fetch: true, origin: origin, result: result, target: target, disp: disp, count: 1,
	})
}

// CompareAndSwap is [CompareAndSwap] for Buffers of one element. It does not wait.
func (w *Win) CompareAndSwap(origin, compare, result Buffer, target, disp int) error {
	return w.perform("CompareAndSwap", &access{
		verb: rma.CompareAndSwap, fetch: true, origin: origin, compare: compare, result: result, target: target, disp: disp, count: 1,
	})
}

// Rput is a [Win.Put] under a lock, whose request completes when the access has
// at the origin. Only a flush or an unlock completes it at the target.
func (w *Win) Rput(origin Buffer, target, disp, count int, l Layout) Request {
	return w.request("Rput", &access{verb: rma.Put, origin: origin, target: target, disp: disp, count: count, layout: l})
}

// Rget is to [Win.Get] what [Win.Rput] is to Put.
func (w *Win) Rget(origin Buffer, target, disp, count int, l Layout) Request {
	return w.request("Rget", &access{verb: rma.Get, result: origin, target: target, disp: disp, count: count, layout: l})
}

// Raccumulate is to [Win.Accumulate] what [Win.Rput] is to Put.
func (w *Win) Raccumulate(origin Buffer, target, disp, count int, l Layout, op Op) Request {
	return w.request("Raccumulate", &access{verb: rma.Accumulate, op: op, origin: origin, target: target, disp: disp, count: count, layout: l})
}

// RgetAccumulate is to [Win.GetAccumulate] what [Win.Rput] is to Put.
func (w *Win) RgetAccumulate(origin, result Buffer, target, disp, count int, l Layout, op Op) Request {
	return w.request("RgetAccumulate", &access{
		verb: rma.Accumulate, op: op, fetch: true, origin: origin, result: result, target: target, disp: disp, count: count, layout: l,
	})
}

func (w *Win) request(call string, x *access) Request {
	x.request = true
	c, err := w.communicator(), w.perform(call, x)
	r := c.finished(err)
	if err == nil {
		c.track(r, Buffer{})
	}
	if touched := x.touched; touched != nil {
		c.member.enter(r.handle).ended = func(engine.Result, error) { <-touched }
	}
	return r
}

// perform checks and starts an access.
func (w *Win) perform(call string, x *access) error {
	if x.fetch || x.request { // the other calls have tried a shortcut of their own
		if done, err := w.shortcut(x); done {
			return w.failed(call, err)
		}
	}
	return w.performChecked(call, x)
}

// shortcut does an access of plain elements in mapped memory, and reports whether x is one.
func (w *Win) shortcut(x *access) (done bool, err error) {
	if x.request && !w.locked(x.target) {
		return false, nil
	}
	buf := x.origin
	if x.fetch || x.verb == rma.Get {
		buf = x.result
	}
	memory := w.mapped(buf, x.target, x.disp, x.count, x.layout)
	switch {
	case memory == nil:
		return false, nil
	case x.verb == rma.Put:
		buf.data().Pack(memory)
		return true, nil
	case x.verb == rma.Get:
		buf.data().Unpack(memory)
		return true, nil
	}
	var a rma.Access
	if !x.plainAtomic(&a, buf) {
		return false, nil
	}
	return w.parts[x.target].Update(&a, memory)
}

// plainAtomic fills in a, and reports whether x is valid and all its buffers are like
// buf, which is one of them.
func (x *access) plainAtomic(a *rma.Access, buf Buffer) bool {
	op := x.op.builtin
	a.Verb, a.Operator.Op, a.Result = x.verb, op, x.result.data()
	if buf.elem.Kind == 0 {
		return false
	} else if !x.sends() {
		return x.fetch
	}
	a.Operand = x.origin.data()
	switch {
	case !x.origin.like(buf) || a.Result.Overlaps(a.Operand):
		return false
	case x.verb == rma.CompareAndSwap:
		a.Compare = x.compare.data().Bytes()
		return x.compare.like(buf) && swappable(buf.elem)
	case op == kernel.Replace:
		return true
	}
	a.Combine = kernel.Reducer(op, buf.elem.Kind)
	return a.Combine != nil
}

// like reports whether b is contiguous, with as many of the same elements as other.
func (b Buffer) like(other Buffer) bool {
	return b.elem == other.elem && b.memory.Len() == other.memory.Len() && b.memory.Contiguous()
}

func (w *Win) performChecked(call string, x *access) (err error) {
	if w.observed() {
		defer w.comm.observeAs(record.Starting, call, x.target, Undefined, cmp.Or(x.origin.data().Len(), x.result.data().Len())).end(&err)
	}
	if err = w.check(); err == nil {
		err = x.check()
	}
	if err == nil && x.target != ProcNull {
		err = w.start(x)
	}
	if err != nil {
		return w.failed(call, err)
	}
	return nil
}

func (w *Win) start(x *access) error {
	if uint(x.target) >= uint(len(w.parts)) {
		return checkRank(x.target, len(w.parts))
	}
	p := &w.parts[x.target]
	if x.request && !w.locked(x.target) {
		return w.checkLocked(x.target)
	} else if !w.admits(p) {
		return fmt.Errorf("%w: no epoch is open for accesses to rank %d", ErrRMASync, x.target)
	}
	err := x.do(p, w.flavor == FlavorDynamic, w.access.Load() == betweenFence)
	if err == nil && w.observed() {
		w.recordChecked(x)
	}
	if err == nil && x.request {
		err = p.Flush(true)
		w.recordFlush(x.target, true)
	}
	if race.Enabled && err == nil {
		err = w.lend(x)
	}
	return err
}

// mapped returns the target's bytes if an access is valid, unobserved, and
// between contiguous memory that loads and stores reach.
func (w *Win) mapped(buf Buffer, target, disp, count int, l Layout) []byte {
	if race.Enabled || w == nil || uint(target) >= uint(len(w.parts)) || buf.elem == nil || buf.elem.Err != nil || !buf.memory.Contiguous() {
		return nil
	}
	p, n, size := &w.parts[target], buf.memory.Len(), buf.elem.Size
	if l.layout != nil {
		size = l.layout.Closed().SolidSize(buf.elem)
	}
	at, ok := p.offset(disp)
	if !ok || n == 0 || at > len(p.Mapped)-n || uint(count) > uint(n) || count*size != n || !holds(p.Signature, buf.elem) || w.comm.observed() || !w.admits(p) {
		return nil
	}
	return p.Mapped[at : at+n]
}

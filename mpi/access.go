package mpi

import (
	"cmp"
	"fmt"
	"math/bits"
	"reflect"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/rma"
)

// An access gathers the arguments of a one-sided call.
type access struct {
	verb           rma.Verb
	op             Op
	fetch, request bool

	origin, compare, result Buffer // Get's buffer is its result

	target, disp, count int
	layout              Layout

	// What check works out.
	plan      *layout.Plan
	low, high int // the span of the target's layout
	bytes     int // that are accessed
	operator  rma.Operator
	combine   kernel.ReduceFunc

	touched <-chan struct{} // see [loans]
}

// sends reports whether the access uses its origin.
func (x *access) sends() bool {
	return x.verb != rma.Get && (x.verb != rma.Accumulate || x.op.builtin != kernel.NoOp)
}

// check does the checks that need no window.
func (x *access) check() (err error) {
	if x.fetch = x.fetch || x.verb == rma.Get; !x.sends() {
		x.origin = Buffer{}
	}
	if !x.origin.usable(false) || !x.result.usable(true) {
		return cmp.Or(x.origin.check(false), x.result.check(true))
	}
	if x.plan, err = x.layout.layout.Compile(cmp.Or(x.origin.elem, x.result.elem, layout.TypeFor[byte]())); err == nil {
		if x.low, x.high, err = x.plan.Span(x.count); err != nil {
			err = fmt.Errorf("%d times %v %w", x.count, x.layout, err)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: at the target, %w", ErrArg, err)
	}
	// As between a send and a receive, the destination may be the longer.
	elem, room := x.plan.Elem, x.count*x.plan.Size
	if x.bytes = room; x.sends() && !x.fetch {
		x.bytes = min(room, x.origin.data().Len())
	}
	switch sent := x.origin.data().Len(); {
	case !x.suits(x.origin) || !x.suits(x.result):
		return fmt.Errorf("%w: the call has %s and the target %v", ErrType, x.types(), elem.Signature)
	case sent > room:
		return fmt.Errorf("%w: the origin has %s, but the target takes %s", ErrTruncate, amount(sent, x.origin.elem), amount(room, elem))
	case x.sends() && sent < x.bytes:
		return fmt.Errorf("%w: the origin has %s, but the target takes %s", ErrBuffer, amount(sent, x.origin.elem), amount(room, elem))
	case x.fetch && x.result.data().Len() < room:
		return fmt.Errorf("%w: the buffer holds %s, but the call fetches %s", ErrTruncate, amount(x.result.data().Len(), x.result.elem), amount(room, elem))
	case x.sends() && x.plan.Repeats(x.bytes):
		return fmt.Errorf("%w: the blocks of a target layout that is written must not overlap", ErrArg)
	case x.verb == rma.Accumulate:
		return x.checkOp()
	case x.verb == rma.CompareAndSwap:
		return x.checkCompare()
	}
	return nil
}

// suits reports whether a buffer has the types of the target's layout. Part of
// a mixture has a signature of its own, and passes.
func (x *access) suits(b Buffer) bool {
	n, elem := b.data().Len(), x.plan.Elem
	return n == 0 || x.plan.Size == 0 || b.signature().Matches(elem.Signature) ||
		(elem.Partial || b.elem.Partial) && n != x.count*x.plan.Size
}

func (x *access) types() string {
	if x.origin.elem != nil && x.result.elem != nil {
		return fmt.Sprintf("%v and %v,", x.origin.signature(), x.result.signature())
	}
	return cmp.Or(x.origin.elem, x.result.elem).Signature.String()
}

func swappable(elem *layout.Type) bool { return elem.Go.Kind() <= reflect.Uintptr }

func (x *access) checkCompare() error {
	switch elem := x.plan.Elem; {
	case !swappable(elem):
		return fmt.Errorf("%w: %v is neither an integer nor a bool", ErrType, elem.Go)
	case !x.compare.usable(false):
		return x.compare.check(false)
	case x.compare.data().Len() != elem.Size || !x.suits(x.compare):
		return fmt.Errorf("%w: it compares %s with one %v", ErrBuffer, amount(x.compare.data().Len(), x.compare.elem), elem.Go)
	}
	return nil
}

// offset returns a displacement in bytes, if it is one that memory can have.
func (p *part) offset(disp int) (int, bool) {
	high, low := bits.Mul(uint(disp), uint(p.unit))
	return int(low), high == 0 && low <= layout.MaxBytes
}

// holds reports whether memory of a window may be accessed as elem.
func holds(window layout.Signature, elem *layout.Type) bool {
	return window.Matches(elem.Signature) || window == layout.Signature(reflect.Uint8)
}

func checkWinType(window layout.Signature, elem *layout.Type) error {
	if !holds(window, elem) {
		return fmt.Errorf("%w: the window holds %v, not %v", ErrType, window, elem.Signature)
	}
	return nil
}

// do carries out a checked access, unless some of it is outside the window.
func (x *access) do(p *part, dynamic, fenced bool) error {
	base, ok := p.offset(x.disp)
	if x.disp < 0 {
		return fmt.Errorf("%w: %d is negative", ErrDisp, x.disp)
	} else if x.bytes == 0 {
		return nil
	} else if !ok {
		return fmt.Errorf("%w: displacement %d is beyond any memory", ErrRMARange, x.disp)
	}
	a := rma.Access{
		Verb: x.verb, Operator: x.operator, Combine: x.combine, Fenced: fenced,
		Operand: x.origin.data(), Compare: x.compare.data().Bytes(),
	}
	if x.fetch {
		if a.Result = x.result.data().Slice(0, x.bytes); a.Result.Overlaps(a.Operand) {
			a.Operand = packed(a.Operand)
		}
	}
	r := &p.Region
	if dynamic {
		found, err := p.Locate(base + x.low)
		if r = &found; err != nil {
			return err
		} else if !r.Holds(base+x.low, x.high-x.low) {
			return x.scatter(p, &a, base)
		}
	}
	if err := x.within(r, base+x.low, x.high-x.low, dynamic); err != nil {
		return err
	} else if unit := int(x.operator.Unit); unit > 0 && (x.bytes > unit || !x.plan.Dense(unit)) {
		return x.unitwise(p, &a, base)
	} else if x.plan.Dense(x.bytes) {
		return p.Do(r, &a, []rma.Run{{Offset: base + x.plan.TrueLB, Len: x.bytes}})
	}
	return x.strided(p, r, &a, base)
}

// within checks n of the target's bytes against the region that should hold them.
func (x *access) within(r *rma.Region, offset, n int, dynamic bool) error {
	switch {
	case r.Holds(offset, n):
		return checkWinType(r.Signature, x.plan.Elem)
	case dynamic:
		return fmt.Errorf("%w: rank %d has no attached memory that holds the %d bytes at %#x", ErrRMARange, x.target, n, offset)
	}
	return fmt.Errorf("%w: at displacement %d it spans bytes %d to %d, but rank %d has %d", ErrRMARange, x.disp, offset, offset+n, x.target, r.Size)
}

// strided is do for a target layout with gaps.
func (x *access) strided(p *part, r *rma.Region, a *rma.Access, base int) (err error) {
	if r.Mapped != nil && (x.verb == rma.Put || x.verb == rma.Get) {
		memory, err := x.plan.Select(layout.Of(r.Mapped), base-r.Start, x.count)
		if err == nil && x.verb == rma.Put {
			layout.Copy(memory.Slice(0, x.bytes), a.Operand)
		} else if err == nil {
			layout.Copy(a.Result, memory)
		}
		return err
	}
	if r.Mapped == nil && x.sends() {
		a.Scattered = x.scatters()
	}
	runs := make([]rma.Run, 0, rma.MaxRuns)
	for s := range x.plan.Strips(0, x.bytes) {
		s.At += base
		if p.Sweeps(r, a, s) {
			if err, runs = p.Do(r, a, runs), runs[:0]; err != nil {
				return err
			}
			if err = p.Sweep(r, a, s); err != nil {
				return err
			}
			continue
		}
		for i := range s.Count {
			if runs = append(runs, rma.Run{Offset: s.At + i*s.Stride, Len: s.Width}); len(runs) == cap(runs) {
				if err, runs = p.Do(r, a, runs), runs[:0]; err != nil {
					return err
				}
			}
		}
	}
	return p.Do(r, a, runs)
}

// scatters reports whether the access is [rma.Access.Scattered].
func (x *access) scatters() bool {
	runs := 0
	for s := range x.plan.Strips(0, x.bytes) {
		runs += s.Count
	}
	return rma.Scatters(runs, x.bytes)
}

// scatter is do for a layout that spans several pieces of attached memory. It
// checks them all before it touches any.
func (x *access) scatter(p *part, a *rma.Access, base int) (err error) {
	if x.operator.Unit > 0 {
		if err := x.unitwise(p, nil, base); err != nil {
			return err
		}
		return x.unitwise(p, a, base)
	}
	var r rma.Region
	for _, checked := range [...]bool{false, true} {
		for at, n := range x.plan.Runs(0, x.bytes) {
			for at += base; n > 0; {
				if !r.Holds(at, 1) {
					if r, err = p.Locate(at); err != nil {
						return err
					}
				}
				// Pieces may adjoin, but no element lies in two.
				here := n
				if fits := r.Start + r.Size - at; r.Holds(at, 1) && fits < n && (x.verb <= rma.Get || fits%x.plan.Elem.Size == 0) {
					here = fits
				}
				if err = x.within(&r, at, here, true); err == nil && checked {
					err = p.Do(&r, a, []rma.Run{{Offset: at, Len: here}})
				}
				if at, n = at+here, n-here; err != nil {
					return err
				}
			}
		}
	}
	return nil
}

package mpi

import (
	"fmt"
	"sync"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/rma"
)

// RegisterOp returns a form of the program's own operation that [Accumulate] and its
// like also take. A target may have to carry it out, and knows it by its number. So
// all ranks register the same operations in the same order, before they make a window
// that uses them. It is local, and holds for all of the rank's windows.
//
// The operation gets the target's values as its left operand, must not panic, and may
// take up to 64 bytes at a time. A built-in operation is returned as it is.
func (c *Comm) RegisterOp(op Op) Op {
	if c == nil || op.user == nil {
		return op
	}
	r, u := &c.member.registered, *op.user
	r.Lock()
	defer r.Unlock()
	r.ops = append(r.ops, &u)
	u.number = int32(len(r.ops))
	return Op{kernel.User, &u}
}

// registeredOps are those of one rank.
type registeredOps struct {
	sync.Mutex
	ops []*userOp
}

// resolve is the [rma.Resolver].
func (r *registeredOps) resolve(o rma.Operator) (kernel.ReduceFunc, int) {
	if o.Op != kernel.User {
		return combinerOf(o)
	}
	r.Lock()
	defer r.Unlock()
	if i := int(o.Number) - 1; uint(i) < uint(len(r.ops)) && r.ops[i].size > 0 {
		return r.ops[i].combine, r.ops[i].size
	}
	return nil, 0
}

// combinerOf is resolve for a built-in operation.
func combinerOf(o rma.Operator) (kernel.ReduceFunc, int) {
	if o.Op == kernel.MinLoc || o.Op == kernel.MaxLoc {
		return locator(o.Op, o.Value, o.Index, o.Unit > 0)
	}
	return kernel.Reducer(o.Op, o.Kind), o.Kind.Size()
}

func (x *access) checkOp() error {
	elem, o, user := x.plan.Elem, &x.operator, x.op.user
	switch o.Op = x.op.builtin; {
	case o.Op == kernel.NoOp && !x.fetch, o.Op == kernel.User && user.number == 0, o.Op == kernel.ExactSum:
		return fmt.Errorf("%w: %v cannot accumulate", ErrOp, x.op)
	case x.bytes == 0:
		return nil
	}
	if elem.Partial {
		if o.Value, o.Index = packedPairOf(elem); o.Value != 0 && x.bytes%elem.PairSize() == 0 {
			o.Unit = uint8(elem.PairSize())
		}
	} else if x.op == MinLoc || x.op == MaxLoc {
		o.Value, o.Index = pairOf(elem.Go)
	}
	var unit int
	switch o.Kind = elem.Kind; {
	case o.Op == kernel.NoOp, o.Op == kernel.Replace:
		return nil
	case user == nil:
		x.combine, unit = combinerOf(*o)
	case user.size > rma.MaxUnit:
		return fmt.Errorf("%w: %v cannot accumulate, since it takes %d bytes at a time", ErrOp, x.op, user.size)
	case user.accepts(elem):
		if x.combine, unit, o.Number = user.combine, user.size, user.number; elem.Partial || elem.Size != unit || rma.MaxUnit%unit != 0 {
			o.Unit = uint8(unit)
		}
	}
	if x.combine == nil {
		return fmt.Errorf("%w: %v is not defined on %v", ErrOp, x.op, elem.Go)
	} else if x.bytes%unit != 0 || elem.Partial && o.Unit == 0 {
		return fmt.Errorf("%w: the origin's %d bytes end inside a %v", ErrType, x.bytes, elem.Go)
	}
	return nil
}

// unitwise is do for an accumulate whose operands may each lie in several runs, which
// must reach the target together. If a is nil, it only checks them.
func (x *access) unitwise(p *part, a *rma.Access, base int) (err error) {
	var r rma.Region
	runs, unit := make([]rma.Run, 0, rma.MaxRuns), int(x.operator.Unit)
	missing := 0 // of the current operand
	for at, n := range x.plan.Runs(0, x.bytes) {
		for at += base; n > 0; {
			if missing == 0 {
				if missing = unit; !r.Holds(at, 1) || len(runs)+unit > cap(runs) {
					if err, runs = p.Do(&r, a, runs), runs[:0]; err != nil {
						return err
					} else if r, err = p.Locate(at); err != nil {
						return err
					}
				}
			}
			here := min(n, missing)
			if a != nil && r.Holds(at, here) {
				runs = append(runs, rma.Run{Offset: at, Len: here})
			} else if err = x.within(&r, at, here, true); err != nil {
				return err
			}
			at, n, missing = at+here, n-here, missing-here
		}
	}
	return p.Do(&r, a, runs)
}

package rma

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A Verb says what an access does to the target's bytes.
type Verb uint8

// The verbs. The last two are atomic for each element.
const (
	Put Verb = iota
	Get
	Accumulate
	CompareAndSwap
)

// An Access is an operation on a sequence of the target's bytes.
type Access struct {
	Verb     Verb
	Operator Operator          // of Accumulate
	Combine  kernel.ReduceFunc // what it stands for, unless that is Replace or NoOp
	// Fenced means that the access need not complete before [Window.Fence].
	Fenced bool
	// Scattered means that it writes so many short runs that the target stores them sooner
	// than a copier would, even if it has to be woken.
	Scattered bool

	// Operand goes to the target, and Result takes what was there. Each is
	// empty or as long as the sequence.
	Operand, Result layout.Data
	Compare         []byte
}

// skip drops the first n bytes of the sequence.
func (a *Access) skip(n int) { a.Operand, a.Result = after(a.Operand, n), after(a.Result, n) }

func after(d layout.Data, n int) layout.Data {
	if d.Len() == 0 {
		return d
	}
	return d.Slice(n, d.Len()-n)
}

// A Run is some contiguous bytes of a target.
type Run struct{ Offset, Len int }

const runSize = 16

const (
	// piece is the most that is staged or sent at once, under one mutex. It is
	// a multiple of the size of every element that an operation combines.
	piece = 30 << 10
	// longestCopy bounds the time of a copier's system call.
	longestCopy = 512 << 10
	// Below shortRun, copying a run twice costs less than taking a mutex for it.
	shortRun = 512
)

// errNoRoute means that an access, or the rest of it, must go in messages.
var errNoRoute = errors.New("no direct route")

// Do starts a on the runs, which lie in r, and drops that part of it. It may
// change the runs. The access is complete after [Target.Flush].
func (t *Target) Do(r *Region, a *Access, runs []Run) error {
	for len(runs) > 0 {
		n, err := t.direct(r, a, runs)
		if errors.Is(err, errNoRoute) {
			return t.send(a, runs)
		} else if err != nil {
			return err
		}
		runs = advance(runs, n)
		a.skip(n)
	}
	return nil
}

// advance drops the first n bytes of the runs.
func advance(runs []Run, n int) []Run {
	for ; len(runs) > 0 && n >= runs[0].Len; runs = runs[1:] {
		n -= runs[0].Len
	}
	if n > 0 {
		runs[0] = Run{runs[0].Offset + n, runs[0].Len - n}
	}
	return runs
}

// direct does the start of the runs without messages, and returns how much.
func (t *Target) direct(r *Region, a *Access, runs []Run) (int, error) {
	at, n := runs[0].Offset-r.Start, runs[0].Len
	if r.Mapped != nil && a.Verb == Put {
		a.Operand.Pack(r.Mapped[at:][:n])
		return n, nil
	} else if r.Mapped != nil && a.Verb == Get {
		a.Result.Unpack(r.Mapped[at:][:n])
		return n, nil
	}
	straight := a.Verb <= Get && a.Operand.Contiguous() && a.Result.Contiguous()
	if n = min(n, longestCopy); !straight {
		n = min(n, piece)
	}
	if a.Fenced && t.hasInbox() && t.deposit(a, at, n) {
		return n, nil
	}
	if err := t.awaitDrain(); err != nil {
		return 0, err
	}
	if !t.reaches(r, a) || a.Fenced && r.Mapped == nil && n < shortRun && t.window.chatters() {
		return 0, errNoRoute
	}
	switch address := r.Address + transport.Address(at); {
	case len(runs) > 1 && n+runs[1].Len <= piece && (r.Mapped == nil || n < shortRun):
		return t.staged(r, a, batch(runs))
	case straight && a.Verb == Put:
		return n, t.copied(r.copier.Write(t.peer, address, a.Operand.Bytes()[:n]))
	case straight:
		return n, t.copied(r.copier.Read(t.peer, a.Result.Bytes()[:n], address))
	case r.Mapped != nil && a.Operand.Contiguous():
		return n, t.update(a, r.Mapped[at:][:n], a.Operand.Bytes())
	}
	return t.staged(r, a, []Run{{runs[0].Offset, n}})
}

// reaches reports whether a needs no messages. An atomic access must not overtake any.
func (t *Target) reaches(r *Region, a *Access) bool {
	switch {
	case t.control == nil:
		return false
	case r.Mapped != nil:
		return true
	}
	return r.copier != nil && !t.denied.Load() && !a.Scattered && (a.Verb <= Get || t.Settled())
}

// chatters counts a short access between fences that would take a system call, and reports
// whether the epoch has had many. The rest had better share messages, since the fence waits for
// the targets anyway. A few are not worth a service, which slows all of its rank's receives.
func (w *Window) chatters() bool {
	const few = 8
	return w.shortCalls.Load() >= few || w.shortCalls.Add(1) > few
}

// Scatters reports whether a write of so many runs and bytes counts as [Access.Scattered].
func Scatters(runs, bytes int) bool { return runs >= 2*MaxRuns && bytes/runs < shortRun }

// copied takes the outcome of a copy. After a failure all accesses go in
// messages, which keeps them in order.
func (t *Target) copied(err error) error {
	if err != nil {
		t.denied.Store(true)
		return errNoRoute
	}
	return nil
}

// update applies an atomic access to mapped memory.
func (t *Target) update(a *Access, memory, operand []byte) error {
	if err := t.window.lock(&t.control.atomics); err != nil {
		return err
	}
	a.apply(memory, operand)
	t.window.unlock(&t.control.atomics)
	return nil
}

// Update is the shortcut of Do for a short atomic access with contiguous data to
// mapped memory. It reports whether it applies.
func (t *Target) Update(a *Access, memory []byte) (done bool, err error) {
	if t.control == nil || len(memory) > piece {
		return false, nil
	}
	return true, t.update(a, memory, a.Operand.Bytes())
}

// Combine is the shortcut of Do for an Accumulate into mapped memory. It reports
// whether it applies.
func (t *Target) Combine(memory, operand []byte, combine kernel.ReduceFunc) (done bool, err error) {
	if t.control == nil {
		return false, nil
	}
	for len(memory) > 0 && err == nil {
		n := min(len(memory), 8*piece) // nothing is staged, and this is two microseconds
		if err = t.window.lock(&t.control.atomics); err == nil {
			combine(memory[:n], memory, operand)
			t.window.unlock(&t.control.atomics)
		}
		memory, operand = memory[n:], operand[n:]
	}
	return true, err
}

// apply does the start of a to memory, and reports whether it has written there.
func (a *Access) apply(memory, operand []byte) bool {
	swap := a.Verb == CompareAndSwap && bytes.Equal(memory, a.Compare)
	if a.Result.Len() > 0 {
		a.Result.Unpack(memory)
	}
	switch op := a.Operator.Op; {
	case swap, a.Verb == Accumulate && op == kernel.Replace:
		kernel.Copy(memory, operand[:len(memory)])
	case a.Verb == Accumulate && op != kernel.NoOp:
		a.Combine(memory, memory, operand)
	default:
		return false
	}
	return true
}

// An Operator names an operation and its elements in a form that can travel.
type Operator struct {
	Op   kernel.Op
	Kind kernel.Kind
	// Unit is 0 if runs hold whole elements, and otherwise the size of one. No run is
	// then longer, and Do gets at most [MaxRuns], which make up whole elements.
	Unit   uint8
	Number int32 // of an operation of the program's own

	Value, Index reflect.Kind // of a pair
}

// MaxUnit bounds the size of an element, and is a multiple of those that runs hold whole.
const MaxUnit = 64

// A Resolver returns the function that an Operator stands for, or nil, and the
// size of its elements.
type Resolver func(Operator) (combine kernel.ReduceFunc, size int)

package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/rma"
	"github.com/parley-mpi/parley/internal/transport"
)

// A Flavor says how a window was made.
type Flavor int

// The flavors.
const (
	FlavorCreate Flavor = iota
	FlavorAllocate
	FlavorShared
	FlavorDynamic
)

// String returns the name of the call that makes such a window.
func (f Flavor) String() string {
	return nameOf(f, "WinCreate", "WinAllocate", "WinAllocateShared", "WinCreateDynamic")
}

// WinCreate returns a window in which the caller's part is memory, which may be
// empty. Displacements count its elements. It is collective.
func WinCreate[T any](c *Comm, memory []T) (*Win, error) {
	return c.WinCreate(Slice(memory), max(layout.TypeFor[T]().Size, 1))
}

// WinAllocate is [WinCreate] over n new, zeroed elements that every rank of the
// host reaches directly. They are valid until the window is freed.
func WinAllocate[T any](c *Comm, n int) ([]T, *Win, error) { return allocate[T](c, FlavorAllocate, n) }

// WinAllocateShared is [WinAllocate] with the ranks' parts side by side in rank
// order, for loads and stores through [SharedQuery]. The ranks must be on one
// host: see [Comm.SplitType].
func WinAllocateShared[T any](c *Comm, n int) ([]T, *Win, error) {
	return allocate[T](c, FlavorShared, n)
}

func allocate[T any](c *Comm, flavor Flavor, n int) ([]T, *Win, error) {
	elem := layout.TypeFor[T]()
	w, err := c.newWin(flavor, Buffer{elem: elem}, n, max(elem.Size, 1))
	if err != nil {
		return nil, nil, err
	} else if elem.Size == 0 {
		return make([]T, n), w, nil
	}
	return layout.As[T](w.rma.Memory), w, nil
}

// WinCreate is [WinCreate] for a contiguous Buffer, with displacements in steps
// of dispUnit bytes.
func (c *Comm) WinCreate(memory Buffer, dispUnit int) (*Win, error) {
	return c.newWin(FlavorCreate, memory, 0, dispUnit)
}

// WinAllocate is [WinAllocate] for bytes, with displacements in steps of dispUnit.
func (c *Comm) WinAllocate(bytes, dispUnit int) ([]byte, *Win, error) {
	w, err := c.newWin(FlavorAllocate, Slice([]byte{}), bytes, dispUnit)
	return w.Memory(), w, err
}

// WinAllocateShared is [WinAllocateShared] for bytes, with displacements in
// steps of dispUnit.
func (c *Comm) WinAllocateShared(bytes, dispUnit int) ([]byte, *Win, error) {
	w, err := c.newWin(FlavorShared, Slice([]byte{}), bytes, dispUnit)
	return w.Memory(), w, err
}

// WinCreateDynamic returns a window without memory, to which each rank adds its
// own with [Win.Attach]. Displacements are addresses. It is collective.
func (c *Comm) WinCreateDynamic() (*Win, error) { return c.newWin(FlavorDynamic, Buffer{}, 0, 1) }

// newWin makes a window over memory, or over n new elements of its type.
func (c *Comm) newWin(flavor Flavor, memory Buffer, n, unit int) (_ *Win, err error) {
	call := flavor.String()
	if c.observed() {
		defer c.observe(call, Undefined, Undefined, 0).end(&err)
	}
	if err := c.checkIntra(); err != nil {
		return nil, c.failed(call, err)
	}
	w := &Win{comm: &Comm{communicator: c.communicator}, flavor: flavor}
	if w.private, err = c.privateDup(); err == nil {
		err = w.build(memory, n, unit)
	}
	if err != nil {
		c.member.arena.Free(w.made)
		return nil, c.adopt(call, err)
	}
	c.member.windows.Store(w.private.context, w)
	return w, nil
}

// A winPlan is what one rank asks of a new window.
type winPlan struct {
	flavor      Flavor
	bytes, unit int
	invalid     bool
}

func checkWin(memory Buffer, n, unit int) error {
	switch err := memory.check(true); {
	case err != nil:
		return err
	case !memory.data().Contiguous():
		return fmt.Errorf("%w: a window's memory must be contiguous", ErrBuffer)
	case unit < 1:
		return fmt.Errorf("%w: the unit is %d bytes", ErrDisp, unit)
	case n != 0:
		return checkRoom(n, memory.elem)
	}
	return nil
}

// plan returns all ranks' plans, or an error on every rank.
func (w *Win) plan(memory Buffer, n, unit int) ([]winPlan, error) {
	own := checkWin(memory, n, unit)
	mine := winPlan{flavor: w.flavor, unit: unit, invalid: own != nil}
	if own == nil && n > 0 {
		mine.bytes = n * memory.elem.Size
	}
	plans, err := gatherAll(w.private, mine)
	err = cmp.Or(own, err)
	for rank := 0; rank < len(plans) && err == nil; rank++ {
		if p := plans[rank]; p.invalid {
			err = fmt.Errorf("%w: the call failed on rank %d", ErrArg, rank)
		} else if p.flavor != w.flavor {
			err = fmt.Errorf("%w: rank %d called %v", ErrMismatch, rank, p.flavor)
		}
	}
	return plans, err
}

func gatherAll[T any](c *Comm, mine T) ([]T, error) {
	all := make([]T, c.Size())
	all[c.rank] = mine
	return all, Allgather(c, all, all)
}

func (w *Win) build(memory Buffer, n, unit int) error {
	c := w.private
	plans, err := w.plan(memory, n, unit)
	if err != nil {
		return err
	}
	config := rma.Config{
		Engine: c.engine, Arena: c.member.arena, Group: &c.group, Rank: c.rank, Context: c.context,
		Resolve: c.member.registered.resolve,
		Dynamic: w.flavor == FlavorDynamic, Memory: memory.data().Bytes(), Signature: memory.signature(),
	}
	switch w.flavor {
	case FlavorAllocate:
		w.made = c.member.reachable(plans[c.rank].bytes)
		config.Memory = w.made
	case FlavorShared:
		if config.Parts, err = w.share(plans); err != nil {
			return err
		}
		config.Memory = config.Parts[c.rank][:plans[c.rank].bytes:plans[c.rank].bytes]
	}

	var card rma.Card
	w.rma, card = rma.Open(config)
	cards, err := gatherAll(c, card)
	if err != nil {
		return err
	}
	needs := w.rma.Connect(cards)
	if err := Allreduce(c, needs, needs, BitOr); err != nil {
		return err
	}
	w.rma.Agree(needs)
	w.parts = make([]part, len(plans))
	for rank, p := range plans {
		w.parts[rank].Target, w.parts[rank].unit = &w.rma.Targets[rank], p.unit
	}
	return nil
}

// share has rank 0 allocate the memory of all, and returns each rank's part.
func (w *Win) share(plans []winPlan) ([][]byte, error) {
	c, total := w.private, 0
	if rank, found := c.elsewhere(); found {
		return nil, fmt.Errorf("%w: ranks 0 and %d are on different hosts; SplitType gives the ranks of one", ErrRMAShared, rank)
	}
	for _, p := range plans {
		total += p.bytes
	}
	if err := checkRoom(total, layout.TypeFor[byte]()); err != nil {
		return nil, err
	}
	address := make([]transport.Address, 1)
	if c.rank == 0 {
		w.made = c.member.reachable(total)
		address[0], _ = c.engine.Expose(w.made)
	}
	if err := Bcast(c, address, 0); err != nil {
		return nil, err
	}
	whole := w.made
	if c.rank != 0 {
		whole, _ = c.engine.Reach(int(c.group.JobRank(0)), address[0], total)
	}
	if mapped, err := AllreduceValue(c, len(whole) == total, And); err != nil || !mapped {
		return nil, cmp.Or(err, fmt.Errorf("%w: not every rank can map the %d bytes", ErrRMAShared, total))
	}
	parts := make([][]byte, len(plans))
	for rank, p := range plans {
		parts[rank], whole = whole[:p.bytes], whole[p.bytes:]
	}
	return parts, nil
}

package xmp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/conflict/cal"
)

// ErrEndless is the error of an execution that outlasts Setup.MaxClocks.
var ErrEndless = errors.New("the kernel has not reached EX")

// issue starts the next instruction, if it is in a buffer and all that it needs is free.
func (p *processor) issue(now int) error {
	if now-p.began > p.setup.MaxClocks {
		return fmt.Errorf("%w within the limit of %d clocks", ErrEndless, p.setup.MaxClocks)
	}
	in := &p.setup.Program.Code[p.pc]
	if block := in.Address / bufferParcels; block != p.block {
		p.next = now + p.enter(now, block)
	}
	if free := max(p.next, p.registersFree(in), p.unitsFree(in)); free > now {
		p.retry = min(free, p.began+p.setup.MaxClocks+1) // even if it starves, it meets the limit
		return nil
	}
	p.next = now + in.Parcels
	pc, err := p.execute(now, in)
	if err == nil {
		p.pc, p.retry = pc, p.next
	}
	return err
}

// enter goes on in another block of the code, and returns how long that takes.
func (p *processor) enter(now, block int) int {
	p.block = block
	if slices.Contains(p.buffers, block) {
		return p.BufferChange
	}
	if len(p.buffers) == p.Buffers {
		p.buffers = slices.Delete(p.buffers, 0, 1)
	}
	p.buffers = append(p.buffers, block)
	p.tally.Fetches++
	return p.Fetch + p.memory.fetch(now, p.id, p.codeBase+block*bufferWords)
}

// registersFree returns the clock from which the instruction's registers let it issue.
func (p *processor) registersFree(in *cal.Instruction) int {
	// A vector that is still being written can be read, which is chaining. It cannot be written
	// again, nor can a single element be taken from it.
	free := func(r cal.Register, chains bool) int {
		switch {
		case !r.IsVector():
			return p.scalars[r].free
		case chains:
			return p.vector(r).read
		default:
			return max(p.vector(r).read, p.vector(r).written)
		}
	}
	if cal.JumpZero <= in.Op && in.Op <= cal.JumpMinus {
		return p.scalars[in.J].free + p.BranchSettle
	}
	return max(free(in.I, in.Op == cal.Store), free(in.J, in.Op != cal.Get), free(in.K, true))
}

// unitsFree returns the clock from which the units and ports let the instruction issue.
func (p *processor) unitsFree(in *cal.Instruction) int {
	a, b, c := p.units[portA].free, p.units[portB].free, &p.units[portC]
	switch op := in.Op; {
	case op == cal.Load && in.I.IsVector():
		if c.free == never && !c.in.IsAccess() { // it may not overtake a scalar
			return never
		}
		return min(a, b)
	case op == cal.Store && in.I.IsVector():
		return c.free
	case op == cal.Load || op == cal.Store || op == cal.Complete:
		return max(a, b, c.free)
	case op <= cal.Reciprocal && (in.I.IsVector() || isFloat(op)):
		u, _ := p.vectorUnit(op)
		return p.units[u].free
	case op == cal.Exit:
		free := 0
		for i := range p.units {
			free = max(free, p.units[i].free)
		}
		for i := range p.vectors {
			free = max(free, p.vectors[i].written)
		}
		return free
	}
	return 0
}

// execute carries out a scalar instruction or starts a vector one, and returns the next one's index.
func (p *processor) execute(now int, in *cal.Instruction) (pc int, err error) {
	switch op := in.Op; {
	case op <= cal.Reciprocal && in.I.IsVector():
		p.startArithmetic(in)
	case op <= cal.Reciprocal:
		p.scalars[in.I] = scalar{calculate(op, p.value(in, in.J), p.value(in, in.K)), now + p.scalarTime(in)}
	case op == cal.Load || op == cal.Store:
		err = p.startAccess(now, in)
	case op == cal.Get || op == cal.Put:
		err = p.moveElement(now, in)
	case op == cal.SetLength:
		if p.length = int(p.value(in, in.K)); p.length < 1 || p.length > MaxLength {
			err = fmt.Errorf("a vector length of %d: want 1 to %d", p.length, MaxLength)
		}
	case cal.Jump <= op && op <= cal.JumpMinus:
		if isTaken(op, int64(p.value(in, in.J))) {
			p.next = now + p.BranchTaken
			return int(in.Value), nil
		}
		p.next = now + p.BranchNotTaken
	case op == cal.Exit:
		p.endExecution(now)
		p.next = now + p.BranchTaken
		return 0, nil
	}
	return p.pc + 1, err
}

func isTaken(op cal.Op, x int64) bool {
	switch op {
	case cal.JumpZero:
		return x == 0
	case cal.JumpNonzero:
		return x != 0
	case cal.JumpPlus:
		return x >= 0
	case cal.JumpMinus:
		return x < 0
	default:
		return true
	}
}

func (p *processor) moveElement(now int, in *cal.Instruction) error {
	element := p.value(in, in.K)
	switch {
	case element >= MaxLength:
		return fmt.Errorf("there is no element %d: want 0 to %d", int64(element), MaxLength-1)
	case in.Op == cal.Get:
		p.scalars[in.I] = scalar{p.vector(in.J).words[element], now + p.GetElement}
	default:
		p.vector(in.I).words[element] = p.value(in, in.J)
	}
	return nil
}

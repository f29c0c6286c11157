package xmp

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/conflict/cal"
)

// A stream is a unit or a port, with the instruction that it last took. It handles one element in a
// clock. Its reservations last until its last element, whenever that is, and a fixed time more.
type stream struct {
	free int

	in           *cal.Instruction
	j, k, result *vector // a store writes j; nil where there is none
	copies       [2]vector
	done, length int
	latency      int // from taking an element until the next in the chain can

	// For an access:
	pc, issued      int
	address, stride int
	bank, bankStep  int
	hold            int // clocks of Delay yet to serve
}

// start reserves a unit for an instruction.
func (p *processor) start(u unit, in *cal.Instruction, length, latency int) *stream {
	s := &p.units[u]
	s.free, s.in, s.done, s.length, s.latency = never, in, 0, length, latency
	s.j, s.k, s.result = nil, nil, nil
	return s
}

// operand reserves a vector operand. A scalar is spread over the spare vector, and an operand that
// the instruction overwrites is copied there.
func (p *processor) operand(in *cal.Instruction, r cal.Register, spare *vector) *vector {
	switch {
	case !r.IsVector():
		word := p.value(in, r)
		for i := range spare.words {
			spare.words[i] = word
		}
		return spare
	case r == in.I && in.Op != cal.Store:
		spare.words = p.vector(r).words
		return spare
	}
	v := p.vector(r)
	v.read = never
	return v
}

// reserveResult reserves the register that the stream writes.
func (p *processor) reserveResult(s *stream) {
	s.result = p.vector(s.in.I)
	s.result.written = never
	for i := range s.length {
		s.result.arrives[i] = never
	}
}

// finish ends the stream's reservations, counting from the clock after its last element.
func (p *processor) finish(now int, s *stream, unitHold, resultHold int) {
	end := now + 1
	s.free = end + unitHold
	for _, v := range [...]*vector{s.j, s.k} {
		if v != nil {
			v.read = end + p.OperandHold
		}
	}
	if s.result != nil {
		s.result.written = end + resultHold
	}
	p.retry = p.next
}

func (p *processor) startArithmetic(in *cal.Instruction) {
	u, time := p.vectorUnit(in.Op)
	s := p.start(u, in, p.length, time+p.Chain)
	s.j, s.k = p.operand(in, in.J, &s.copies[0]), p.operand(in, in.K, &s.copies[1])
	p.reserveResult(s)
	p.computing = append(p.computing, s)
}

// compute gives each busy functional unit its next operands, if they have arrived.
func (p *processor) compute(now int) {
	for n := len(p.computing) - 1; n >= 0; n-- {
		s := p.computing[n]
		i := s.done
		if s.j.arrives[i] > now || s.k.arrives[i] > now {
			continue
		}
		s.result.words[i], s.result.arrives[i] = calculate(s.in.Op, s.j.words[i], s.k.words[i]), now+s.latency
		if s.done++; s.done == s.length {
			p.finish(now, s, p.UnitHold, s.latency-p.Chain+p.ResultHold)
			p.computing = slices.Delete(p.computing, n, n+1)
		}
	}
}

// startAccess starts a load or a store. That of a scalar is a stream of one element.
func (p *processor) startAccess(now int, in *cal.Instruction) error {
	address, stride, length := int(p.value(in, in.J)), int(p.value(in, in.K)), p.length
	if !in.IsAccess() {
		address, stride, length = address+stride, 0, 1
	}
	if err := p.checkAddresses(address, stride, length); err != nil {
		return err
	}
	port := portC
	if in.Op == cal.Load && in.IsAccess() {
		if port = portB; p.units[portB].free > now {
			port = portA
		}
	}
	s, banks := p.start(port, in, length, p.VectorLoad), p.setup.Banks
	s.pc, s.issued, s.address, s.stride, s.hold = p.pc, now, address, stride, 0
	s.bank, s.bankStep = (p.dataBase+address)%banks, (stride%banks+banks)%banks
	switch {
	case in.Op == cal.Store:
		s.j = p.operand(in, in.I, &s.copies[0])
	case in.IsAccess():
		p.reserveResult(s)
	default:
		p.scalars[in.I].free = never
	}
	if in.IsAccess() {
		p.tally.Accesses[p.pc].Count++
		s.hold = p.injectedDelay(in)
	}
	// An odd stride goes before an even one, and otherwise the earlier instruction goes first.
	place := len(p.accessing)
	for stride&1 == 1 && place > 0 && p.accessing[place-1].stride&1 == 0 {
		place--
	}
	p.accessing = slices.Insert(p.accessing, place, s)
	return nil
}

func (p *processor) checkAddresses(address, stride, length int) error {
	// Element by element, an address is out of range long before it could wrap round into it.
	for i := range length {
		if a := address + i*stride; a < 0 || a >= len(p.data) {
			return fmt.Errorf("address %d is outside the kernel's %d words of data", a, len(p.data))
		}
	}
	return nil
}

// injectedDelay returns the clocks by which the setup holds back the access that starts now.
func (p *processor) injectedDelay(in *cal.Instruction) int {
	if in == p.setup.Late {
		return 1
	}
	const roundoff = 1e-9
	owed := &p.owed[p.pc]
	*owed += p.setup.Delay * float64(p.BusySpan(p.length))
	clocks := int(*owed + roundoff)
	*owed -= float64(clocks)
	return clocks
}

// BusySpan returns the clocks for which a vector access that meets no conflict keeps memory busy.
func (m *Machine) BusySpan(length int) int { return length - 1 + m.BankBusy }

// access lets each busy port ask for its next element's bank, and moves the elements that get theirs.
func (p *processor) access(now int) {
	var asking [3]*stream
	var requests [3]request
	n := 0
	for _, s := range p.accessing {
		switch {
		case s.j != nil && s.j.arrives[s.done] > now:
		case s.hold > 0:
			s.hold--
		default:
			asking[n], requests[n].bank = s, s.bank
			n++
		}
	}
	if n == 0 {
		return
	}
	if asking[0].in.IsAccess() || p.ScalarConflicts == 1 { // a scalar has the ports to itself
		p.memory.arbitrate(now, p.id, requests[:n])
	}
	for i, s := range asking[:n] {
		outcome := requests[i].outcome
		if s.in.IsAccess() {
			p.count(now, s, outcome)
		}
		if outcome == Granted {
			p.transfer(now, s)
		}
	}
}

func (p *processor) count(now int, s *stream, outcome Outcome) {
	p.tally.Requests[outcome]++
	if access := &p.tally.Accesses[s.pc]; outcome == Granted {
		access.Words++
	} else {
		access.Waits++
	}
	if watch := p.setup.Watch; watch != nil {
		watch(Request{now, p.id, s.bank, outcome, s.in, s.issued, s.stride})
	}
}

// transfer moves the stream's next element.
func (p *processor) transfer(now int, s *stream) {
	portHold := p.LoadPortHold
	switch word := &p.data[s.address]; {
	case s.j != nil:
		*word, portHold = s.j.words[s.done], p.StorePortHold
	case s.result != nil:
		s.result.words[s.done], s.result.arrives[s.done] = *word, now+s.latency
	default:
		p.scalars[s.in.I] = scalar{*word, now + p.ScalarLoad}
	}
	p.tally.Banks[s.bank]++
	s.address += s.stride
	if s.bank += s.bankStep; s.bank >= len(p.tally.Banks) {
		s.bank -= len(p.tally.Banks)
	}
	if s.done++; s.done == s.length {
		if !s.in.IsAccess() {
			portHold = 0
		}
		p.finish(now, s, portHold, s.latency)
		p.accessing = slices.DeleteFunc(p.accessing, func(t *stream) bool { return t == s })
	}
}

package xmp

// An Outcome is what becomes of a port's request in one clock.
type Outcome uint8

// A request is granted, or waits for one of these reasons and is made again in the next clock.
const (
	Granted      Outcome = iota
	BankBusy             // the bank is still serving an earlier reference
	Simultaneous         // another processor has taken the bank in this clock
	Section              // another port of this processor has taken the line to the bank's section
	Fetching             // the lines are filling an instruction buffer
	Outcomes             // how many there are
)

// An instruction buffer is filled through all eight lines of a pair of processors.
const (
	bufferParcels = 128
	bufferWords   = bufferParcels / 4
	fetchWidth    = 8
)

// A memory decides who may use which bank when. The words themselves are with their processors,
// which share no data.
type memory struct {
	*Machine
	conflicts bool
	banks     []bank
	linesFree []int // for each processor, the clock at which fetches give its lines back
}

type bank struct {
	line  uint64 // one bit, for its section
	taken int    // the clock of its last data reference
	free  int
}

type request struct {
	bank    int
	outcome Outcome
}

func newMemory(m *Machine, processors, banks int, conflicts bool) *memory {
	mem := &memory{Machine: m, conflicts: conflicts, banks: make([]bank, banks), linesFree: make([]int, processors+1)}
	for i := range mem.banks {
		mem.banks[i] = bank{line: 1 << (i / m.SectionRun % m.Sections), taken: -1}
	}
	return mem
}

// first returns the processor that has priority in this clock. The others follow it in a circle.
func (m *memory) first(now, processors int) int {
	if m.PriorityPeriod == 0 {
		return 0
	}
	return now / m.PriorityPeriod % processors
}

// arbitrate answers one processor's requests, which come in order of priority and start as Granted.
// In each clock it must be called for the processors in their order of priority.
func (m *memory) arbitrate(now, processor int, requests []request) {
	if !m.conflicts {
		return
	}
	if stop := m.stopsAll(now, processor, requests); stop != Granted {
		for i := range requests {
			requests[i].outcome = stop
		}
		return
	}
	var lines uint64
	for i := range requests {
		r := &requests[i]
		switch b := &m.banks[r.bank]; {
		case lines&b.line != 0:
			r.outcome = Section
		case b.free > now:
			r.outcome = b.refusal(now)
			if m.KeepLine == 1 {
				lines |= b.line
			}
		default:
			b.taken, b.free = now, now+m.BankBusy
			lines |= b.line
		}
	}
}

// stopsAll returns the reason, if there is one, for which none of the requests can be granted.
func (m *memory) stopsAll(now, processor int, requests []request) Outcome {
	if m.linesFree[processor] > now {
		return Fetching
	}
	if m.HoldAllPorts == 1 {
		for _, r := range requests {
			if b := &m.banks[r.bank]; b.free > now {
				return b.refusal(now)
			}
		}
	}
	return Granted
}

func (b *bank) refusal(now int) Outcome {
	if b.taken == now {
		return Simultaneous
	}
	return BankBusy
}

// fetch reads a buffer's words from an address on, and returns the clocks that it loses to busy
// banks. It outranks all data references, so it books its banks at once.
func (m *memory) fetch(now, processor, address int) (late int) {
	if !m.conflicts {
		return 0
	}
	for start := 0; start < bufferWords; start += fetchWidth {
		due := now + start/fetchWidth
		for word := start; word < start+fetchWidth; word++ {
			b := &m.banks[(address+word)%len(m.banks)]
			late = max(late, b.free-due)
			b.free = due + late + m.BankBusy
		}
	}
	for _, p := range [...]int{processor, processor ^ m.FetchPair} {
		m.linesFree[p] = max(m.linesFree[p], now+late+bufferWords/fetchWidth)
	}
	return late
}

package xmp

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/parley-mpi/parley/internal/conflict/cal"
)

// MaxLength is the number of elements in a V register.
const MaxLength = 64

// never is the end of a reservation that depends on conflicts yet to come.
const never = math.MaxInt / 2

// A unit is a functional unit or a memory port: something that one vector instruction reserves.
type unit int

const (
	logicalUnit unit = iota
	shiftUnit
	addUnit
	floatAddUnit
	floatMultiplyUnit
	reciprocalUnit
	portA // reads
	portB // reads, and is tried first
	portC // writes, and carries scalars both ways
	units
)

// A processor keeps each reservation as the clock at which it ends.
type processor struct {
	*Machine
	setup  *Setup
	memory *memory
	id     int

	data               []uint64
	dataBase, codeBase int // where its addresses 0 lie in the shared memory

	scalars [cal.V0]scalar
	vectors [8]vector
	length  int // VL

	pc      int
	next    int   // the first clock at which the instruction at pc may issue
	retry   int   // the first at which it is worth trying
	block   int   // of the code, from which instructions now issue
	buffers []int // the blocks that are held, the oldest first

	units                [units]stream
	computing, accessing []*stream // those under way; accesses in order of priority
	owed                 []float64 // by instruction, the part of a clock of Delay that is not yet served

	executions int
	began      int // the clock at which this execution did
	tally      Tally
	measured   *Tally // set when the last measured execution ends
}

type scalar struct {
	word uint64
	free int
}

type vector struct {
	words         [MaxLength]uint64
	arrives       [MaxLength]int
	read, written int // the ends of its reservations as an operand and as a result
}

func newProcessor(s *Setup, mem *memory, id int, random *rand.Rand) *processor {
	start := random.IntN(s.Stagger + 1)
	p := &processor{
		Machine: &s.Machine, setup: s, memory: mem, id: id,
		data:     slices.Clone(s.Program.Data),
		dataBase: random.IntN(s.Banks), codeBase: bufferWords * random.IntN(s.Banks),
		length: MaxLength,
		next:   start, retry: start, began: start, block: -1,
		owed: make([]float64, len(s.Program.Code)),
	}
	p.clearTally()
	return p
}

func (p *processor) clearTally() {
	p.tally = Tally{Accesses: make([]Access, len(p.setup.Program.Code)), Banks: make([]int, p.setup.Banks)}
}

// endExecution counts an execution. Nothing is under way, so the tally and the data are complete.
func (p *processor) endExecution(now int) {
	p.tally.Clocks += now - p.began
	p.began = now
	switch p.executions++; p.executions {
	case p.setup.Warmup:
		p.clearTally()
	case p.setup.Warmup + p.setup.Executions:
		tally := p.tally
		tally.Data = slices.Clone(p.data)
		p.measured = &tally
		p.clearTally()
	}
}

// fault gives an error its line. A kernel that fails only when it is repeated most likely counts on
// registers that start as zero.
func (p *processor) fault(err error) error {
	if p.executions > 0 && !errors.Is(err, ErrEndless) {
		err = fmt.Errorf("%w, in execution %d; registers and data keep what the last one left", err, p.executions+1)
	}
	return &cal.Error{File: p.setup.Program.Name, Line: p.setup.Program.Code[p.pc].Line, Err: err}
}

func (p *processor) vector(r cal.Register) *vector { return &p.vectors[r-cal.V0] }

// value returns a scalar operand of an instruction.
func (p *processor) value(in *cal.Instruction, r cal.Register) uint64 {
	if r == cal.Constant {
		return in.Value
	}
	return p.scalars[r].word
}

// calculate does the arithmetic of all units, in IEEE format and not in Cray's.
func calculate(op cal.Op, j, k uint64) uint64 {
	x, y := math.Float64frombits(j), math.Float64frombits(k)
	switch op {
	case cal.Add:
		return j + k
	case cal.Subtract:
		return j - k
	case cal.Multiply:
		return j * k
	case cal.And:
		return j & k
	case cal.Or:
		return j | k
	case cal.Xor:
		return j ^ k
	case cal.ShiftLeft:
		return j << k
	case cal.ShiftRight:
		return j >> k
	case cal.FloatAdd:
		return math.Float64bits(x + y)
	case cal.FloatSubtract:
		return math.Float64bits(x - y)
	case cal.FloatMultiply:
		return math.Float64bits(x * y)
	case cal.Reciprocal:
		return math.Float64bits(1 / y)
	default:
		return k
	}
}

// vectorUnit returns the unit that does a vector operation, and its time. Scalars share the
// floating-point units.
func (m *Machine) vectorUnit(op cal.Op) (u unit, time int) {
	switch op {
	case cal.Add, cal.Subtract:
		return addUnit, m.VectorAdd
	case cal.ShiftLeft, cal.ShiftRight:
		return shiftUnit, m.VectorShift
	case cal.FloatAdd, cal.FloatSubtract:
		return floatAddUnit, m.FloatAdd
	case cal.FloatMultiply:
		return floatMultiplyUnit, m.FloatMultiply
	case cal.Reciprocal:
		return reciprocalUnit, m.Reciprocal
	default:
		return logicalUnit, m.VectorLogical
	}
}

func isFloat(op cal.Op) bool { return cal.FloatAdd <= op && op <= cal.Reciprocal }

// scalarTime returns how long a scalar operation takes.
func (m *Machine) scalarTime(in *cal.Instruction) int {
	switch op := in.Op; {
	case isFloat(op):
		_, time := m.vectorUnit(op)
		return time
	case op == cal.Multiply:
		return m.AddressMultiply
	case (op == cal.Add || op == cal.Subtract) && in.I.IsAddress():
		return m.AddressAdd
	case op == cal.Add || op == cal.Subtract:
		return m.ScalarAdd
	case op == cal.ShiftLeft || op == cal.ShiftRight:
		return m.ScalarShift
	default:
		return m.ScalarLogical
	}
}

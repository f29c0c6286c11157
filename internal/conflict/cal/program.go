// Package cal assembles kernels that are written in a small language in the style of CAL, the
// assembly language of the CRAY X-MP. docs/conflict.md describes the language.
package cal

// The limits of a kernel.
const (
	MaxBytes        = 1 << 20 // of source
	MaxInstructions = 1 << 14
	MaxWords        = 1 << 18 // of data
)

// A Program is an assembled kernel. Its code and its data have separate addresses, each from 0.
type Program struct {
	Name   string // of its file
	Code   []Instruction
	Data   []uint64
	Arrays map[string]Array // by their names in upper case
}

// An Array is a named stretch of the data.
type Array struct{ Start, Words int }

// An Instruction has Cray's three fields: I is the result, or what a store writes, and J and K are
// the operands. It is a vector instruction if I is a V register, unless it is a [Put].
type Instruction struct {
	Op      Op
	I, J, K Register
	Value   uint64 // of the field that is [Constant]

	Address, Parcels int // its place and size in the code, in parcels of 16 bits
	Line             int
	Text             string
}

// A Register is the first of its kind plus its number.
type Register uint8

// The registers. None reads as zero, and Constant as the instruction's Value.
const (
	None Register = iota
	Constant
	A0
	S0 = A0 + 8
	B0 = S0 + 8
	T0 = B0 + 64
	V0 = T0 + 64
)

// IsAddress reports whether r is an A or a B register.
func (r Register) IsAddress() bool { return A0 <= r && r < S0 || B0 <= r && r < T0 }

// IsVector reports whether r is a V register.
func (r Register) IsVector() bool { return r >= V0 }

// An Op is what an instruction does.
type Op uint8

// The operations. Those up to Reciprocal compute I from J and K.
const (
	Move Op = iota // I = K
	Add
	Subtract
	Multiply
	And
	Or
	Xor
	ShiftLeft
	ShiftRight
	FloatAdd
	FloatSubtract
	FloatMultiply
	Reciprocal // I = 1/K

	Load      // a scalar from address J+K, or a vector from J with stride K
	Store     // likewise
	Get       // I = element K of J
	Put       // element K of I = J
	SetLength // VL = K

	Jump // to the instruction whose index is K; the next four test J first
	JumpZero
	JumpNonzero
	JumpPlus // or zero
	JumpMinus

	Pass     // nothing
	Complete // wait for all references to memory
	Exit     // wait for everything, and end this execution of the kernel
)

// IsAccess reports whether the instruction is a vector load or store.
func (in *Instruction) IsAccess() bool { return (in.Op == Load || in.Op == Store) && in.I.IsVector() }

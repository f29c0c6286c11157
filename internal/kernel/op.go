package kernel

import "strconv"

// A Kind is the type of the elements that a reduction combines.
// The zero Kind is invalid.
type Kind uint8

// The kinds have the representation of the Go types of the same names.
const (
	Bool Kind = iota + 1
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128
	kindLimit
)

// An Op is a built-in reduction. The zero Op is invalid.
type Op uint8

const (
	// Sum and Prod apply to all numbers. Integers wrap around.
	Sum Op = iota + 1
	Prod

	// Min and Max apply to integers and floats. As with Go's built-ins,
	// NaN propagates and -0 is less than +0.
	Min
	Max

	// And, Or and Xor apply to Bool and integers. Any operand but zero is
	// true, and the result is 0 or 1.
	And
	Or
	Xor

	// BitAnd, BitOr and BitXor apply to integers.
	BitAnd
	BitOr
	BitXor

	// [Reducer] has no function for these: they need more than a Kind (see
	// [Locator]), or are not arithmetic. User stands for every operation that a
	// program defines.
	MinLoc
	MaxLoc
	ExactSum
	User
	Replace
	NoOp

	opLimit
)

var opNames = [opLimit]string{
	Sum: "Sum", Prod: "Prod", Min: "Min", Max: "Max",
	And: "And", Or: "Or", Xor: "Xor",
	BitAnd: "BitAnd", BitOr: "BitOr", BitXor: "BitXor",
	MinLoc: "MinLoc", MaxLoc: "MaxLoc", ExactSum: "ExactSum", User: "user-defined",
	Replace: "Replace", NoOp: "NoOp",
}

// String returns the name of the constant.
func (op Op) String() string {
	if op == 0 || op >= opLimit {
		return "Op(" + strconv.Itoa(int(op)) + ")"
	}
	return opNames[op]
}

package main

import (
	"fmt"
	"math"
	"slices"
)

// A value is a vector of complex numbers: the result of the instruction with this index.
type value int

// An instruction is text in which {d} stands for its result, and {0}, {1} and
// {2} for its operands.
type instruction struct {
	text     string
	operands []value

	// An instruction that overwrites an operand has its text in forms, by that operand.
	forms map[int]string

	// A constant is loaded again when it is needed, and never spilled.
	constant bool
}

// A program is the body of a kernel's inner loop.
type program struct {
	*target
	constants *pool
	code      []instruction
	known     map[string]value
}

func newProgram(t *target, constants *pool) *program {
	return &program{target: t, constants: constants, known: map[string]value{}}
}

func (p *program) append(in instruction) value {
	p.code = append(p.code, in)
	return value(len(p.code) - 1)
}

func (p *program) do(text string, operands ...value) value {
	return p.append(instruction{text: text, operands: operands})
}

// once is append, unless the same result has been computed before.
func (p *program) once(in instruction) value {
	key := fmt.Sprint(in.text, in.operands)
	if _, ok := p.known[key]; !ok {
		p.known[key] = p.append(in)
	}
	return p.known[key]
}

// swapped exchanges the real and imaginary parts.
func (p *program) swapped(x value) value {
	return p.once(instruction{text: p.swap, operands: []value{x}})
}

// fused returns x*y + z or its like, part by part.
func (p *program) fused(forms map[int]string, x, y, z value) value {
	return p.append(instruction{forms: forms, operands: []value{x, y, z}})
}

func (p *program) constant(c constant) value {
	return p.once(instruction{text: p.loadConstant(p.constants.index(c)), constant: true})
}

// A constant multiplies both parts of a number by size. One that turns is applied
// to swapped parts, with signs that make it a product with -i in a forward
// transform and with i in an inverse one. So one kernel serves both.
type constant struct {
	size  float64
	turns bool
}

// A pool holds the constants of all kernels.
type pool []constant

func (p *pool) index(c constant) int {
	i := slices.IndexFunc(*p, func(d constant) bool { return d.turns == c.turns && near(d.size, c.size) })
	if i < 0 {
		i, *p = len(*p), append(*p, c)
	}
	return i
}

// near reports whether x and y differ only by the way in which they were rounded.
func near(x, y float64) bool { return math.Abs(x-y) < 1e-13 }

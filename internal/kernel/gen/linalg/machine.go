package main

import (
	"bytes"
	"fmt"
	"strings"
)

type (
	scalar   int // a general register, from 0 to 13
	vector   int // a vector register
	constant int

	// A value is a scalar or a constant.
	value any

	// An address is so many bytes past a pointer.
	address struct {
		base   scalar
		offset int
	}
)

func at(base scalar, offset int) address { return address{base, offset} }

// A condition compares signed integers.
type condition int

const (
	equal condition = iota
	unequal
	less
	atLeast
)

// A machine emits the instructions of an architecture. The destination comes first.
type machine interface {
	argument(r scalar, name string, index int)
	load(r scalar, from address)
	store(to address, r scalar)
	loadElement(r scalar, from address) // an element's bits
	storeElement(to address, r scalar)
	locate(r scalar, symbol string)
	move(r scalar, x value)
	add(r scalar, x value)
	subtract(r, x scalar)
	multiply(r, x scalar)
	and(r scalar, mask constant)
	shiftLeft(r scalar, bits int)
	jumpIf(r scalar, c condition, x value, label string)
	prefetch(address)
	alignLoop()
	leave()

	vectorRegisters() int
	loadVector(v vector, from address)
	storeVector(to address, v vector)
	storeRounded(to address, v vector) // as float32; it spoils v
	zero(v vector)
	spread(v vector, bits scalar)
	andVectors(v, x, y vector)
	andUnlessZero(v, x, y, test, scratch vector) // zero in the lanes in which test is
	takeMagnitude(v, x, mask vector)             // v keeps its sign; x is positive
	addIntegers(v, x vector)
	addVectors(v, x vector)
	keepMaximum(v, x vector)
	subtractFrom(v, x vector) // v = x - v
	multiplyVectors(v, x vector)
	addProduct(v, x, y vector)

	// A factor is one number in a vector register, in the form that multiplies fastest.
	loadFactor(f vector, from address)
	invertFactor(f, ones vector)
	scale(v, f vector)
	addScaled(v, x, f vector)
	subtractScaled(v, x, f vector)

	// unzip sets v to the even, or odd, units of x followed by those of y. The units are the
	// elements within each 16 bytes, or if wide, the runs of 16 bytes.
	unzip(v, x, y vector, odd, wide bool)
	// keepLarger sets best and where to x and here, in the lanes in which x is the larger integer.
	keepLarger(best, where, x, here, scratch vector)
}

// A quickSearcher can end a search without going through memory.
type quickSearcher interface {
	// bestLane sets all to best's largest lane, and r to that lane of where.
	bestLane(r scalar, best, where, all, scratch vector)
}

// output collects the code for an instruction set and an element size.
type output struct {
	instructionSet
	size               int
	text, declarations *bytes.Buffer
	labels             int
}

func (o *output) lanes() int { return o.bytes / o.size }

// pick returns the first spelling for float32, and the second for float64.
func (o *output) pick(single, double string) string {
	if o.size == 4 {
		return single
	}
	return double
}

func (o *output) line(format string, args ...any) { fmt.Fprintf(o.text, "\t"+format+"\n", args...) }

func (o *output) newLabel(name string) string {
	o.labels++
	return fmt.Sprint(name, o.labels)
}

func (o *output) label(name string) { fmt.Fprintf(o.text, "\n%s:\n", name) }

// function starts a routine, and returns its name. Each parameter is a word, given as
// a name and a type, where T stands for the element. Parameter i is loaded into register i.
func (e routines) function(stem string, params ...string) string {
	element := e.pick("float32", "float64")
	name := fmt.Sprintf("%sF%d%s", stem, 8*e.size, e.name)
	signature := name + "(" + strings.ReplaceAll(strings.Join(params, ", "), "T", element) + ")"
	fmt.Fprintf(e.declarations, "\n//go:noescape\nfunc %s\n", signature)
	fmt.Fprintf(e.text, "\n// func %s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", signature, name, 8*len(params))
	e.labels = 0
	for i, p := range params {
		e.argument(scalar(i), strings.Fields(p)[0], i)
	}
	return name
}

// doWhile emits body, to be repeated for as long as the condition then holds.
func (e routines) doWhile(r scalar, c condition, x value, body func()) {
	top := e.newLabel("loop")
	e.label(top)
	body()
	e.jumpIf(r, c, x, top)
}

// unless emits body, to be skipped if the condition holds.
func (e routines) unless(r scalar, c condition, x value, body func()) {
	past := e.newLabel("skip")
	e.jumpIf(r, c, x, past)
	body()
	e.label(past)
}

// rowPointers sets each of n registers after first to the one before, plus stride.
func (e routines) rowPointers(first scalar, n int, stride scalar) {
	for r := first + 1; r < first+scalar(n); r++ {
		e.move(r, r-1)
		e.add(r, stride)
	}
}

// magnitudeMask sets v to the bits of each element but its sign.
func (e routines) magnitudeMask(v vector, scratch scalar) {
	e.move(scratch, constant(uint64(1)<<(8*e.size-1)-1))
	e.spread(v, scratch)
}

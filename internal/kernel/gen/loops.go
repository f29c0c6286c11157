package main

import (
	"bytes"
	"fmt"
	"math/bits"
	"strings"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

// An op is spelled like the constant in package kernel.
type op string

const (
	opSum    op = "Sum"
	opProd   op = "Prod"
	opMin    op = "Min"
	opMax    op = "Max"
	opAnd    op = "And"
	opOr     op = "Or"
	opXor    op = "Xor"
	opBitAnd op = "BitAnd"
	opBitOr  op = "BitOr"
	opBitXor op = "BitXor"
)

// A class is spelled like the start of a kind's name in package kernel.
type class string

const (
	boolean       class = "Bool"
	signed        class = "Int"
	unsigned      class = "Uint"
	float         class = "Float"
	complexNumber class = "Complex"
)

func (c class) ops() []op {
	switch c {
	case boolean:
		return []op{opAnd, opOr, opXor}
	case float:
		return []op{opSum, opProd, opMin, opMax}
	case complexNumber:
		return []op{opSum, opProd}
	}
	return []op{opSum, opProd, opMin, opMax, opAnd, opOr, opXor, opBitAnd, opBitOr, opBitXor}
}

// A kind is a type of element. A complex number fills two lanes.
type kind struct {
	class class
	lane  int // bits
}

func kinds() []kind {
	return []kind{
		{boolean, 8},
		{signed, 8}, {signed, 16}, {signed, 32}, {signed, 64},
		{unsigned, 8}, {unsigned, 16}, {unsigned, 32}, {unsigned, 64},
		{float, 32}, {float, 64},
		{complexNumber, 32}, {complexNumber, 64},
	}
}

func (k kind) String() string {
	switch k.class {
	case boolean:
		return string(k.class)
	case complexNumber:
		return fmt.Sprint(k.class, 2*k.lane)
	}
	return fmt.Sprint(k.class, k.lane)
}

// inexact reports whether the lanes hold floating-point numbers.
func (k kind) inexact() bool { return k.class == float || k.class == complexNumber }

// laneOrder returns the logarithm of the bytes in a lane.
func (k kind) laneOrder() int { return bits.TrailingZeros(uint(k.lane / 8)) }

// ones returns 64 bits with a 1 in each lane.
func (k kind) ones() uint64 { return ^uint64(0) / (^uint64(0) >> (64 - k.lane)) }

// nans returns 64 bits with the NaN that kernel.ReduceFunc promises in each lane.
func (k kind) nans() uint64 {
	if k.lane == 32 {
		return 0x7fc00000 * k.ones()
	}
	return 0x7ff8 << 48
}

// A loop applies an operation to vectors of one kind.
type loop struct {
	op op
	kind
}

// loopFor returns the loop that serves o on k. Kinds whose results have the same
// bits share one.
func loopFor(o op, k kind) loop {
	switch {
	case o == opBitAnd || o == opBitOr || o == opBitXor:
		k = kind{unsigned, 64}
	case k.class == boolean, k.class == signed && o != opMin && o != opMax:
		k.class = unsigned
	case k.class == complexNumber && o == opSum:
		k.class = float
	}
	return loop{o, k}
}

// An instructionSet describes its namesake in package kernel.
type instructionSet struct {
	name string
	step int // the bytes that one turn of a loop consumes
}

// signature is that of every loop; see kernel.vectorLoop.
const signature = "(dst, a, b *byte, n int)"

// loops returns each loop of s once.
func (s instructionSet) loops() []loop {
	var loops []loop
	for _, k := range kinds() {
		for _, o := range k.class.ops() {
			if l := loopFor(o, k); l == (loop{o, k}) {
				loops = append(loops, l)
			}
		}
	}
	return loops
}

func (s instructionSet) symbol(l loop) string {
	return fmt.Sprintf("%s%s%v", strings.ToLower(s.name), l.op, l.kind)
}

// declare returns the Go side of the instruction sets.
func declare(sets []instructionSet) []byte {
	w := bytes.NewBufferString(emit.Header(generator) + "package kernel\n")
	for _, s := range sets {
		fmt.Fprintf(w, "\nfunc %s() instructionSet {\n", strings.ToLower(s.name))
		fmt.Fprintf(w, "return instructionSet{name: %q, step: %d, loops: &loopTable{\n", s.name, s.step)
		for _, k := range kinds() {
			fmt.Fprintf(w, "%v: {", k)
			for _, o := range k.class.ops() {
				fmt.Fprintf(w, "%s: %s,", o, s.symbol(loopFor(o, k)))
			}
			w.WriteString("},\n")
		}
		w.WriteString("}, ")
		s.listPairLoops(w)
		w.WriteString("}\n}\n\n")
		for _, l := range s.loops() {
			fmt.Fprintf(w, "func %s%s\n", s.symbol(l), signature)
		}
		for _, l := range pairLoops() {
			fmt.Fprintf(w, "func %s%s\n", s.pairSymbol(l), pairSignature)
		}
	}
	return w.Bytes()
}

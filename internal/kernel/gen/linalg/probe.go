package main

import (
	"bytes"
	"fmt"
)

// The general registers of a pass over vectors, which hold its arguments.
const (
	passDst scalar = iota
	passX
	passY
	passZ
	passBytes
	passS
	passT
)

// A pass works on several vectors abreast. Each has a register for its result, and two for operands.
const (
	abreast        = 4
	vectorS vector = 3 * abreast
	vectorT vector = vectorS + 1
)

// probes emits the routines of package probe, and the statements that fill in the set's table.
func (e routines) probes(table *bytes.Buffer) {
	set := func(field string, value any) { fmt.Fprintf(table, "f64.%s = %v\n", field, value) }
	// A formula computes v, given its first operands in a, and then in b.
	elementwise := func(name string, operands []scalar, formula func(v, a, b vector)) {
		set(name, e.pass(name))
		e.overVectors(append(operands, passDst), func(v vector, offset int) {
			for i, operand := range operands {
				e.loadVector(v+vector(i*abreast), at(operand, offset))
			}
			formula(v, v+abreast, v+2*abreast)
			e.storeVector(at(passDst, offset), v)
		})
		e.leave()
	}
	set("lanes", e.lanes())
	elementwise("copy", []scalar{passX}, func(_, _, _ vector) {})
	elementwise("scale", []scalar{passX}, func(v, _, _ vector) { e.multiplyVectors(v, vectorS) })
	elementwise("add", []scalar{passX, passY}, func(v, y, _ vector) { e.addVectors(v, y) })
	elementwise("triad", []scalar{passX, passY}, func(v, y, _ vector) { e.addProduct(v, y, vectorS) })
	elementwise("affine", []scalar{passX}, func(v, _, _ vector) {
		e.multiplyVectors(v, vectorS)
		e.addVectors(v, vectorT)
	})
	elementwise("productPlus", []scalar{passX, passY}, func(v, y, _ vector) {
		e.multiplyVectors(v, y)
		e.addVectors(v, vectorT)
	})
	elementwise("multiplyAdd", []scalar{passZ, passX, passY}, func(v, x, y vector) { e.addProduct(v, x, y) })

	set("dot", e.pass("dot"))
	e.fold(e.addVectors, []scalar{passX, passY}, func(v vector, offset int) {
		e.loadVector(v+abreast, at(passX, offset))
		e.loadVector(v+2*abreast, at(passY, offset))
		e.addProduct(v, v+abreast, v+2*abreast)
	})
	set("max", e.pass("max"))
	e.fold(e.keepMaximum, []scalar{passX}, func(v vector, offset int) {
		e.loadVector(v+abreast, at(passX, offset))
		e.keepMaximum(v, v+abreast)
	})

	chains := e.vectorRegisters() * 3 / 4
	set("chains", chains)
	set("spin", e.spin(chains))
}

// pass starts a routine over vectors, with its two numbers in all lanes of vectorS and vectorT.
func (e routines) pass(stem string) string {
	name := e.function(stem, "dst *T", "x *T", "y *T", "z *T", "bytes int", "s uint64", "t uint64")
	e.spread(vectorS, passS)
	e.spread(vectorT, passT)
	return name
}

// overVectors emits step for each vector, and advances the pointers.
func (e routines) overVectors(pointers []scalar, step func(v vector, offset int)) {
	for _, count := range []int{abreast, 1} {
		bytes := constant(count * e.bytes)
		e.unless(passBytes, less, bytes, func() {
			e.alignLoop()
			e.doWhile(passBytes, atLeast, bytes, func() {
				for i := range count {
					step(vector(i), i*e.bytes)
				}
				for _, p := range pointers {
					e.add(p, bytes)
				}
				e.add(passBytes, -bytes)
			})
		})
	}
}

// fold ends a pass that leaves one vector in dst. Its partial results start from s.
func (e routines) fold(combine func(v, x vector), pointers []scalar, step func(v vector, offset int)) {
	for v := range vector(abreast) {
		e.spread(v, passS)
	}
	e.overVectors(pointers, step)
	for v := vector(1); v < abreast; v++ {
		combine(0, v)
	}
	e.storeVector(at(passDst, 0), 0)
	e.leave()
}

// spin emits rounds of one multiply-add on each of so many registers, which are enough to fill the pipelines.
func (e routines) spin(chains int) string {
	const sums, rounds, one scalar = 0, 1, 2
	name, ones := e.function("spin", "sums *T", "rounds int", "one uint64"), vector(chains)
	e.spread(ones, one)
	for v := range ones {
		e.zero(v)
	}
	e.alignLoop()
	e.doWhile(rounds, atLeast, constant(1), func() {
		for v := range ones {
			e.addProduct(v, ones, ones)
		}
		e.add(rounds, constant(-1))
	})
	for v := vector(1); v < ones; v++ {
		e.addVectors(0, v)
	}
	e.storeVector(at(sums, 0), 0)
	e.leave()
	return name
}

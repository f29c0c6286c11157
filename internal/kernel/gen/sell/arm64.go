package main

import (
	"bytes"
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

// The general registers.
const (
	rIndex, rValues, rSlices = "R0", "R1", "R2"
	rY, rB, rX, rDivide      = "R3", "R4", "R5", "R6"
	rRuns, rGathers, rFirst  = "R7", "R8", "R9"
	rRows, rAddress          = "R10", "R11"
)

// A column takes four vector registers, from one of these.
const (
	vSum    = 0
	vX      = 4
	vValues = 8
	vAbsent = 12
)

const vZero = 16

// arm emits text, because avo knows only x86.
type arm struct{ bytes.Buffer }

func assembleARM64() []byte {
	var e arm
	e.WriteString(emit.Header(generator) + "#include \"textflag.h\"\n")
	fmt.Fprintf(&e, "\n// func sweepNEON%s\nTEXT ·sweepNEON(SB), NOSPLIT, $0-49\n", signature)
	for i, name := range []string{"index", "values", "slices", "y", "b", "x"} {
		e.line("MOVD %s+%d(FP), R%d", name, 8*i, i)
	}
	e.line("MOVBU divide+48(FP), %s", rDivide)
	e.clear(vZero)

	e.label("slice")
	for _, r := range []string{rRuns, rGathers, rFirst} {
		e.line("MOVW.P 4(%s), %s", rIndex, r)
	}
	for i := range 4 {
		e.clear(vSum + i)
	}
	e.line("TBNZ $63, %s, listed", rFirst)
	e.line("CBZ %s, begun", rB)
	e.line("VLD1 (%s), %s", e.address(rB, rFirst), four(vSum))
	e.line("B begun")
	e.label("listed")
	e.line("MOVD %s, %s", rIndex, rRows)
	e.line("ADD $%d, %s", 4*lanes, rIndex)
	e.line("CBZ %s, begun", rB)
	e.eachLane("VLD1 (%s), %s", rB, rRows, vSum)
	e.label("begun")

	e.steps("run", rRuns, 1, func() {
		e.line("MOVW (%s), %s", rIndex, rAddress)
		e.line("VLD1 (%s), %s", e.address(rX, rAddress), four(vX))
	})
	e.steps("gather", rGathers, lanes, func() {
		e.eachLane("VLD1 (%s), %s", rX, rIndex, vX)
		e.line("PRFM %d(%s), PLDL1KEEP", vectorAhead, rAddress)
	})

	e.line("CBZ %s, store", rDivide)
	e.nextValues()
	for i := range 4 {
		e.do("VFDIV", vValues+i, vSum+i, vSum+i)
	}
	e.label("store")
	e.line("TBNZ $63, %s, scatter", rFirst)
	e.line("VST1 %s, (%s)", four(vSum), e.address(rY, rFirst))
	e.line("B next")
	e.label("scatter")
	e.eachLane("VST1 %[2]s, (%[1]s)", rY, rRows, vSum)
	e.label("next")
	e.line("SUBS $1, %s", rSlices)
	e.line("BNE slice")
	e.line("RET")
	return e.Bytes()
}

// steps emits a loop of count steps, each of which takes so many words of the
// index, and adds to the sums the products of values with what fetch loads.
func (e *arm) steps(name, count string, words int, fetch func()) {
	e.line("CBZ %s, %sDone", count, name)
	e.label(name)
	fetch()
	e.line("ADD $%d, %s", 4*words, rIndex)
	e.nextValues()
	for i := range 4 {
		e.do("VFCMEQ", vZero, vValues+i, vAbsent+i)
		e.do("VFMUL", vValues+i, vX+i, vX+i)
		e.do("VBIC", vAbsent+i, vX+i, vX+i)
		e.do("VFADD", vX+i, vSum+i, vSum+i)
	}
	e.line("SUBS $1, %s", count)
	e.line("BNE %s", name)
	e.label(name + "Done")
}

func (e *arm) nextValues() {
	e.line("PRFM %d(%s), PLDL1KEEP", valuesAhead, rValues)
	e.line("PRFM %d(%s), PLDL1KEEP", indexAhead, rIndex)
	e.line("VLD1.P %d(%s), %s", 8*lanes, rValues, four(vValues))
}

// eachLane emits format for the address of each element of base that list
// names, and its lane of column v.
func (e *arm) eachLane(format, base, list string, v int) {
	for i := range lanes {
		e.line("MOVW %d(%s), %s", 4*i, list, rAddress)
		e.line(format, e.address(base, rAddress), fmt.Sprintf("V%d.D[%d]", v+i/2, i%2))
	}
}

// address emits the address of element i of base, and returns its register.
func (e *arm) address(base, i string) string {
	e.line("ADD %s<<3, %s, %s", i, base, rAddress)
	return rAddress
}

// do emits d = n op m, on two doubles.
func (e *arm) do(name string, m, n, d int) {
	e.line("%s", emit.Word(emit.Opcodes[name]|emit.Wider, m, n, d, fmt.Sprintf("%s V%d, V%d, V%d", name, m, n, d)))
}

func (e *arm) clear(v int) { e.line("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", v) }

func (e *arm) label(name string) { fmt.Fprintf(e, "\n%s:\n", name) }

func (e *arm) line(format string, args ...any) { fmt.Fprintf(e, "\t"+format+"\n", args...) }

func four(v int) string { return fmt.Sprintf("[V%d.D2, V%d.D2, V%d.D2, V%d.D2]", v, v+1, v+2, v+3) }

package main

import (
	"bytes"
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

func neon() instructionSet { return instructionSet{name: "NEON", step: 32} }

// assembleARM64 writes text, because avo knows only x86.
func assembleARM64(sets []instructionSet) ([]byte, error) {
	w := bytes.NewBufferString(emit.Header(generator) + "#include \"textflag.h\"\n")
	for _, s := range sets {
		for _, l := range s.loops() {
			arm{w, l}.function(s)
		}
		for _, l := range pairLoops() {
			arm{w: w}.pairFunction(s, l)
		}
	}
	return w.Bytes(), nil
}

// arm emits one loop. Each turn combines the pair of vectors at vX with the pair
// at vY, and leaves the result at vX.
type arm struct {
	w *bytes.Buffer
	loop
}

// The numbers of the vector registers.
const (
	vX       = 0  // and 1
	vY       = 2  // and 3
	vScratch = 4  // to 7
	vLower   = 8  // to 11: the lower halves of vX and vY, widened
	vUpper   = 12 // to 15: their upper halves
	vNaN     = 31
)

func (e arm) function(s instructionSet) {
	e.begin(s.symbol(e.loop), signature, "dst", "a", "b", "n")
	if e.inexact() {
		e.line("MOVD $%#x, R4", e.nans())
		e.line("VDUP R4, V%d.D2", vNaN)
	}
	// VLD2 puts real parts in one vector and imaginary parts in the other.
	interleave := 1
	if e.class == complexNumber {
		interleave = 2
	}

	e.w.WriteString("\nloop:\n")
	e.line("VLD%d.P %d(R1), [%s, %s]", interleave, s.step, e.lanes(vX), e.lanes(vX+1))
	e.line("VLD%d.P %d(R2), [%s, %s]", interleave, s.step, e.lanes(vY), e.lanes(vY+1))
	switch e.kind {
	case kind{complexNumber, 32}:
		e.complex64Prod()
	case kind{complexNumber, 64}:
		e.complex128Prod(vX, vY)
	default:
		e.combine(vX, vY)
		e.combine(vX+1, vY+1)
	}
	if e.inexact() {
		e.canonicalize(vX)
		e.canonicalize(vX + 1)
	}
	e.line("VST%d.P [%s, %s], %d(R0)", interleave, e.lanes(vX), e.lanes(vX+1), s.step)
	e.endLoop(fmt.Sprint("$", s.step))
}

// begin starts a function, and loads its parameters into R0 and up.
func (e arm) begin(symbol, signature string, params ...string) {
	fmt.Fprintf(e.w, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", symbol, signature, 8*len(params))
	for i, name := range params {
		e.line("MOVD %s+%d(FP), R%d", name, 8*i, i)
	}
}

// endLoop takes step from the bytes that are left, and returns when none are.
func (e arm) endLoop(step string) {
	e.line("SUBS %s, R3", step)
	e.line("BNE loop")
	e.line("RET")
}

// combine sets x to x op y.
func (e arm) combine(x, y int) {
	extreme := e.op == opMin || e.op == opMax
	switch {
	case e.class == float:
		e.do(map[op]string{opSum: "VFADD", opProd: "VFMUL", opMin: "VFMIN", opMax: "VFMAX"}[e.op], y, x, x)
	case e.op == opProd && e.lane == 64:
		e.integer64Prod(x, y)
	case extreme && e.lane == 64:
		e.do(map[class]string{signed: "VCMGT", unsigned: "VCMHI"}[e.class], y, x, vScratch)
		e.bitwise(map[op]string{opMin: "VBIT", opMax: "VBIF"}[e.op], vScratch, y, x)
	case extreme && e.class == signed:
		e.do(map[op]string{opMin: "VSMIN", opMax: "VSMAX"}[e.op], y, x, x)
	case e.op == opAnd || e.op == opOr || e.op == opXor:
		e.do("VCMTST", x, x, x)
		e.do("VCMTST", y, y, y)
		e.bitwise(map[op]string{opAnd: "VAND", opOr: "VORR", opXor: "VEOR"}[e.op], y, x, x)
		e.line("VUSHR $%d, %s, %[2]s", e.lane-1, e.lanes(x))
	case e.op == opBitAnd || e.op == opBitOr || e.op == opBitXor:
		e.bitwise(map[op]string{opBitAnd: "VAND", opBitOr: "VORR", opBitXor: "VEOR"}[e.op], y, x, x)
	default:
		e.do(map[op]string{opSum: "VADD", opProd: "VMUL", opMin: "VUMIN", opMax: "VUMAX"}[e.op], y, x, x)
	}
}

// integer64Prod is long multiplication, with digits of 32 bits. It spoils y.
func (e arm) integer64Prod(x, y int) {
	const cross, xLow = vScratch, vScratch + 1
	digits := e.on(kind{unsigned, 32})
	e.line("VREV64 %s, %s", digits.lanes(y), digits.lanes(cross))
	digits.do("VMUL", x, cross, cross)
	e.unary(0x6ea02800, "VUADDLP V%d.S4, V%d.D2", cross, cross)
	e.unary(0x0ea12800, "VXTN V%d.D2, V%d.S2", x, xLow)
	e.unary(0x0ea12800, "VXTN V%d.D2, V%d.S2", y, y)
	e.line("VSHL $32, %s, %s", e.lanes(cross), e.lanes(x))
	e.line("%s", emit.Word(0x2ea08000, y, xLow, x, fmt.Sprintf("VUMLAL V%d.S2, V%d.S2, %s", y, xLow, e.lanes(x))))
}

// complex128Prod multiplies the pair at x by the pair at y, rounding each
// partial product.
func (e arm) complex128Prod(x, y int) {
	const re, im = 0, 1
	e.lane = 64
	e.do("VFMUL", y+re, x+re, vScratch)
	e.do("VFMUL", y+im, x+im, vScratch+1)
	e.do("VFMUL", y+im, x+re, vScratch+2)
	e.do("VFMUL", y+re, x+im, vScratch+3)
	e.do("VFSUB", vScratch+1, vScratch, x+re)
	e.do("VFADD", vScratch+3, vScratch+2, x+im)
}

// complex64Prod works in float64, on the lower halves of the vectors and then
// on the upper. Narrowing into a lower half clears the upper, so all the
// widening comes first.
func (e arm) complex64Prod() {
	for v := range 4 {
		e.unary(0x0e617800, "VFCVTL V%d.S2, V%d.D2", vX+v, vLower+v)
		e.unary(0x4e617800, "VFCVTL2 V%d.S4, V%d.D2", vX+v, vUpper+v)
	}
	e.complex128Prod(vLower+vX, vLower+vY)
	e.complex128Prod(vUpper+vX, vUpper+vY)
	for v := range 2 {
		e.unary(0x0e616800, "VFCVTN V%d.D2, V%d.S2", vLower+v, vX+v)
		e.unary(0x4e616800, "VFCVTN2 V%d.D2, V%d.S4", vUpper+v, vX+v)
	}
}

// canonicalize replaces each NaN in x by the one in vNaN.
func (e arm) canonicalize(x int) {
	e.do("VFCMEQ", x, x, vScratch)
	e.bitwise("VBIF", vScratch, vNaN, x)
}

// do emits an instruction on three vectors: d = n op m. It encodes those that
// Go's assembler lacks.
func (e arm) do(name string, m, n, d int) {
	text := fmt.Sprintf("%s %s, %s, %s", name, e.lanes(m), e.lanes(n), e.lanes(d))
	opcode, ok := emit.Opcodes[name]
	if !ok {
		e.line("%s", text)
		return
	}
	size := e.laneOrder()
	if e.inexact() {
		size -= 2
	}
	e.line("%s", emit.Word(opcode|size*emit.Wider, m, n, d, text))
}

// bitwise is do for the instructions that know no lanes.
func (e arm) bitwise(name string, m, n, d int) { e.on(kind{unsigned, 8}).do(name, m, n, d) }

// on returns an emitter for lanes of kind k.
func (e arm) on(k kind) arm {
	e.kind = k
	return e
}

// unary emits an encoded instruction with one source, whose text has a place for n and for d.
func (e arm) unary(opcode int, format string, n, d int) {
	e.line("%s", emit.Word(opcode, 0, n, d, fmt.Sprintf(format, n, d)))
}

// lanes spells vector register v as lanes of the loop's width.
func (e arm) lanes(v int) string {
	return fmt.Sprintf("V%d.%c%d", v, "BHSD"[e.laneOrder()], 128/e.lane)
}

func (e arm) line(format string, args ...any) {
	fmt.Fprintf(e.w, "\t"+format+"\n", args...)
}

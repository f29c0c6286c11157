package main

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

// arm emits NEON. A factor is the lowest lane of its register.
type arm struct{ *output }

func newARM(o *output) machine { return arm{o} }

func (r scalar) arm() string  { return fmt.Sprintf("R%d", r) }
func (a address) arm() string { return fmt.Sprintf("%d(R%d)", a.offset, a.base) }

func armValue(x value) string {
	if r, ok := x.(scalar); ok {
		return r.arm()
	}
	return fmt.Sprintf("$%d", x)
}

func (m arm) argument(r scalar, name string, index int) {
	m.line("MOVD %s+%d(FP), %s", name, 8*index, r.arm())
}
func (m arm) load(r scalar, from address) { m.line("MOVD %s, %s", from.arm(), r.arm()) }
func (m arm) store(to address, r scalar)  { m.line("MOVD %s, %s", r.arm(), to.arm()) }
func (m arm) loadElement(r scalar, from address) {
	m.line("%s %s, %s", m.pick("MOVWU", "MOVD"), from.arm(), r.arm())
}
func (m arm) storeElement(to address, r scalar) {
	m.line("%s %s, %s", m.pick("MOVW", "MOVD"), r.arm(), to.arm())
}
func (m arm) move(r scalar, x value)         { m.line("MOVD %s, %s", armValue(x), r.arm()) }
func (m arm) add(r scalar, x value)          { m.line("ADD %s, %s", armValue(x), r.arm()) }
func (m arm) subtract(r, x scalar)           { m.line("SUB %s, %s", x.arm(), r.arm()) }
func (m arm) locate(r scalar, symbol string) { m.line("MOVD $%s(SB), %s", symbol, r.arm()) }
func (m arm) multiply(r, x scalar)           { m.line("MUL %s, %s", x.arm(), r.arm()) }
func (m arm) and(r scalar, mask constant)    { m.line("AND $%d, %s", mask, r.arm()) }
func (m arm) shiftLeft(r scalar, bits int)   { m.line("LSL $%d, %s", bits, r.arm()) }
func (m arm) prefetch(a address)             { m.line("PRFM %s, PLDL1KEEP", a.arm()) }
func (m arm) alignLoop()                     { m.line("PCALIGN $16") }
func (m arm) leave()                         { m.line("RET") }

func (m arm) jumpIf(r scalar, c condition, x value, label string) {
	m.line("CMP %s, %s", armValue(x), r.arm())
	m.line("%s %s", [...]string{"BEQ", "BNE", "BLT", "BGE"}[c], label)
}

// typed emits an instruction on three vectors of elements: v = x op y.
func (m arm) typed(name string, v, x, y vector) {
	m.line("%s V%d.%[5]s, V%[3]d.%[5]s, V%[4]d.%[5]s", name, y, x, v, m.pick("S4", "D2"))
}

func (m arm) bitwise(name string, v, x, y vector) {
	m.line("%s V%d.B16, V%d.B16, V%d.B16", name, y, x, v)
}

// encoded is typed for what Go's assembler lacks. The opcode is that for float32.
func (m arm) encoded(name string, opcode int, v, x, y vector) {
	m.word(opcode|m.size/8*emit.Wider, name, v, x, y)
}

func (m arm) arithmetic(name string, v, x, y vector) {
	m.encoded(name, emit.Opcodes["V"+name], v, x, y)
}

func (m arm) word(opcode int, name string, v, x, y vector) {
	m.line("%s", emit.Word(opcode, int(y), int(x), int(v), fmt.Sprintf("%s V%d, V%d, V%d", name, y, x, v)))
}

func (m arm) vectorRegisters() int              { return 32 }
func (m arm) loadVector(v vector, from address) { m.line("FMOVQ %s, F%d", from.arm(), v) }
func (m arm) storeVector(to address, v vector)  { m.line("FMOVQ F%d, %s", v, to.arm()) }
func (m arm) zero(v vector)                     { m.line("VMOVI $0, V%d.B16", v) }
func (m arm) spread(v vector, bits scalar) {
	m.line("VDUP %s, V%d.%s", bits.arm(), v, m.pick("S4", "D2"))
}
func (m arm) andVectors(v, x, y vector)     { m.bitwise("VAND", v, x, y) }
func (m arm) addIntegers(v, x vector)       { m.typed("VADD", v, v, x) }
func (m arm) addVectors(v, x vector)        { m.arithmetic("FADD", v, v, x) }
func (m arm) keepMaximum(v, x vector)       { m.arithmetic("FMAX", v, v, x) }
func (m arm) multiplyVectors(v, x vector)   { m.arithmetic("FMUL", v, v, x) }
func (m arm) subtractFrom(v, x vector)      { m.arithmetic("FSUB", v, x, v) }
func (m arm) addProduct(v, x, y vector)     { m.typed("VFMLA", v, x, y) }
func (m arm) scale(v, f vector)             { m.encoded("FMUL by element", 0x4f809000, v, v, f) }
func (m arm) addScaled(v, x, f vector)      { m.encoded("FMLA by element", 0x4f801000, v, x, f) }
func (m arm) subtractScaled(v, x, f vector) { m.encoded("FMLS by element", 0x4f805000, v, x, f) }

func (m arm) loadFactor(f vector, from address) {
	m.line("%s %s, F%d", m.pick("FMOVS", "FMOVD"), from.arm(), f)
}

func (m arm) invertFactor(f, ones vector) {
	m.line("%s F%d, F%d, F%[2]d", m.pick("FDIVS", "FDIVD"), f, ones)
}

func (m arm) storeRounded(to address, v vector) {
	m.word(0x0e616800, "FCVTN", v, v, 0)
	m.line("FMOVD F%d, %s", v, to.arm())
}

func (m arm) unzip(v, x, y vector, odd, _ bool) {
	m.typed(map[bool]string{false: "VUZP1", true: "VUZP2"}[odd], v, x, y)
}

func (m arm) takeMagnitude(v, x, mask vector) { m.bitwise("VBIT", v, x, mask) }

func (m arm) andUnlessZero(v, x, y, test, scratch vector) {
	m.typed("VCMTST", scratch, test, test)
	m.andVectors(scratch, scratch, y)
	m.andVectors(v, x, scratch)
}

func (m arm) keepLarger(best, where, x, here, larger vector) {
	m.encoded("CMGT", 0x4ea03400, larger, x, best)
	m.bitwise("VBIT", best, x, larger)
	m.bitwise("VBIT", where, here, larger)
}

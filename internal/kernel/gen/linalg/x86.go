package main

import "fmt"

// x86 emits AVX2, and what AVX-512 has in common with it.
type x86 struct{ *output }

// avx512 adds what needs mask registers.
type avx512 struct{ x86 }

func newX86(o *output) machine {
	if o.bytes == 64 {
		return avx512{x86{o}}
	}
	return x86{o}
}

// Assembly may use every register but the stack and frame pointers.
var x86Scalars = [...]string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

// do emits an instruction, whose operands are in Go's order.
func (m x86) do(name string, operands ...any) {
	for i, operand := range operands {
		separator := ", "
		if i == 0 {
			separator = " "
		}
		switch o := operand.(type) {
		case scalar:
			operand = x86Scalars[o]
		case vector:
			operand = sized(o, m.bytes)
		case constant:
			operand = fmt.Sprintf("$%d", o)
		case address:
			operand = fmt.Sprintf("%d(%s)", o.offset, x86Scalars[o.base])
		}
		name += separator + fmt.Sprint(operand)
	}
	m.line("%s", name)
}

// sized spells the lowest bytes of v.
func sized(v vector, bytes int) string { return fmt.Sprintf("%c%d", "XY?Z"[bytes/16-1], v) }

func (m x86) floats(name string) string   { return name + m.pick("PS", "PD") }
func (m x86) integers(name string) string { return name + m.pick("D", "Q") }

func (m x86) argument(r scalar, name string, index int) {
	m.do("MOVQ", fmt.Sprintf("%s+%d(FP)", name, 8*index), r)
}
func (m x86) load(r scalar, from address)        { m.do("MOVQ", from, r) }
func (m x86) store(to address, r scalar)         { m.do("MOVQ", r, to) }
func (m x86) loadElement(r scalar, from address) { m.do(m.pick("MOVL", "MOVQ"), from, r) }
func (m x86) storeElement(to address, r scalar)  { m.do(m.pick("MOVL", "MOVQ"), r, to) }
func (m x86) move(r scalar, x value)             { m.do("MOVQ", x, r) }
func (m x86) add(r scalar, x value)              { m.do("ADDQ", x, r) }
func (m x86) subtract(r, x scalar)               { m.do("SUBQ", x, r) }
func (m x86) locate(r scalar, symbol string)     { m.do("LEAQ", symbol+"(SB)", r) }
func (m x86) multiply(r, x scalar)               { m.do("IMULQ", x, r) }
func (m x86) and(r scalar, mask constant)        { m.do("ANDQ", mask, r) }
func (m x86) shiftLeft(r scalar, bits int)       { m.do("SHLQ", constant(bits), r) }
func (m x86) prefetch(a address)                 { m.do("PREFETCHT0", a) }
func (m x86) alignLoop()                         { m.line("PCALIGN $32") }

func (m x86) jumpIf(r scalar, c condition, x value, label string) {
	m.do("CMPQ", r, x)
	m.do([...]string{"JEQ", "JNE", "JLT", "JGE"}[c], label)
}

func (m x86) leave() {
	m.line("VZEROUPPER")
	m.line("RET")
}

func (m x86) vectorRegisters() int              { return m.bytes / 2 }
func (m x86) loadVector(v vector, from address) { m.do("VMOVUPS", from, v) }
func (m x86) storeVector(to address, v vector)  { m.do("VMOVUPS", v, to) }
func (m x86) zero(v vector)                     { m.do("VXORPS", sized(v, 16), sized(v, 16), sized(v, 16)) }
func (m x86) andVectors(v, x, y vector)         { m.do("VANDPS", y, x, v) }
func (m x86) addIntegers(v, x vector)           { m.do(m.integers("VPADD"), x, v, v) }
func (m x86) addVectors(v, x vector)            { m.do(m.floats("VADD"), x, v, v) }
func (m x86) keepMaximum(v, x vector)           { m.do(m.floats("VMAX"), x, v, v) }
func (m x86) multiplyVectors(v, x vector)       { m.scale(v, x) }
func (m x86) subtractFrom(v, x vector)          { m.do(m.floats("VSUB"), v, x, v) }
func (m x86) addProduct(v, x, y vector)         { m.do(m.floats("VFMADD231"), y, x, v) }
func (m x86) loadFactor(f vector, from address) { m.do("VBROADCAST"+m.pick("SS", "SD"), from, f) }
func (m x86) invertFactor(f, ones vector)       { m.do(m.floats("VDIV"), f, ones, f) }
func (m x86) scale(v, f vector)                 { m.do(m.floats("VMUL"), f, v, v) }
func (m x86) addScaled(v, x, f vector)          { m.addProduct(v, x, f) }
func (m x86) subtractScaled(v, x, f vector)     { m.do(m.floats("VFNMADD231"), f, x, v) }

func (m x86) storeRounded(to address, v vector) {
	half := sized(v, m.bytes/2)
	m.do(map[int]string{32: "VCVTPD2PSY", 64: "VCVTPD2PS"}[m.bytes], v, half)
	m.do("VMOVUPS", half, to)
}

func (m x86) spread(v vector, bits scalar) {
	m.do("VMOVQ", bits, sized(v, 16))
	m.do(m.integers("VPBROADCAST"), sized(v, 16), v)
}

func (m x86) unzip(v, x, y vector, odd, wide bool) {
	either := func(even, other constant) constant {
		if odd {
			return other
		}
		return even
	}
	switch {
	case wide && m.bytes == 64:
		m.do("VSHUFF64X2", either(0x88, 0xdd), y, x, v)
	case wide:
		m.do("VPERM2F128", either(0x20, 0x31), y, x, v)
	case m.size == 4:
		m.do("VSHUFPS", either(0x88, 0xdd), y, x, v)
	default:
		m.do("VSHUFPD", either(0, 1<<m.lanes()-1), y, x, v)
	}
}

func (m x86) takeMagnitude(v, x, mask vector) {
	m.do("VANDNPS", v, mask, v)
	m.do("VORPS", x, v, v)
}

func (m avx512) takeMagnitude(v, x, mask vector) {
	const secondIfThirdElseFirst = 0xd8
	m.do("VPTERNLOGQ", constant(secondIfThirdElseFirst), mask, x, v)
}

func (m x86) andUnlessZero(v, x, y, test, scratch vector) {
	m.zero(scratch)
	m.do(m.integers("VPCMPEQ"), test, scratch, scratch)
	m.do("VANDNPS", y, scratch, scratch)
	m.andVectors(v, x, scratch)
}

func (m avx512) andUnlessZero(v, x, y, test, _ vector) {
	m.do(m.integers("VPTESTM"), test, test, "K2")
	m.do(m.integers("VPAND")+".Z", y, x, "K2", v)
}

func (m x86) keepLarger(best, where, x, here, larger vector) {
	m.do(m.integers("VPCMPGT"), best, x, larger)
	m.do(m.floats("VBLENDV"), larger, x, best, best)
	m.do(m.floats("VBLENDV"), larger, here, where, where)
}

func (m avx512) keepLarger(best, where, x, here, _ vector) {
	m.do(m.integers("VPCMPGT"), best, x, "K1")
	m.do(m.integers("VPMAXS"), x, best, best)
	m.do(m.pick("VMOVDQA32", "VMOVDQA64"), here, "K1", where)
}

func (m avx512) bestLane(r scalar, best, where, all, other vector) {
	largest := best
	fold := func(shuffle string, operands ...any) {
		m.do(shuffle, append(operands, other)...)
		m.do(m.integers("VPMAXS"), other, largest, all)
		largest = all
	}
	fold("VSHUFI64X2", constant(0x4e), largest, largest)
	fold("VSHUFI64X2", constant(0xb1), largest, largest)
	fold("VPSHUFD", constant(0x4e), largest)
	if m.size == 4 {
		fold("VPSHUFD", constant(0xb1), largest)
	}
	m.do(m.integers("VPCMPEQ"), all, best, "K1")
	m.do(m.integers("VPCOMPRESS")+".Z", where, "K1", other)
	m.do(m.integers("VMOV"), sized(other, 16), r)
}

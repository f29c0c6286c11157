package main

import (
	"math"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

func avx512() instructionSet { return instructionSet{name: "AVX512", step: 64} }
func avx2() instructionSet   { return instructionSet{name: "AVX2", step: 32} }

func assembleAMD64(sets []instructionSet) ([]byte, error) {
	return emit.X86(generator, func(file emit.Avo) {
		for _, s := range sets {
			for _, l := range s.loops() {
				x86{file, l, s.step == 64}.function(s)
			}
			for _, l := range pairLoops() {
				x86{Avo: file, wide: s.step == 64}.pairFunction(s, l)
			}
		}
	})
}

// x86 emits one loop, in AVX-512 if wide and otherwise in AVX2.
type x86 struct {
	emit.Avo
	loop
	wide bool
}

type (
	vector      = reg.VecVirtual
	instruction = func(...operand.Op)

	// A body emits the instructions that combine x with y, and leaves both as
	// they were. The method that returns a body emits what goes before the loop.
	body func(x, y vector) vector
)

func (e x86) function(s instructionSet) {
	e.Begin(s.symbol(e.loop), signature)
	dst, a, b, n := e.Argument("dst"), e.Argument("a"), e.Argument("b"), e.Argument("n")
	combine := e.body()
	i := e.GP64()
	e.XORQ(i, i)
	at := func(base reg.Register) operand.Mem { return operand.Mem{Base: base, Index: i, Scale: 1} }

	e.startLoop()
	e.VMOVUPS(combine(e.do(e.VMOVUPS, at(a)), e.do(e.VMOVUPS, at(b))), at(dst))
	e.ADDQ(operand.U8(s.step), i)
	e.endLoop(i, n)
}

func (e x86) startLoop() {
	e.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(64)}})
	e.Label("loop")
}

// endLoop repeats the loop while i is below n, and then returns.
func (e x86) endLoop(i, n reg.Register) {
	e.CMPQ(i, n)
	e.JB(operand.LabelRef("loop"))
	e.VZEROUPPER()
	e.RET()
}

func (e x86) body() body {
	if e.inexact() {
		return e.floatBody()
	}
	switch e.op {
	case opSum:
		return e.single(e.byLane(e.VPADDB, e.VPADDW, e.VPADDD, e.VPADDQ))
	case opProd:
		return e.integerProd()
	case opMin, opMax:
		return e.integerExtreme()
	case opAnd, opOr, opXor:
		return e.logical()
	}
	return e.single(e.bitwise())
}

// bitwise returns the instruction for a logical or bitwise operation. Unlike
// their integer forms, these have one name in AVX2 and AVX-512.
func (e x86) bitwise() instruction {
	return map[op]instruction{
		opAnd: e.VANDPS, opOr: e.VORPS, opXor: e.VXORPS,
		opBitAnd: e.VANDPS, opBitOr: e.VORPS, opBitXor: e.VXORPS,
	}[e.op]
}

func (e x86) logical() body {
	one := e.constant(e.ones())
	truth := func(x vector) vector {
		return e.do(e.byLane(e.VPMINUB, e.VPMINUW, e.VPMINUD, e.VPMINUQ), one, x)
	}
	if e.lane == 64 && !e.wide {
		zero := e.constant(0)
		truth = func(x vector) vector { return e.do(e.VANDNPS, one, e.do(e.VPCMPEQQ, zero, x)) }
	}
	return func(x, y vector) vector { return e.do(e.bitwise(), truth(x), truth(y)) }
}

func (e x86) integerProd() body {
	switch {
	case e.lane == 8:
		// Multiply the low and the high bytes of 16-bit lanes apart.
		low := e.constant(0x00ff00ff00ff00ff)
		return func(x, y vector) vector {
			lows := e.do(e.VANDPS, low, e.do(e.VPMULLW, x, y))
			highs := e.do(e.VPMULLW, e.do(e.VPSRLW, operand.U8(8), x), e.do(e.VANDNPS, y, low))
			return e.do(e.VORPS, lows, highs)
		}
	case e.lane == 64 && !e.wide:
		// Long multiplication, with digits of 32 bits.
		digit := operand.U8(32)
		return func(x, y vector) vector {
			cross := e.do(e.VPADDQ,
				e.do(e.VPMULUDQ, e.do(e.VPSRLQ, digit, x), y),
				e.do(e.VPMULUDQ, e.do(e.VPSRLQ, digit, y), x))
			return e.do(e.VPADDQ, e.do(e.VPSLLQ, digit, cross), e.do(e.VPMULUDQ, x, y))
		}
	}
	return e.single(e.byLane(nil, e.VPMULLW, e.VPMULLD, e.VPMULLQ))
}

func (e x86) integerExtreme() body {
	if e.lane < 64 || e.wide {
		return e.single(map[class]map[op]instruction{
			signed: {
				opMin: e.byLane(e.VPMINSB, e.VPMINSW, e.VPMINSD, e.VPMINSQ),
				opMax: e.byLane(e.VPMAXSB, e.VPMAXSW, e.VPMAXSD, e.VPMAXSQ),
			},
			unsigned: {
				opMin: e.byLane(e.VPMINUB, e.VPMINUW, e.VPMINUD, e.VPMINUQ),
				opMax: e.byLane(e.VPMAXUB, e.VPMAXUW, e.VPMAXUD, e.VPMAXUQ),
			},
		}[e.class][e.op])
	}
	// AVX2 can only compare, and only signed numbers. Flipping the top bit puts
	// unsigned ones in that order.
	key := func(x vector) vector { return x }
	if e.class == unsigned {
		top := e.constant(1 << 63)
		key = func(x vector) vector { return e.do(e.VXORPS, top, x) }
	}
	return func(x, y vector) vector {
		xGreater := e.do(e.VPCMPGTQ, key(y), key(x))
		if e.op == opMin {
			return e.blend(xGreater, y, x)
		}
		return e.blend(xGreater, x, y)
	}
}

func (e x86) floatBody() body {
	nan := e.constant(e.nans())
	if e.op == opMin || e.op == opMax {
		// Given two zeros, these instructions return the second. Both orders
		// together yield the right sign.
		pick, merge := e.byPrecision(e.VMINPS, e.VMINPD), e.VORPS
		if e.op == opMax {
			pick, merge = e.byPrecision(e.VMAXPS, e.VMAXPD), e.VANDPS
		}
		return func(x, y vector) vector {
			r := e.do(merge, e.do(pick, x, y), e.do(pick, y, x))
			return e.blend(e.eitherNaN(x, y), nan, r)
		}
	}
	var arithmetic body
	switch {
	case e.op == opSum:
		arithmetic = e.single(e.byPrecision(e.VADDPS, e.VADDPD))
	case e.class == float:
		arithmetic = e.single(e.byPrecision(e.VMULPS, e.VMULPD))
	case e.lane == 32:
		arithmetic = e.inFloat64(e.complexProd())
	default:
		arithmetic = e.complexProd()
	}
	return func(x, y vector) vector {
		r := arithmetic(x, y)
		return e.blend(e.eitherNaN(r, r), nan, r)
	}
}

// complexProd multiplies vectors of complex128, rounding each partial product.
func (e x86) complexProd() body {
	// addSub subtracts in the real lanes and adds in the imaginary ones.
	addSub := func(p, q vector) vector {
		r := e.vector()
		e.VADDSUBPD(q, p, r)
		return r
	}
	if e.wide {
		// AVX-512 has only the fused form, which is the same with a factor of 1.
		one := e.constant(math.Float64bits(1))
		addSub = func(p, q vector) vector {
			e.VFMADDSUB213PD(q, one, p)
			return p
		}
	}
	const realParts, imaginaryParts, exchanged = operand.U8(0x00), operand.U8(0xff), operand.U8(0x55)
	return func(x, y vector) vector {
		return addSub(
			e.do(e.VMULPD, e.do(e.VPERMILPD, realParts, x), y),
			e.do(e.VMULPD, e.do(e.VPERMILPD, imaginaryParts, x), e.do(e.VPERMILPD, exchanged, y)))
	}
}

// inFloat64 applies a body for float64 lanes to each half of a float32 vector.
func (e x86) inFloat64(combine body) body {
	const upper = operand.U8(1)
	half, narrow := vector.AsX, e.VCVTPD2PSY
	extract := func(ops ...operand.Op) { e.VEXTRACTF128(ops[0], ops[1], ops[2]) }
	insert := func(ops ...operand.Op) { e.VINSERTF128(ops[0], ops[1], ops[2], ops[3]) }
	if e.wide {
		half, narrow, extract, insert = vector.AsY, e.VCVTPD2PS, e.VEXTRACTF64X4, e.VINSERTF64X4
	}
	upperHalf := func(x vector) vector {
		r := e.vector()
		extract(upper, x, half(r))
		return r
	}
	combineLower := func(x, y vector) vector {
		r := combine(e.do(e.VCVTPS2PD, half(x)), e.do(e.VCVTPS2PD, half(y)))
		narrow(r, half(r))
		return r
	}
	return func(x, y vector) vector {
		return e.do(insert, upper, half(combineLower(upperHalf(x), upperHalf(y))), combineLower(x, y))
	}
}

// eitherNaN returns a mask of the lanes in which x or y is NaN.
func (e x86) eitherNaN(x, y vector) reg.Register {
	const unordered = operand.U8(3)
	var mask reg.Register = e.vector()
	if e.wide {
		mask = e.K()
	}
	e.byPrecision(e.VCMPPS, e.VCMPPD)(unordered, x, y, mask)
	return mask
}

// blend returns the lanes of yes where mask is set, and those of no elsewhere.
func (e x86) blend(mask reg.Register, yes, no vector) vector {
	if e.wide {
		return e.do(e.byPrecision(e.VBLENDMPS, e.VBLENDMPD), yes, no, mask)
	}
	r := e.vector()
	e.VBLENDVPS(mask, yes, no, r)
	return r
}

// constant returns a vector that repeats 64 bits.
func (e x86) constant(value uint64) vector {
	scalar, v := e.GP64(), e.vector()
	e.MOVQ(operand.U64(value), scalar)
	e.VMOVQ(scalar, v.AsX())
	e.VPBROADCASTQ(v.AsX(), v)
	return v
}

func (e x86) single(in instruction) body {
	return func(x, y vector) vector { return e.do(in, y, x) }
}

// do emits an instruction whose result goes to a new vector.
func (e x86) do(in instruction, sources ...operand.Op) vector {
	r := e.vector()
	in(append(sources, r)...)
	return r
}

func (e x86) vector() vector {
	if e.wide {
		return e.ZMM()
	}
	return e.YMM()
}

// byLane chooses among the forms for lanes of 8, 16, 32 and 64 bits.
func (e x86) byLane(forms ...instruction) instruction { return forms[e.laneOrder()] }

func (e x86) byPrecision(single, double instruction) instruction {
	return e.byLane(nil, nil, single, double)
}

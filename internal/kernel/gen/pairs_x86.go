package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pairFunction emits a loop that takes a group in each 128 bits of a vector.
func (e x86) pairFunction(s instructionSet, l pairLoop) {
	e.Begin(s.pairSymbol(l), pairSignature)
	dst, a, b, end, tables := e.Argument("dst"), e.Argument("a"), e.Argument("b"), e.Argument("n"), e.Argument("tables")
	e.ADDQ(dst, end)
	row := func(i int) vector {
		broadcast := func(ops ...operand.Op) { e.VBROADCASTI128(ops[0], ops[1]) }
		if e.wide {
			broadcast = e.VBROADCASTI32X4
		}
		return e.do(broadcast, operand.Mem{Base: tables, Disp: i * window})
	}
	keys, spread := [2]vector{row(rowKeys), row(rowKeys + 1)}, [2]vector{row(rowSpread), row(rowSpread + 1)}
	flip := row(rowFlip)
	var memory windows
	if l.overlap {
		memory = e.overlappingWindows(s.step / window)
	} else {
		memory = e.wholeWindows(s.step, row(rowPadding))
	}
	split := func(w [2]vector) (values, indices vector) {
		first, second := e.do(e.VPSHUFB, keys[0], w[0]), e.do(e.VPSHUFB, keys[1], w[1])
		return e.do(e.VXORPS, flip, e.do(e.VPUNPCKLQDQ, second, first)), e.do(e.VPUNPCKHQDQ, second, first)
	}

	e.startLoop()
	x, y := [2]vector{memory.load(a, 0), memory.load(a, 1)}, [2]vector{memory.load(b, 0), memory.load(b, 1)}
	xValues, xIndices := split(x)
	yValues, yIndices := split(y)
	yWins := e.on(l.index).less(yIndices, xIndices)
	yWins = e.do(e.VANDNPS, yWins, e.on(l.value).beats(xValues, yValues))
	yWins = e.do(e.VORPS, yWins, e.on(l.value).beats(yValues, xValues))
	for w := range 2 {
		memory.store(e.replace(x[w], y[w], e.do(e.VPSHUFB, spread[w], yWins)), dst, w)
	}
	for _, pointer := range []reg.Register{a, b, dst} {
		e.ADDQ(memory.step, pointer)
	}
	e.endLoop(dst, end)
}

// windows moves window w of each group between memory and a vector.
type windows struct {
	load  func(base reg.Register, w int) vector
	store func(v vector, base reg.Register, w int)
	step  operand.Op
}

// wholeWindows is for windows that share no pair. Any two then make a group, so
// the second ones come from the next vector.
func (e x86) wholeWindows(width int, padding vector) windows {
	at := func(base reg.Register, w int) operand.Mem { return operand.Mem{Base: base, Disp: w * width} }
	load := func(base reg.Register, w int) vector { return e.do(e.VMOVUPS, at(base, w)) }
	store := func(v vector, base reg.Register, w int) {
		e.VMOVUPS(e.replace(v, load(base, w), padding), at(base, w))
	}
	return windows{load, store, operand.U32(2 * width)}
}

// overlappingWindows moves the windows of so many groups one by one.
func (e x86) overlappingWindows(groups int) windows {
	starts := []reg.Register{nil, e.Argument("group")} // of each group, and of the next turn
	for g := 1; g < groups; g++ {
		next := e.GP64()
		e.LEAQ(operand.Mem{Base: starts[g], Index: starts[1], Scale: 1}, next)
		starts = append(starts, next)
	}
	at := func(base reg.Register, g, w int) operand.Mem {
		return operand.Mem{Base: base, Index: starts[g+w], Scale: 1, Disp: -w * window}
	}
	insert := func(ops ...operand.Op) { e.VINSERTI128(ops[0], ops[1], ops[2], ops[3]) }
	extract := func(ops ...operand.Op) { e.VEXTRACTI128(ops[0], ops[1], ops[2]) }
	if e.wide {
		insert, extract = e.VINSERTI32X4, e.VEXTRACTI32X4
	}
	load := func(base reg.Register, w int) vector {
		v := e.vector()
		e.VMOVUPS(at(base, 0, w), v.AsX())
		for g := 1; g < groups; g++ {
			insert(operand.U8(g), at(base, g, w), v, v)
		}
		return v
	}
	store := func(v vector, base reg.Register, w int) {
		e.VMOVUPS(v.AsX(), at(base, 0, w))
		for g := 1; g < groups; g++ {
			extract(operand.U8(g), v, at(base, g, w))
		}
	}
	return windows{load, store, starts[groups]}
}

// on returns an emitter for lanes of kind k.
func (e x86) on(k kind) x86 {
	e.kind = k
	return e
}

// less returns ones in the lanes where p < q.
func (e x86) less(p, q vector) vector {
	if e.class == float {
		const lessThan = operand.U8(0x11)
		return e.compare(e.byPrecision(e.VCMPPS, e.VCMPPD), lessThan, q, p)
	}
	return e.compare(e.byLane(nil, nil, e.VPCMPGTD, e.VPCMPGTQ), p, q)
}

// beats is less, with NaN below every number.
func (e x86) beats(p, q vector) vector {
	if e.class != float {
		return e.less(p, q)
	}
	const notAtLeast, ordered = operand.U8(0x19), operand.U8(7)
	compare := e.byPrecision(e.VCMPPS, e.VCMPPD)
	return e.do(e.VANDPS, e.compare(compare, notAtLeast, q, p), e.compare(compare, ordered, q, q))
}

// compare is do for a comparison, whose result AVX-512 puts in a mask register.
func (e x86) compare(in instruction, sources ...operand.Op) vector {
	if !e.wide {
		return e.do(in, sources...)
	}
	mask, r := e.K(), e.vector()
	in(append(sources, mask)...)
	if e.lane == 32 {
		e.VPMOVM2D(mask, r)
	} else {
		e.VPMOVM2Q(mask, r)
	}
	return r
}

// replace gives v the bytes of from where mask has ones, and returns it.
func (e x86) replace(v, from, mask vector) vector {
	if e.wide {
		const secondChoosesThird = operand.U8(0xb8)
		e.VPTERNLOGD(secondChoosesThird, from, mask, v)
	} else {
		e.VPBLENDVB(mask, from, v, v)
	}
	return v
}

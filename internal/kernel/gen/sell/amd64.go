package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

func assembleAMD64() ([]byte, error) {
	return emit.X86(generator, func(file emit.Avo) {
		(&x86{Avo: file, width: 8}).function("sweepAVX512")
		(&x86{Avo: file, width: 4}).function("sweepAVX2")
	})
}

// x86 emits the kernel for vectors of width numbers.
type x86 struct {
	emit.Avo
	width         int
	index, values reg.Register
	zero          reg.VecVirtual
}

// A column is a number for each lane, in one vector or two.
type column []reg.VecVirtual

type label = operand.LabelRef

func (e *x86) function(name string) {
	e.Begin(name, signature)
	e.index, e.values = e.Argument("index"), e.Argument("values")
	slices, y, b, x := e.Argument("slices"), e.Argument("y"), e.Argument("b"), e.Argument("x")
	divide := e.Load(e.Param("divide"), e.GP8())
	e.zero = e.vector()
	e.VXORPD(e.zero, e.zero, e.zero)

	e.Label("slice")
	head, sum := e.GP64(), e.column()
	e.MOVQ(e.index, head)
	first, rows := e.word(head, 2), at(head, 4*3)
	e.ADDQ(operand.U8(4*3), e.index)
	for _, v := range sum {
		e.VMOVUPD(e.zero, v)
	}
	e.TESTQ(first, first)
	e.JS(label("listed"))
	e.TESTQ(b, b)
	e.JZ(label("begun"))
	e.load(element(b, first), sum)
	e.JMP(label("begun"))
	e.Label("listed")
	for l := range lanes {
		row := e.word(head, 3+l)
		e.PREFETCHT0(element(y, row).Offset(vectorAhead))
		e.PREFETCHT0(element(b, row).Offset(vectorAhead)) // which cannot fault, even if b is nil
	}
	e.ADDQ(operand.U8(4*lanes), e.index)
	e.TESTQ(b, b)
	e.JZ(label("begun"))
	e.gather(b, rows, sum)
	e.Label("begun")

	e.steps("run", e.word(head, 0), 1, sum, func(c column) { e.load(element(x, e.word(e.index, 0)), c) })
	e.steps("gather", e.word(head, 1), lanes, sum, func(c column) {
		e.PREFETCHT0(element(x, e.word(e.index, 0)).Offset(vectorAhead))
		e.gather(x, at(e.index, 0), c)
	})

	e.TESTB(divide, divide)
	e.JZ(label("store"))
	for i, v := range sum {
		e.VDIVPD(at(e.values, 8*e.width*i), v, v)
	}
	e.advance(0)
	e.Label("store")
	e.TESTQ(first, first)
	e.JS(label("scatter"))
	for i, v := range sum {
		e.VMOVUPD(v, element(y, first).Offset(8*e.width*i))
	}
	e.JMP(label("next"))
	e.Label("scatter")
	e.scatter(sum, y, rows)
	e.Label("next")
	e.DECQ(slices)
	e.JNZ(label("slice"))
	e.VZEROUPPER()
	e.RET()
}

// steps emits a loop of count steps, each of which takes so many words of the
// index, and adds to sum the products of values with what fetch loads.
func (e *x86) steps(name string, count reg.Register, words int, sum column, fetch func(column)) {
	e.TESTQ(count, count)
	e.JZ(label(name + "Done"))
	e.Label(name)
	xs, as := e.column(), e.column()
	fetch(xs)
	e.load(at(e.values, 0), as)
	const notEqual = operand.U8(4) // or unordered
	for i, a := range as {
		if e.width == 8 {
			present := e.K()
			e.VCMPPD(notEqual, e.zero, a, present)
			e.VMULPD_Z(xs[i], a, present, a)
		} else {
			present := e.YMM()
			e.VCMPPD(notEqual, e.zero, a, present)
			e.VMULPD(xs[i], a, a)
			e.VANDPD(present, a, a)
		}
		e.VADDPD(a, sum[i], sum[i])
	}
	e.advance(words)
	e.DECQ(count)
	e.JNZ(label(name))
	e.Label(name + "Done")
}

// advance moves past a column of values, and so many words of the index.
func (e *x86) advance(words int) {
	e.PREFETCHT0(at(e.values, valuesAhead))
	e.PREFETCHT0(at(e.index, indexAhead))
	e.ADDQ(operand.U8(8*lanes), e.values)
	if words > 0 {
		e.ADDQ(operand.U8(4*words), e.index)
	}
}

func (e *x86) load(from operand.Mem, c column) {
	for i, v := range c {
		e.VMOVUPD(from.Offset(8*e.width*i), v)
	}
}

// gather loads the elements of base that list names. It loads them one by one,
// since the instruction for this is slower on AMD's processors and on those of
// Intel's that have the microcode against Downfall.
func (e *x86) gather(base reg.Register, list operand.Mem, c column) {
	lane := func(i int) operand.Mem { return element(base, e.word(list.Base, list.Disp/4+i)) }
	two := func(i int, v reg.VecVirtual) reg.VecVirtual {
		e.VMOVSD(lane(i), v.AsX())
		e.VMOVHPD(lane(i+1), v.AsX(), v.AsX())
		return v
	}
	four := func(i int, v reg.VecVirtual) reg.VecVirtual {
		two(i, v)
		e.VINSERTF128(operand.U8(1), two(i+2, e.XMM()), v.AsY(), v.AsY())
		return v
	}
	four(0, c[0])
	if e.width == 8 {
		e.VINSERTF64X4(operand.U8(1), four(4, e.YMM()), c[0], c[0])
	} else {
		four(4, c[1])
	}
}

// scatter is the reverse of gather.
func (e *x86) scatter(c column, base reg.Register, list operand.Mem) {
	if e.width == 8 {
		c = append(c, e.YMM())
		e.VEXTRACTF64X4(operand.U8(1), c[0], c[1])
	}
	for i, v := range c {
		upper := e.XMM()
		e.VEXTRACTF128(operand.U8(1), v.AsY(), upper)
		for j, pair := range []reg.Register{v.AsX(), upper} {
			word := list.Disp/4 + 4*i + 2*j
			e.VMOVSD(pair, element(base, e.word(list.Base, word)))
			e.VMOVHPD(pair, element(base, e.word(list.Base, word+1)))
		}
	}
}

// word loads the i'th int32 after base.
func (e *x86) word(base reg.Register, i int) reg.Register {
	r := e.GP64()
	e.MOVLQSX(at(base, 4*i), r)
	return r
}

func (e *x86) vector() reg.VecVirtual {
	if e.width == 8 {
		return e.ZMM()
	}
	return e.YMM()
}

func (e *x86) column() (c column) {
	for range lanes / e.width {
		c = append(c, e.vector())
	}
	return c
}

func at(base reg.Register, bytes int) operand.Mem { return operand.Mem{Base: base, Disp: bytes} }

func element(base, i reg.Register) operand.Mem { return operand.Mem{Base: base, Index: i, Scale: 8} }

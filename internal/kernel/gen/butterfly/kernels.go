package main

import (
	"fmt"
	"slices"
	"strings"
)

// A target spells instructions for one instruction set, or in Go.
type target struct {
	name      string
	lanes     int // complex numbers in a vector
	registers int
	prefix    string // of a register's name
	radices   []int
	narrow    *target // which has one lane, and takes what does not fill a vector
	walker    walker

	add, subtract, multiply, swap, move, zero string
	multiplyAdd, multiplySubtract             map[int]string

	loadConstant  func(index int) string
	load, store   func(leg int) string
	spill, reload func(slot int) string

	// product multiplies x by a complex factor, or only by its real part.
	product func(p *program, x value, f factor) value

	// storeAcross stores lane i of xs[j] as element first+j of leg i.
	// A narrow target has none, nor the kernels that need it.
	storeAcross func(p *program, first int, xs []value)

	// mirror reverses the order of the lanes.
	mirror func(p *program, x value) value
}

// A factor lies in memory. Package butterfly says what the two tables hold.
type factor struct {
	twiddle  bool // it is in the table of twiddles, and not that of factors
	index    int
	perLane  bool
	realOnly bool
}

// offset returns where f lies in its table, in bytes.
func (f factor) offset(lanes int) int {
	if f.perLane {
		return f.index * lanes * 16
	}
	return f.index * 16
}

// A kernel is two loops round a body: over groups, and along a group's legs.
type kernel struct {
	name string
	body func(*program) // nil for the kernel for any prime

	across   bool // a step along the source's legs is a step across the destination's
	mirrored bool // a second source and destination are walked backwards
	factors  bool // a table is walked beside the source
	twiddles bool // a table is walked at the pace that the call says
}

func (t *target) kernels() (general []kernel, byRadix [][]kernel) {
	for _, r := range t.radices {
		byRadix = append(byRadix, butterflies(r))
	}
	general = []kernel{
		{name: "prime"},
		{name: "multiply", factors: true, body: func(p *program) {
			p.do(p.store(0), p.product(p, p.input(0), factor{perLane: true}))
		}},
		{name: "twist", factors: true, twiddles: true, body: func(p *program) {
			x := p.product(p, p.input(0), factor{perLane: true})
			p.do(p.store(0), p.product(p, x, factor{twiddle: true}))
		}},
		{name: "transpose", across: true, body: func(p *program) {
			out := p.across(p.lanes)
			for j := range p.lanes {
				out(j, p.input(j))
			}
		}},
		{name: "untangle", factors: true, mirrored: true, body: (*program).untangle},
	}
	if t.storeAcross == nil {
		across := func(k kernel) bool { return k.across }
		general = slices.DeleteFunc(general, across)
		for i := range byRadix {
			byRadix[i] = slices.DeleteFunc(byRadix[i], across)
		}
	}
	return general, byRadix
}

func (t *target) allKernels() []kernel {
	general, byRadix := t.kernels()
	return append(general, slices.Concat(byRadix...)...)
}

// compile returns the body of a kernel, and how many vectors it keeps in the frame.
func (t *target) compile(k kernel, constants *pool) (lines []string, slots int) {
	if k.body == nil {
		return t.prime(constants)
	}
	p := newProgram(t, constants)
	k.body(p)
	return p.allocate()
}

func butterflies(r int) []kernel {
	twiddled := func(p *program, perLane bool, out func(int, value)) {
		p.butterfly(r, p.input, func(k int, x value) {
			out(k, p.product(p, x, factor{twiddle: true, index: k, perLane: perLane, realOnly: k == 0}))
		})
	}
	return []kernel{
		{name: fmt.Sprint("plain", r), body: func(p *program) { p.butterfly(r, p.input, p.output) }},
		{name: fmt.Sprint("twiddled", r), twiddles: true, body: func(p *program) { twiddled(p, false, p.output) }},
		{name: fmt.Sprint("spread", r), twiddles: true, across: true, body: func(p *program) { twiddled(p, true, p.across(r)) }},
	}
}

func (p *program) input(leg int) value     { return p.do(p.load(leg)) }
func (p *program) output(leg int, x value) { p.do(p.store(leg), x) }

// across returns a function that takes n outputs in any order, and stores each
// square of them as soon as it is complete.
func (p *program) across(n int) func(int, value) {
	outputs := slices.Repeat([]value{vacant}, n)
	return func(k int, x value) {
		outputs[k] = x
		first := k - k%p.lanes
		if square := outputs[first:min(n, first+p.lanes)]; !slices.Contains(square, vacant) {
			p.storeAcross(p, first, square)
		}
	}
}

// untangle is the body of butterfly.Unit.Untangle. Leg 1 is the mirror image.
func (p *program) untangle() {
	// The constant that turns has the signs of conjugation in the forward table, which this kernel is given.
	conjugate := p.constant(constant{1, true})
	a, b := p.input(0), p.mirror(p, p.input(1))
	sum, difference := p.fused(p.multiplyAdd, b, conjugate, a), p.fused(p.multiplySubtract, b, conjugate, a)
	even := p.do(p.multiply, sum, p.constant(constant{0.5, false}))
	odd := p.product(p, difference, factor{perLane: true})
	p.output(0, p.do(p.add, even, odd))
	p.output(1, p.mirror(p, p.do(p.multiply, p.do(p.subtract, even, odd), conjugate)))
}

// An architecture has one file of assembly and one of declarations.
type architecture struct {
	name     string
	targets  []*target
	macros   string
	function func(t *target, k kernel, body []string, slots int) (frame int, lines []string)
}

func (a architecture) assemble(constants *pool) string {
	var w strings.Builder
	w.WriteString("#include \"go_asm.h\"\n" + a.macros)
	for _, t := range a.targets {
		for _, k := range t.allKernels() {
			body, slots := t.compile(k, constants)
			frame, lines := a.function(t, k, body, slots)
			fmt.Fprintf(&w, "\nTEXT ·%s%s(SB), $%d-8\n", k.name, t.name, frame)
			for _, line := range lines {
				if !strings.HasSuffix(line, ":") {
					w.WriteByte('\t')
				}
				w.WriteString(line + "\n")
			}
		}
	}
	return w.String()
}

func (a architecture) declare() string {
	var w strings.Builder
	w.WriteString("package butterfly\n\nimport \"github.com/parley-mpi/parley/internal/kernel/isa\"\n\n")
	w.WriteString("func vectorKernels(set isa.Set) *kernels {\nswitch set {\n")
	for _, t := range a.targets {
		if t.storeAcross != nil {
			fmt.Fprintf(&w, "case isa.%s:\nreturn kernels%[1]s()\n", t.name)
		}
	}
	w.WriteString("}\nreturn nil\n}\n")
	for _, t := range a.targets {
		fmt.Fprintf(&w, "\nfunc kernels%s() *kernels {\nreturn &kernels{\nlanes: %d,\n", t.name, t.lanes)
		if t.narrow != nil {
			fmt.Fprintf(&w, "narrow: kernels%s(),\n", t.narrow.name)
		}
		general, byRadix := t.kernels()
		for _, k := range general {
			fmt.Fprintf(&w, "%s: %[1]s%s,\n", k.name, t.name)
		}
		w.WriteString("radix: [MaxRadix + 1]butterflies{\n")
		for i, r := range t.radices {
			fmt.Fprintf(&w, "%d: {", r)
			for _, k := range byRadix[i] {
				fmt.Fprintf(&w, "%s: %s%s,", strings.TrimRight(k.name, "0123456789"), k.name, t.name)
			}
			w.WriteString("},\n")
		}
		w.WriteString("},\n}\n}\n\n")
		for _, k := range t.allKernels() {
			fmt.Fprintf(&w, "func %s%s(c *call)\n", k.name, t.name)
		}
	}
	return w.String()
}

// when returns lines if the condition holds.
func when(condition bool, lines ...string) []string {
	if condition {
		return lines
	}
	return nil
}

func shortRadices() []int { return []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16} }
func allRadices() []int   { return append(shortRadices(), 15, 20, 25, 27, 32) }

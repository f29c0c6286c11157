package main

import (
	"fmt"
	"strings"
)

// twins returns the butterflies in Go, and the constants of all targets.
func twins(constants *pool) string {
	t := &target{
		prefix:           "v",
		add:              "{d} := {0} + {1}",
		subtract:         "{d} := {0} - {1}",
		swap:             "{d} := swap({0})",
		multiplyAdd:      map[int]string{2: "{d} := {2} + byParts({0}, {1})"},
		multiplySubtract: map[int]string{2: "{d} := {2} - byParts({0}, {1})"},
		loadConstant:     func(i int) string { return fmt.Sprintf("{d} := c[%d]", i) },
		load:             func(k int) string { return fmt.Sprintf("{d} := x[%d]", k) },
		store:            func(k int) string { return fmt.Sprintf("x[%d] = {0}", k) },
	}
	var w strings.Builder
	w.WriteString("package butterfly\n\n// dft transforms the first radix elements of x.\n")
	w.WriteString("func dft(radix int, x *[MaxRadix]complex128, c *constants) {\nswitch radix {\n")
	for _, r := range allRadices() {
		fmt.Fprintf(&w, "case %d:\ndft%[1]d(x, c)\n", r)
	}
	w.WriteString("}\n}\n")
	fmt.Fprintf(&w, "\n// twinRadices are the radices that suit the twins.\nfunc twinRadices() []int { return %#v }\n", shortRadices())
	for _, r := range allRadices() {
		p := newProgram(t, constants)
		p.butterfly(r, p.input, p.output)
		fmt.Fprintf(&w, "\nfunc dft%d(x *[MaxRadix]complex128, c *constants) {\n", r)
		for i, in := range p.code {
			var operands []int
			for _, v := range in.operands {
				operands = append(operands, int(v))
			}
			w.WriteString(t.spell(in.text+in.forms[2], i, operands) + "\n")
		}
		w.WriteString("}\n")
	}

	fmt.Fprintf(&w, "\ntype constants [%d]complex128\n\n", len(*constants))
	w.WriteString("// newConstants returns the constants for roots of unity with this sign in their exponent.\n")
	w.WriteString("func newConstants(sign float64) *constants {\nreturn &constants{\n")
	for _, c := range *constants {
		if c.turns {
			fmt.Fprintf(&w, "complex(-sign*%v, sign*%[1]v),\n", c.size)
		} else {
			fmt.Fprintf(&w, "complex(%v, %[1]v),\n", c.size)
		}
	}
	w.WriteString("}\n}\n")
	return w.String()
}

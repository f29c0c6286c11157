package main

import (
	"fmt"
	"io"
	"strings"
)

// A pairLoop serves MinLoc and MaxLoc on all the pairs whose keys have these
// kinds. The comment on kernel.pairLoop explains the method and its terms.
type pairLoop struct {
	value, index kind
	overlap      bool // the two windows of a group do, and there is no padding
}

// pairSignature is that of every pairLoop.
const pairSignature = "(dst, a, b *byte, n, group int, tables *[6][16]byte)"

// The rows of the tables, as in package kernel.
const (
	rowKeys    = 0 // and 1
	rowSpread  = 2 // and 3
	rowFlip    = 4
	rowPadding = 5
	rows       = 6
)

// window is the length of a window, and of a row.
const window = 16

func pairLoops() []pairLoop {
	i32, i64, f32, f64 := kind{signed, 32}, kind{signed, 64}, kind{float, 32}, kind{float, 64}
	return []pairLoop{
		{i32, i32, false}, {f32, i32, false}, {f32, f32, false},
		{i64, i64, false}, {f32, i64, false}, {f64, i64, false}, {f64, f64, false},
		{i32, i32, true}, {i64, i64, true}, {f32, i64, true}, {f64, i64, true},
	}
}

func (s instructionSet) pairSymbol(l pairLoop) string {
	name := fmt.Sprintf("%sLoc%v%v", strings.ToLower(s.name), l.value, l.index)
	if l.overlap {
		name += "Overlap"
	}
	return name
}

// listPairLoops writes the field of s that holds them.
func (s instructionSet) listPairLoops(w io.Writer) {
	fmt.Fprintln(w, "pairLoops: map[pairKeys]pairLoop{")
	for _, l := range pairLoops() {
		fmt.Fprintf(w, "{%v, %v, %t}: %s,\n", l.value, l.index, l.overlap, s.pairSymbol(l))
	}
	fmt.Fprint(w, "}")
}

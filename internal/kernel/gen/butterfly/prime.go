package main

import (
	"fmt"
	"strings"
)

// These are as in package butterfly.
const maxPrime, primeBlock = 127, 4

// A walker spells what the kernel for any prime needs beyond straight-line code.
type walker struct {
	src, dst, srcLeg, dstLeg, table string // general registers that the loops round a body set
	near, far, end, at              string // and some that they leave free

	rewind  string // points table at its start
	scratch string // points %s at the frame's vectors
	lastLeg string // points %[1]s at the last leg, given the first in %[2]s and the bytes between them in %[3]s

	move, add, subtract string // the destination is last
	jumpIfBelow         string // to %[3]s, if %[1]s is below %[2]s
	load, store         string // a vector, at an offset from a pointer
	broadcast           string // a float64 likewise
}

// prime returns the body of the kernel for any prime radix p, and how many vectors it keeps in the frame.
// It is [program.prime] as loops: it leaves the sums and differences of legs j and p-j in the frame,
// and then multiplies those by the table, for a block of outputs at a time.
func (t *target) prime(constants *pool) (lines []string, slots int) {
	const even, odd, sum, difference, first, total, turn, x, y = 0, primeBlock, 8, 9, 10, 11, 12, 13, 14
	w, bytes := t.walker, 16*t.lanes
	vector := func(text string, d int, sources ...int) {
		lines = append(lines, strings.Split(t.spell(text, d, sources), "\n")...)
	}
	line := func(format string, args ...any) { vector(fmt.Sprintf(format, args...), -1) }
	load := func(v, offset int, pointer string) { vector(fmt.Sprintf(w.load, offset, pointer), v) }
	store := func(v, offset int, pointer string) { vector(fmt.Sprintf(w.store, offset, pointer), -1, v) }
	advance := func(pointer string, bytes int) { line(w.add, fmt.Sprint("$", bytes), pointer) }
	ends := func(base, leg string) {
		line(w.move, base, w.near)
		line(w.add, leg, w.near)
		line(w.lastLeg, w.far, base, leg)
	}
	inward := func(leg string) {
		line(w.add, leg, w.near)
		line(w.subtract, leg, w.far)
	}

	vector(t.loadConstant(constants.index(constant{1, true})), turn)
	load(first, 0, w.src)
	vector(t.move, total, first)
	ends(w.src, w.srcLeg)
	line(w.scratch, w.end)
	line("pair:")
	load(x, 0, w.near)
	load(y, 0, w.far)
	vector(t.add, sum, x, y)
	vector(t.subtract, difference, x, y)
	vector(t.swap, difference, difference)
	vector(t.multiply, difference, difference, turn)
	vector(t.add, total, total, sum)
	store(sum, 0, w.end)
	store(difference, bytes, w.end)
	advance(w.end, 2*bytes)
	inward(w.srcLeg)
	line(w.jumpIfBelow, w.near, w.far, "pair")

	line("%s", w.rewind)
	vector(fmt.Sprintf(w.broadcast, 0, w.table), x)
	advance(w.table, 16)
	vector(t.multiply, first, first, x)
	vector(t.multiply, total, total, x)
	store(total, 0, w.dst)
	ends(w.dst, w.dstLeg)
	line("block:")
	for k := range primeBlock {
		vector(t.move, even+k, first)
		vector(t.zero, odd+k)
	}
	line(w.scratch, w.at)
	line("term:")
	load(sum, 0, w.at)
	load(difference, bytes, w.at)
	for k := range primeBlock {
		vector(fmt.Sprintf(w.broadcast, 16*k, w.table), x)
		vector(t.multiplyAdd[2], even+k, x, sum)
		vector(fmt.Sprintf(w.broadcast, 16*k+8, w.table), y)
		vector(t.multiplyAdd[2], odd+k, y, difference)
	}
	advance(w.table, 16*primeBlock)
	advance(w.at, 2*bytes)
	line(w.jumpIfBelow, w.at, w.end, "term")
	for k := range primeBlock {
		vector(t.add, x, even+k, odd+k)
		vector(t.subtract, y, even+k, odd+k)
		store(x, 0, w.near)
		store(y, 0, w.far)
		inward(w.dstLeg)
		line(w.jumpIfBelow, w.far, w.near, "met")
	}
	line("JMP block")
	line("met:")
	return lines, maxPrime - 1
}

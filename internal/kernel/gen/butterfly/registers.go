package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const vacant value = -1

// An allocator gives values their registers. When there are too few, it evicts
// the value whose next use is furthest off.
type allocator struct {
	*program
	uses  map[value][]int // the instructions that have yet to read each value
	held  []value         // by register
	slots []value         // by place in the frame
	lines []string
}

// allocate returns the program's text, and how many vectors it keeps in the frame.
func (p *program) allocate() (lines []string, slots int) {
	a := allocator{program: p, uses: map[value][]int{}, held: slices.Repeat([]value{vacant}, p.registers)}
	for i, in := range p.code {
		for _, v := range in.operands {
			a.uses[v] = append(a.uses[v], i)
		}
	}
	for i, in := range p.code {
		if !in.constant {
			a.place(value(i), in)
		}
	}
	return a.lines, len(a.slots)
}

func (a *allocator) place(result value, in instruction) {
	var sources []int
	for _, v := range in.operands {
		sources = append(sources, a.fetch(v, sources))
	}
	for _, v := range in.operands {
		a.uses[v] = a.uses[v][1:]
	}
	text, d := in.text, -1
	if in.forms == nil {
		if strings.Contains(text, "d}") {
			d = a.vacate(nil)
		}
	} else {
		for _, i := range slices.Sorted(maps.Keys(in.forms)) {
			if a.dead(in.operands[i]) {
				text, d = in.forms[i], sources[i]
			}
		}
		if d < 0 {
			text, d = in.forms[2], a.vacate(sources)
			a.print(a.move, d, sources[2])
		}
	}
	a.print(text, d, sources...)
	if d >= 0 {
		a.held[d] = result
	}
}

func (a *allocator) dead(v value) bool { return len(a.uses[v]) == 0 }

// fetch returns a register that holds v, and leaves those in keep as they are.
func (a *allocator) fetch(v value, keep []int) int {
	r := slices.Index(a.held, v)
	if r >= 0 {
		return r
	}
	r = a.vacate(keep)
	if in := a.code[v]; in.constant {
		a.print(in.text, r)
	} else {
		a.print(a.reload(slices.Index(a.slots, v)), r)
	}
	a.held[r] = v
	return r
}

// vacate returns a register, other than those in keep, that may be overwritten.
func (a *allocator) vacate(keep []int) int {
	best, furthest := 0, -1
	for r, v := range a.held {
		next := math.MaxInt
		if !a.dead(v) {
			next = a.uses[v][0]
		}
		if next > furthest && !slices.Contains(keep, r) {
			best, furthest = r, next
		}
	}
	if v := a.held[best]; !a.dead(v) && !a.code[v].constant && !slices.Contains(a.slots, v) {
		slot := slices.IndexFunc(a.slots, a.dead)
		if slot < 0 {
			slot, a.slots = len(a.slots), append(a.slots, vacant)
		}
		a.slots[slot] = v
		a.print(a.spill(slot), -1, best)
	}
	return best
}

func (a *allocator) print(text string, d int, sources ...int) {
	a.lines = append(a.lines, strings.Split(a.spell(text, d, sources), "\n")...)
}

// spell fills in an instruction's registers. In an encoded instruction, {=HEX}
// becomes that opcode with the registers in the fields of arm64.
func (t *target) spell(text string, d int, sources []int) string {
	fields := d
	text = strings.ReplaceAll(text, "{d}", fmt.Sprint(t.prefix, d))
	for i, r := range sources {
		text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", i), fmt.Sprint(t.prefix, r))
		text = strings.ReplaceAll(text, fmt.Sprintf("{#%d}", i), fmt.Sprint(r))
		if i < 2 {
			fields |= r << (5 + 11*i)
		}
	}
	text = strings.ReplaceAll(text, "{#d}", fmt.Sprint(d))
	var opcode int
	if _, err := fmt.Sscanf(text, "{=%x}", &opcode); err == nil {
		_, comment, _ := strings.Cut(text, "}")
		return fmt.Sprintf("WORD $0x%08x //%s", opcode|fields, comment)
	}
	return text
}

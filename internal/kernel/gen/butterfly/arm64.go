package main

import (
	"fmt"
	"slices"
)

// The general registers:
//
//	R0      the call
//	R1, R2  the source and the destination
//	R3, R4  the bytes between their legs
//	R5, R6  the twiddles and the factors
//	R7      the constants
//	R8      the group
//	R9      the bytes of this group that remain
//	R10     scratch
//
// V31 holds -1 and 1, the signs of the cross terms of a product.
const arm64Macros = `
#define START \
	MOVD  c+0(FP), R0; \
	MOVD  call_srcLeg(R0), R3; \
	MOVD  call_dstLeg(R0), R4; \
	MOVD  call_twiddles(R0), R5; \
	MOVD  call_constants(R0), R7; \
	MOVD  $0xbff0000000000000, R10; \
	VMOV  R10, V31.D[0]; \
	MOVD  $0x3ff0000000000000, R10; \
	VMOV  R10, V31.D[1]; \
	MOVD  ZR, R8

#define GROUP \
	MOVD call_src(R0), R1; \
	MOVD call_srcGroup(R0), R10; \
	MADD R8, R1, R10, R1; \
	MOVD call_dst(R0), R2; \
	MOVD call_dstGroup(R0), R10; \
	MADD R8, R2, R10, R2; \
	MOVD call_factors(R0), R6; \
	MOVD call_width(R0), R9
`

func arm64() architecture {
	return architecture{"arm64", []*target{neon()}, arm64Macros, arm64Function}
}

func arm64Function(_ *target, k kernel, body []string, slots int) (frame int, lines []string) {
	if slots > 0 {
		frame = (slots + 1) * 16
	}
	return frame, slices.Concat(
		[]string{"START", "group:", "GROUP"},
		when(k.mirrored, "MOVD call_srcLeg(R0), R3", "MOVD call_dstLeg(R0), R4"),
		[]string{"step:"},
		body,
		when(k.twiddles && k.across, "MOVD call_twiddleStep(R0), R10", "ADD R10, R5"),
		when(k.factors, "ADD $16, R6"),
		when(k.mirrored, "SUB $32, R3", "SUB $32, R4"),
		when(k.across, "ADD R4, R2"),
		when(!k.across, "ADD $16, R2"),
		[]string{"ADD $16, R1", "SUBS $16, R9", "BGT step"},
		when(k.twiddles, "MOVD call_twiddleGroup(R0), R10", "ADD R10, R5"),
		[]string{"ADD $1, R8", "MOVD call_groups(R0), R10", "CMP R10, R8", "BLT group", "RET"},
	)
}

// neon has one complex number in a vector. It encodes the instructions that Go's assembler lacks.
func neon() *target {
	leg := func(k int, base, stride string) (setup, address string) {
		if k == 0 {
			return "", "(" + base + ")"
		}
		return fmt.Sprintf("MOVD $%d, R10\nMADD R10, %s, %s, R10\n", k, base, stride), "(R10)"
	}
	return &target{
		name: "NEON", lanes: 1, registers: 31, prefix: "V", radices: shortRadices(),

		walker: walker{
			src: "R1", dst: "R2", srcLeg: "R3", dstLeg: "R4", table: "R5",
			near: "R11", far: "R12", end: "R13", at: "R14",
			rewind:  "MOVD call_twiddles(R0), R5",
			scratch: "ADD $16, RSP, %s",
			lastLeg: "MOVD call_lastLeg(R0), %[1]s\nMADD %[1]s, %[2]s, %[3]s, %[1]s",
			move:    "MOVD %s, %s", add: "ADD %s, %s", subtract: "SUB %s, %s",
			jumpIfBelow: "CMP %[2]s, %[1]s\nBLO %[3]s",
			load:        "FMOVQ %d(%s), F{#d}", store: "FMOVQ F{#0}, %d(%s)",
			broadcast: "ADD $%d, %s, R10\nVLD1R (R10), [{d}.D2]",
		},

		zero:             "VEOR {d}.B16, {d}.B16, {d}.B16",
		add:              "{=4e60d400} FADD {1}, {0}, {d}",
		subtract:         "{=4ee0d400} FSUB {1}, {0}, {d}",
		multiply:         "{=6e60dc00} FMUL {1}, {0}, {d}",
		move:             "VMOV {0}.B16, {d}.B16",
		swap:             "VEXT $8, {0}.B16, {0}.B16, {d}.B16",
		multiplyAdd:      map[int]string{2: "VFMLA {1}.D2, {0}.D2, {d}.D2"},
		multiplySubtract: map[int]string{2: "VFMLS {1}.D2, {0}.D2, {d}.D2"},

		loadConstant: func(i int) string { return fmt.Sprintf("FMOVQ %d(R7), F{#d}", 16*i) },
		load: func(k int) string {
			setup, address := leg(k, "R1", "R3")
			return setup + "FMOVQ " + address + ", F{#d}"
		},
		store: func(k int) string {
			setup, address := leg(k, "R2", "R4")
			return setup + "FMOVQ F{#0}, " + address
		},
		spill:   func(slot int) string { return fmt.Sprintf("FMOVQ F{#0}, %d(RSP)", 16*(slot+1)) },
		reload:  func(slot int) string { return fmt.Sprintf("FMOVQ %d(RSP), F{#d}", 16*(slot+1)) },
		product: neonProduct,
		mirror:  func(_ *program, x value) value { return x },
		storeAcross: func(p *program, first int, xs []value) {
			p.do(fmt.Sprintf("FMOVQ F{#0}, %d(R2)", 16*first), xs[0])
		},
	}
}

func neonProduct(p *program, x value, f factor) value {
	table := "R6"
	if f.twiddle {
		table = "R5"
	}
	w := p.do(fmt.Sprintf("FMOVQ %d(%s), F{#d}", f.offset(1), table))
	direct := p.do("{=4fc09000} FMUL {1}[0], {0}, {d}", x, w)
	if f.realOnly {
		return direct
	}
	cross := p.do("{=4fc09800} FMUL {1}[1], {0}, {d}", p.do(p.swap, x), w)
	return p.fused(map[int]string{2: "VFMLA V31.D2, {0}.D2, {d}.D2"}, cross, cross, direct)
}

package main

import (
	"fmt"
	"slices"
)

// The general registers:
//
//	R12      the call
//	SI, DI   the source and the destination
//	R8, R9   the bytes between their legs
//	DX, R13  the twiddles and the factors
//	R10      the constants
//	R11      the spilled vectors
//	BX       the group
//	CX       the bytes of this group that remain after this step
//	AX, R15  scratch
const amd64Macros = `
#define START \
	MOVQ c+0(FP), R12; \
	MOVQ call_srcLeg(R12), R8; \
	MOVQ call_dstLeg(R12), R9; \
	MOVQ call_twiddles(R12), DX; \
	MOVQ call_constants(R12), R10; \
	XORL BX, BX

#define GROUP(bytes) \
	MOVQ  call_srcGroup(R12), SI; \
	IMULQ BX, SI; \
	ADDQ  call_src(R12), SI; \
	MOVQ  call_dstGroup(R12), DI; \
	IMULQ BX, DI; \
	ADDQ  call_dst(R12), DI; \
	MOVQ  call_width(R12), CX; \
	SUBQ  $bytes, CX

// PREFETCH fetches as much of the stream as one step has earned.
#define PREFETCH \
	MOVQ  (call_ahead+stream_gain)(R12), AX; \
	TESTQ AX, AX; \
	JEQ   done; \
	ADDQ  AX, (call_ahead+stream_credit)(R12); \
	JLE   done; \
more: \
	MOVQ  (call_ahead+stream_at)(R12), AX; \
	CMPQ  AX, (call_ahead+stream_end)(R12); \
	JCC   done; \
	PREFETCHT1 (AX); \
	PREFETCHT1 64(AX); \
	PREFETCHT1 128(AX); \
	PREFETCHT1 192(AX); \
	ADDQ  $const_chunk, AX; \
	SUBQ  $const_chunk, (call_ahead+stream_left)(R12); \
	JGT   4(PC); \
	ADDQ  (call_ahead+stream_gap)(R12), AX; \
	MOVQ  (call_ahead+stream_run)(R12), R15; \
	MOVQ  R15, (call_ahead+stream_left)(R12); \
	MOVQ  AX, (call_ahead+stream_at)(R12); \
	SUBQ  $const_chunk, (call_ahead+stream_credit)(R12); \
	JGT   more; \
done:

// STEP leaves in AX how far to move. The last step of a group may be short, and overlap the one before.
#define STEP(bytes) \
	MOVL    $bytes, AX; \
	CMPQ    CX, AX; \
	CMOVQLT CX, AX; \
	ADDQ    AX, SI
`

func amd64() architecture {
	return architecture{"amd64", []*target{avx512(), avx2(), oneLane()}, amd64Macros, amd64Function}
}

func amd64Function(t *target, k kernel, body []string, slots int) (frame int, lines []string) {
	bytes := t.lanes * 16
	if slots > 0 {
		frame = (slots + 1) * bytes
	}
	return frame, slices.Concat(
		[]string{"START"},
		when(slots > 0, fmt.Sprintf("LEAQ %d(SP), R11", bytes-1), fmt.Sprintf("ANDQ $-%d, R11", bytes)),
		[]string{"group:", fmt.Sprintf("GROUP(%d)", bytes)},
		when(k.factors, "MOVQ call_factors(R12), R13"),
		when(k.mirrored, "MOVQ call_srcLeg(R12), R8", "MOVQ call_dstLeg(R12), R9"),
		[]string{"step:"},
		when(!k.factors, "PREFETCH"),
		body,
		when(k.twiddles && k.across, "ADDQ call_twiddleStep(R12), DX"),
		[]string{fmt.Sprintf("STEP(%d)", bytes)},
		when(k.factors, "ADDQ AX, R13"),
		when(k.mirrored, fmt.Sprintf("SUBQ $%d, R8", 2*bytes), fmt.Sprintf("SUBQ $%d, R9", 2*bytes)),
		when(k.across, "IMULQ R9, AX", "SHRQ $4, AX"),
		[]string{"ADDQ AX, DI", fmt.Sprintf("SUBQ $%d, CX", bytes), fmt.Sprintf("CMPQ CX, $-%d", bytes), "JGT step"},
		when(k.twiddles, "ADDQ call_twiddleGroup(R12), DX"),
		[]string{"INCQ BX", "CMPQ BX, call_groups(R12)", "JLT group", "VZEROUPPER", "RET"},
	)
}

// leg returns the address of a leg, and the line that must go before its use.
func leg(k int, base, stride string) (setup, address string) {
	switch k {
	case 0:
		return "", fmt.Sprintf("(%s)", base)
	case 1, 2, 4, 8:
		return "", fmt.Sprintf("(%s)(%s*%d)", base, stride, k)
	}
	return fmt.Sprintf("IMUL3Q $%d, %s, AX\n", k, stride), fmt.Sprintf("(%s)(AX*1)", base)
}

// storeIn spells an instruction that stores at an offset in a leg of the destination.
func storeIn(k, offset int, operation string) string {
	setup, address := leg(k, "DI", "R9")
	if offset != 0 {
		address = fmt.Sprint(offset, address)
	}
	return setup + operation + ", " + address
}

func fusedForms(name string) map[int]string {
	return map[int]string{0: name + "213PD {2}, {1}, {d}", 2: name + "231PD {1}, {0}, {d}"}
}

// x86Broadcast returns the instruction that fills a vector with one float64.
func x86Broadcast(lanes int) string {
	if lanes == 1 {
		return "VMOVDDUP "
	}
	return "VBROADCASTSD "
}

// x86 returns what vectors of all widths have in common.
func x86(lanes int) *target {
	return &target{
		walker: walker{
			src: "SI", dst: "DI", srcLeg: "R8", dstLeg: "R9", table: "DX",
			near: "AX", far: "R15", end: "R13", at: "R14",
			rewind:  "MOVQ call_twiddles(R12), DX",
			scratch: "MOVQ R11, %s",
			lastLeg: "MOVQ call_lastLeg(R12), %[1]s\nIMULQ %[3]s, %[1]s\nADDQ %[2]s, %[1]s",
			move:    "MOVQ %s, %s", add: "ADDQ %s, %s", subtract: "SUBQ %s, %s",
			jumpIfBelow: "CMPQ %s, %s\nJCS %s",
			load:        "VMOVUPD %d(%s), {d}", store: "VMOVUPD {0}, %d(%s)",
			broadcast: x86Broadcast(lanes) + "%d(%s), {d}",
		},
		zero:             "VXORPD {d}, {d}, {d}",
		lanes:            lanes,
		add:              "VADDPD {1}, {0}, {d}",
		subtract:         "VSUBPD {1}, {0}, {d}",
		multiply:         "VMULPD {1}, {0}, {d}",
		move:             "VMOVAPD {0}, {d}",
		swap:             fmt.Sprintf("VSHUFPD $%d, {0}, {0}, {d}", 0x55>>(8-2*lanes)),
		multiplyAdd:      fusedForms("VFMADD"),
		multiplySubtract: fusedForms("VFNMADD"),
		load: func(k int) string {
			setup, address := leg(k, "SI", "R8")
			return setup + "VMOVUPD " + address + ", {d}"
		},
		store:   func(k int) string { return storeIn(k, 0, "VMOVUPD {0}") },
		spill:   func(slot int) string { return fmt.Sprintf("VMOVAPD {0}, %d(R11)", slot*lanes*16) },
		reload:  func(slot int) string { return fmt.Sprintf("VMOVAPD %d(R11), {d}", slot*lanes*16) },
		product: x86Product,
	}
}

func x86Product(p *program, x value, f factor) value {
	table := "R13"
	if f.twiddle {
		table = "DX"
	}
	part := func(i int) value {
		at := fmt.Sprintf("%d(%s), {d}", f.offset(p.lanes)+8*i, table)
		switch {
		case !f.perLane:
			return p.do(x86Broadcast(p.lanes) + at)
		case i == 1 && !f.twiddle: // the load of VMOVDDUP would reach past the caller's slice
			return p.do(fmt.Sprintf("VPERMILPD $%d, (R13), {d}", 1<<(2*p.lanes)-1))
		}
		return p.do("VMOVDDUP " + at)
	}
	if f.realOnly {
		return p.do(p.multiply, x, part(0))
	}
	cross := p.do(p.multiply, p.do(p.swap, x), part(1))
	return p.fused(fusedForms("VFMADDSUB"), x, part(0), cross)
}

func avx512() *target {
	t := x86(4)
	t.name, t.prefix, t.registers, t.radices = "AVX512", "Z", 32, allRadices()
	t.narrow = oneLane()
	t.loadConstant = func(i int) string { return fmt.Sprintf("VBROADCASTF64X2 %d(R10), {d}", 16*i) }
	t.mirror = func(p *program, x value) value { return p.do("VSHUFF64X2 $27, {0}, {0}, {d}", x) }
	t.storeAcross = func(p *program, first int, xs []value) {
		if len(xs) < 4 {
			storeLanes(p, first, xs, "VEXTRACTF64X2")
			return
		}
		const evens, odds = "VSHUFF64X2 $136, {1}, {0}, {d}", "VSHUFF64X2 $221, {1}, {0}, {d}"
		for i, pick := range []string{evens, odds} {
			a, b := p.do(pick, xs[0], xs[1]), p.do(pick, xs[2], xs[3])
			p.do(storeIn(i, 16*first, "VMOVUPD {0}"), p.do(evens, a, b))
			p.do(storeIn(i+2, 16*first, "VMOVUPD {0}"), p.do(odds, a, b))
		}
	}
	return t
}

func avx2() *target {
	t := x86(2)
	t.name, t.prefix, t.registers, t.radices = "AVX2", "Y", 16, shortRadices()
	t.narrow = oneLane()
	t.loadConstant = func(i int) string { return fmt.Sprintf("VBROADCASTF128 %d(R10), {d}", 16*i) }
	t.mirror = func(p *program, x value) value { return p.do("VPERM2F128 $1, {0}, {0}, {d}", x) }
	t.storeAcross = func(p *program, first int, xs []value) {
		if len(xs) < 2 {
			storeLanes(p, first, xs, "VEXTRACTF128")
			return
		}
		for i, pick := range []string{"VPERM2F128 $32, {1}, {0}, {d}", "VPERM2F128 $49, {1}, {0}, {d}"} {
			p.do(storeIn(i, 16*first, "VMOVUPD {0}"), p.do(pick, xs[0], xs[1]))
		}
	}
	return t
}

// oneLane needs only what AVX2 has.
func oneLane() *target {
	t := x86(1)
	t.name, t.prefix, t.registers, t.radices = "Narrow", "X", 16, allRadices()
	t.loadConstant = func(i int) string { return fmt.Sprintf("VMOVUPD %d(R10), {d}", 16*i) }
	t.mirror = func(_ *program, x value) value { return x }
	return t
}

// storeLanes is storeAcross for too few vectors to make a square.
func storeLanes(p *program, first int, xs []value, extract string) {
	for i := range p.lanes {
		for j, x := range xs {
			p.do(storeIn(i, 16*(first+j), fmt.Sprintf("%s $%d, {0}", extract, i)), x)
		}
	}
}

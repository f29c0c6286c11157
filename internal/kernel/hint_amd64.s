//go:build !purego

#include "textflag.h"

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

// func prefetch(p *byte, lines int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ lines+8(FP), CX
	JMP  test

loop:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	DECQ       CX

test:
	TESTQ CX, CX
	JG    loop
	RET

// func prefetchWrite(p *byte, lines int)
TEXT ·prefetchWrite(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ lines+8(FP), CX
	JMP  test

loop:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler lacks
	ADDQ $64, AX
	DECQ CX

test:
	TESTQ CX, CX
	JG    loop
	RET

// func delay(steps int)
TEXT ·delay(SB), NOSPLIT, $0-8
	MOVQ steps+0(FP), CX
	JMP  test

loop:
	IMULQ AX, AX
	DECQ  CX

test:
	TESTQ CX, CX
	JG    loop

	// Without this, later loads would start long before the chain ends.
	LFENCE
	RET

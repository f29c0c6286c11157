#include "textflag.h"

// func goroutine() uintptr
TEXT ·goroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET

// func callers() stack
TEXT ·callers(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ BP, ret_fp+0(FP)
	RET

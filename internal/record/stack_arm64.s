#include "textflag.h"

// func goroutine() uintptr
TEXT ·goroutine(SB), NOSPLIT|NOFRAME, $0-8
	MOVD g, ret+0(FP)
	RET

// func callers() stack
TEXT ·callers(SB), NOSPLIT|NOFRAME, $0-8
	MOVD R29, ret_fp+0(FP)
	RET

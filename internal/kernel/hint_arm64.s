//go:build !purego

#include "textflag.h"

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	// YIELD does nothing on a core without hardware threads; ISB does wait.
	ISB $15
	RET

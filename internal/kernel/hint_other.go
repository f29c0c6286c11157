package kernel

// Pause tells the processor that the caller is in a spin-wait loop.
func Pause() {}

// Prefetch asks for consecutive 64-byte cache lines, in order to read them.
func Prefetch(p *byte, lines int) {}

// PrefetchWrite asks for consecutive 64-byte cache lines, in order to write them.
func PrefetchWrite(p *byte, lines int) {}

package kernel

// Pause tells the processor that the caller is in a spin-wait loop.
func Pause() { pause() }

// Delay holds back all that follows for three cycles a step, which is far finer
// than Pause. It does nothing except on amd64.
func Delay(steps int) { delay(steps) }

// Prefetch asks for consecutive 64-byte cache lines, from the one that holds p,
// in order to read them. It never faults, and does nothing except on amd64.
func Prefetch(p *byte, lines int) { prefetch(p, lines) }

// PrefetchWrite is like Prefetch, but asks for the right to write the lines,
// which takes them from other cores.
func PrefetchWrite(p *byte, lines int) { prefetchWrite(p, lines) }

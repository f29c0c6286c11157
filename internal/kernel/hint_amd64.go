//go:build !purego

package kernel

func pause()
func delay(steps int)

//go:noescape
func prefetch(p *byte, lines int)

//go:noescape
func prefetchWrite(p *byte, lines int)

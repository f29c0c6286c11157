//go:build !purego

package kernel

func pause()

//go:noescape
func prefetch(p *byte, lines int)

//go:noescape
func prefetchWrite(p *byte, lines int)

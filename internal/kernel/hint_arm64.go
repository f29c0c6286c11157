//go:build !purego

package kernel

func pause()

func prefetch(*byte, int)      {}
func prefetchWrite(*byte, int) {}

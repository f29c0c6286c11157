//go:build !purego

package kernel

func pause()

func delay(int)                {}
func prefetch(*byte, int)      {}
func prefetchWrite(*byte, int) {}

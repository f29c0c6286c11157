//go:build (!amd64 && !arm64) || purego

package kernel

func pause()                   {}
func prefetch(*byte, int)      {}
func prefetchWrite(*byte, int) {}

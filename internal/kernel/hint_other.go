//go:build (!amd64 && !arm64) || purego

package kernel

func pause()                   {}
func delay(int)                {}
func prefetch(*byte, int)      {}
func prefetchWrite(*byte, int) {}

//go:build !purego && !race

package kernel

// Go itself requires NEON, so there is nothing to detect.
func vectorSets() []instructionSet { return []instructionSet{neon()} }

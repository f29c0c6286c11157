//go:build !purego && !race

package isa

// Go itself requires NEON, so there is nothing to detect.
func vectorSets() []Set { return []Set{NEON} }

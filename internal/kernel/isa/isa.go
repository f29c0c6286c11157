// Package isa says which instruction sets the kernels can use.
package isa

// A Set is an instruction set that kernels are written for.
type Set string

// The sets. Go stands for the twins, which run anywhere.
const (
	Go     Set = "Go"
	AVX2   Set = "AVX2"   // with FMA
	AVX512 Set = "AVX512" // F, BW, DQ and VL
	NEON   Set = "NEON"
)

// Usable returns the sets that can run here, the fastest first. The last is Go,
// which is the only one under the purego build tag and the race detector.
func Usable() []Set { return append(vectorSets(), Go) }

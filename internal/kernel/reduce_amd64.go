//go:build !purego && !race

package kernel

import "golang.org/x/sys/cpu"

func vectorSets() []instructionSet {
	var sets []instructionSet
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ {
		sets = append(sets, avx512())
	}
	if cpu.X86.HasAVX2 {
		sets = append(sets, avx2())
	}
	return sets
}

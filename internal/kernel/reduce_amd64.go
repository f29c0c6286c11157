//go:build !purego && !race

package kernel

import "github.com/parley-mpi/parley/internal/kernel/isa"

func vectorSets() []instructionSet {
	var sets []instructionSet
	for _, set := range isa.Usable() {
		switch set {
		case isa.AVX512:
			sets = append(sets, avx512())
		case isa.AVX2:
			sets = append(sets, avx2())
		}
	}
	return sets
}

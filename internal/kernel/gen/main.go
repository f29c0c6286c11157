// Gen writes the vector loops of package kernel, their declarations, and the
// tables that list them. Run it with go generate ./internal/kernel.
//
// It is a module of its own so that Parley's users do not depend on avo.
package main

import (
	"flag"
	"fmt"
	"log"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

const generator = "internal/kernel/gen"

// An architecture has one file of assembly and one of Go.
type architecture struct {
	name     string
	sets     []instructionSet
	assemble func([]instructionSet) ([]byte, error)
}

func main() {
	dir := flag.String("dir", "..", "the directory of package kernel")
	flag.Parse()
	log.SetFlags(0)
	for _, arch := range []architecture{
		{"amd64", []instructionSet{avx512(), avx2()}, assembleAMD64},
		{"arm64", []instructionSet{neon()}, assembleARM64},
	} {
		if err := arch.write(*dir); err != nil {
			log.Fatalf("gen: %s: %v", arch.name, err)
		}
	}
}

func (a architecture) write(dir string) error {
	assembly, err := a.assemble(a.sets)
	if err != nil {
		return fmt.Errorf("assembly: %w", err)
	}
	if err := emit.File(dir, "loops_"+a.name+".s", assembly); err != nil {
		return err
	}
	return emit.File(dir, "loops_"+a.name+".go", declare(a.sets))
}

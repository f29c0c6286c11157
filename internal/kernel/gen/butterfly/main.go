// Butterfly writes the kernels of package butterfly. Run it with go generate
// ./internal/kernel/butterfly.
//
// A kernel is written once, as straight-line code over vectors of complex
// numbers (dft.go, kernels.go). A target spells that code (amd64.go, arm64.go,
// twins.go), and registers.go fits it into the target's registers. The longest
// butterflies have to spill, which avo cannot do. The one kernel that has loops
// of its own is in prime.go.
package main

import (
	"flag"
	"log"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

const generator = "internal/kernel/gen/butterfly"

func main() {
	dir := flag.String("dir", "../butterfly", "the directory of package butterfly")
	flag.Parse()
	log.SetFlags(0)
	write := func(name, text string) {
		if err := emit.File(*dir, name, []byte(text)); err != nil {
			log.Fatal("gen: ", err)
		}
	}

	var constants pool
	for _, arch := range []architecture{amd64(), arm64()} {
		write("loops_"+arch.name+".s", emit.Header(generator)+arch.assemble(&constants))
		write("loops_"+arch.name+".go", emit.Header(generator)+arch.declare())
	}
	write("loops_twins.go", emit.Notice(generator)+twins(&constants))
}

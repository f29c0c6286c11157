// Sell writes the assembly of package sell, whose Go twin defines what it
// computes. Run it with go generate ./internal/kernel/sell.
package main

import (
	"flag"
	"log"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

const (
	generator = "internal/kernel/gen/sell"
	signature = "(index *int32, values *float64, slices int, y, b, x *float64, divide bool)"

	lanes = 8

	// The processor's own prefetching stops at each page, and cannot follow a
	// gather. So the kernels ask for memory this many bytes ahead: in both
	// streams, and in the vectors, through which rows and columns mostly move upwards.
	valuesAhead = 8192
	indexAhead  = 4096
	vectorAhead = 4096
)

func main() {
	dir := flag.String("dir", ".", "the directory of package sell")
	flag.Parse()
	log.SetFlags(0)
	amd64, err := assembleAMD64()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range map[string][]byte{"sweep_amd64.s": amd64, "sweep_arm64.s": assembleARM64()} {
		if err := emit.File(*dir, name, text); err != nil {
			log.Fatal(err)
		}
	}
}

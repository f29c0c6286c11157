// Linalg writes the assembly of package linalg or probe, its declarations, and the
// tables that list it. Run it with go generate in either package.
//
// Each routine is written once, against the few operations of a [machine].
// It assigns its own registers, since a tile uses nearly all of them.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"github.com/parley-mpi/parley/internal/kernel/gen/emit"
)

var header = emit.Header("internal/kernel/gen/linalg")

// An instructionSet is named as in package isa.
type instructionSet struct {
	name    string
	bytes   int // in a vector
	height  int // rows in the tallest tile
	machine func(*output) machine
}

// A target is a package of kernels.
type target struct {
	sizes []int // of its elements
	// results are those of the function that returns a set's tables, and emit fills them in.
	results string
	emit    func(e routines, table *bytes.Buffer)
}

var targets = map[string]target{
	"linalg": {[]int{4, 8}, "f32 assembly[float32], f64 assembly[float64]", routines.all},
	"probe":  {[]int{8}, "f64 assembly", routines.probes},
}

func main() {
	dir := flag.String("dir", "../linalg", "the directory of package linalg or probe")
	flag.Parse()
	log.SetFlags(0)
	if _, ok := targets[filepath.Base(*dir)]; !ok {
		log.Fatalf("linalg: %s is the directory of neither linalg nor probe", *dir)
	}
	for arch, sets := range map[string][]instructionSet{
		"amd64": {{"AVX512", 64, 8, newX86}, {"AVX2", 32, 4, newX86}},
		"arm64": {{"NEON", 16, 8, newARM}},
	} {
		if err := write(*dir, arch, sets); err != nil {
			log.Fatalf("linalg: %s: %v", arch, err)
		}
	}
}

func write(dir, arch string, sets []instructionSet) error {
	name := filepath.Base(dir)
	t := targets[name]
	text := bytes.NewBufferString(header + "#include \"textflag.h\"\n")
	var declarations, table bytes.Buffer
	for _, set := range sets {
		fmt.Fprintf(&table, "case isa.%s:\n", set.name)
		for _, size := range t.sizes {
			o := &output{instructionSet: set, size: size, text: text, declarations: &declarations}
			t.emit(routines{o, set.machine(o)}, &table)
		}
	}
	source := fmt.Appendf(nil, `%spackage %s

import "github.com/parley-mpi/parley/internal/kernel/isa"

func generated(set isa.Set) (%s) {
switch set {
%s}
return
}
%s`, header, name, t.results, &table, &declarations)
	if err := emit.File(dir, "kernels_"+arch+".s", text.Bytes()); err != nil {
		return err
	}
	return emit.File(dir, "kernels_"+arch+".go", source)
}

// routines emits those of one instruction set and element type.
type routines struct {
	*output
	machine
}

// all also writes the statements that fill in the set's table.
func (e routines) all(table *bytes.Buffer) {
	set := func(field string, value any) { fmt.Fprintf(table, "f%d.%s = %v\n", 8*e.size, field, value) }
	set("lanes", e.lanes())
	set("height", e.height)
	for order := 0; 1<<order <= e.height; order++ {
		for vectors := 1; vectors <= tileVectors; vectors++ {
			index := fmt.Sprintf("[%d][%d]", order, vectors-1)
			set("update"+index, e.tiles(1<<order, vectors, false))
			set("solve"+index, e.tiles(1<<order, vectors, true))
		}
	}
	set("factor", e.factor())
	set("swap", e.swap())
	set("dots", e.dots())
	if e.size == 8 {
		set("round", e.round())
	}
}

package main

import (
	"path/filepath"
	"testing"
)

func TestMachines(t *testing.T) {
	machines := func(args ...string) *launched { return prepare(t, append([]string{self(), "machines"}, args...)) }
	list := machines().succeeds()
	list.awaitOutput("Dongarra and Dunigan", 1)

	file := filepath.Join(t.TempDir(), "cube.json")
	machines("iPSC/860", "--json", file).succeeds()
	machines(file).succeeds().awaitOutput("175 µs", 1)
	machines(file, "--json").exits(0).awaitOutput(`"eager_bytes": 100`, 1)

	machines("infiniband").succeeds().awaitOutput("arity", 1)

	machines("ipsc680").exits(1).complains("did you mean ipsc860", "parley machines lists")
	machines("cray").exits(1).complains("did you mean t3d or t3d-pvm")
	machines("missing.json").exits(1).complains("no such file")
	machines("--json").exits(1).complains("name one machine")
	machines(file, "--json", file).exits(1).complains("would overwrite")
}

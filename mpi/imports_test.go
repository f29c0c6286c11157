package mpi_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestOnlyOneOtherModuleIsNeeded(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}")
		list.Env = append(os.Environ(), "GOOS="+system)
		output, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(output))))
		if want := []string{"github.com/parley-mpi/parley", "golang.org/x/sys"}; !slices.Equal(modules, want) {
			t.Errorf("on %s, package mpi needs %v, want %v; go mod why MODULE names the import to drop", system, modules, want)
		}
	}
}

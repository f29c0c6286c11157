package mpi_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestOnlyOneOtherModuleIsNeeded(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}").Output()
	if err != nil {
		t.Fatal(err)
	}
	modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(output))))
	if want := []string{"github.com/parley-mpi/parley", "golang.org/x/sys"}; !slices.Equal(modules, want) {
		t.Errorf("package mpi needs %v, want %v", modules, want)
	}
}

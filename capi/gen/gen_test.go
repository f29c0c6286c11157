package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/capi/table"
)

func TestGeneratedFilesAreUpToDate(t *testing.T) {
	lib, err := survey("..")
	if err != nil {
		t.Fatal(err)
	}
	for name, write := range committed {
		want, err := render(name, write, lib)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(filepath.Join("..", name)); !bytes.Equal(got, want) {
			t.Errorf("%s is out of date; run make generate", name)
		}
	}
}

// A misspelt name would otherwise leave its function missing without a word.
func TestEveryServerHasAFunction(t *testing.T) {
	lib, err := survey("..")
	if err != nil {
		t.Fatal(err)
	}
	for name := range lib.inGo {
		if strings.HasPrefix(name, "mpi") && !slices.ContainsFunc(lib.functions, func(f table.Function) bool { return lib.server(f) == name }) {
			t.Errorf("%s serves no function", name)
		}
	}
}

func TestTheTableHasTheWholeABI(t *testing.T) {
	prototypes, large := make(map[string]string), 0
	for _, f := range table.Functions() {
		if prototypes[f.Name] = f.Prototype("MPI_"); f.Large {
			large++
		}
		for _, p := range f.Params {
			stated := slices.ContainsFunc(f.Params, func(q table.Param) bool { return q.Name == p.Length })
			if !stated && p.Length != "" && p.Length != "*" && !strings.HasPrefix(p.Length, "MPI_MAX_") {
				t.Errorf("%s of %s has the length %s, which is no parameter", p.Name, f.Name, p.Length)
			}
		}
	}
	if len(prototypes) != 664 || large != 161 {
		t.Errorf("there are %d functions, of which %d have large counts; want 664 and 161", len(prototypes), large)
	}
	const want = "int MPI_Gatherv_init_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], " +
		"const MPI_Aint displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request)"
	if got := prototypes["Gatherv_init_c"]; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

//go:build install && linux

package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/trace"
)

func TestTraces(t *testing.T) {
	for _, c := range []struct {
		name, compile, sites string
		spins                bool
	}{
		{"C", "mpicc -g poll.c", "MPI_Finalize main poll.c:31; MPI_Irecv await poll.c:9; MPI_Send await poll.c:13; MPI_Test await poll.c:11", true},
		{"no lines", "mpicc poll.c", `MPI_Finalize main\+0x\w+ .:0; MPI_Irecv await\+0x.*`, true},
		{"stripped", "mpicc -s -O2 poll.c", `MPI_Finalize .*; MPI_Irecv a.out\+0x.*`, true},
		{"Fortran", "mpifort -g -O2 traced.f90", `MPI_Allreduce \w+ traced.f90:7; MPI_Finalize \w+ traced.f90:10; MPI_Ibarrier \w+ traced.f90:8; MPI_Wait \w+ traced.f90:9`, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShell(t)
			s.run(c.compile + " && parley run -n 2 --trace job.trace ./a.out")
			job, err := trace.Open(filepath.Join(s.dir, "job.trace"))
			if err != nil {
				t.Fatal(err)
			}
			sites, longest := make(map[string]bool), uint32(0)
			for _, call := range job.Ranks[0].Calls {
				site := job.Sites[call.Site]
				sites[fmt.Sprintf("%s %s %s:%d", site.Call, site.Function, filepath.Base(site.File), site.Line)] = true
				longest = max(longest, call.Polls)
			}
			if got := strings.Join(slices.Sorted(maps.Keys(sites)), "; "); !regexp.MustCompile("^" + c.sites + "$").MatchString(got) {
				t.Errorf("the sites are %s", got)
			}
			if longest > 10 != c.spins {
				t.Errorf("the longest spin has %d polls", longest)
			}
		})
	}
}

//go:build site

package site_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/transport/site/sitetest"
)

func TestTheJobIsTraced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.trace")
	prints(t, sitetest.Run(t, 3, program("describe"), apart, "PARLEY_TRACE="+path), "3 ranks sum to 3")
	tr, err := trace.Open(path)
	if err != nil || tr.Cut || len(tr.Hosts) != 3 || !strings.Contains(tr.Network, "MPI") || !tr.Ranks[2].Finished || tr.Meetings == 0 {
		t.Errorf("got %+v, %v", tr, err)
	}
	fails(t, sitetest.Run(t, 2, program("describe"), "PARLEY_TRACE="+filepath.Join(path, "x")), 1, "cannot write the trace")
}

package coll

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

func checkOf(call Call) uint64 { return uint64(stampOf(&call).of(layout.Signature(reflect.Float64))) }

func TestDescribe(t *testing.T) {
	for want, call := range map[string]Call{
		"Bcast, root 65535, float64":    {As: Bcast, Root: 65535, Bytes: 1 << 40},
		"Ireduce, root 2, Max, float64": {As: Reduce, Root: RootHere, Rank: 2, Op: kernel.Max, Nonblocking: true},
		"Scan, user-defined, float64":   {As: Scan, Op: kernel.User},
	} {
		if got := Describe(checkOf(call)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if Kind(len(names)) > notice.kind() {
		t.Error("there are more kinds than a stamp holds")
	}
}

func TestStray(t *testing.T) {
	group := Range(0, 2)
	r := Runner{Engine: engine.Stopped(nil), Group: &group, Context: 1}
	ours := Call{As: Bcast, Bytes: 1 << 30}
	for range remembered + 1 {
		r.enter(stamp(checkOf(ours)))
	}
	for _, test := range []struct {
		tag  int32
		call Call
		want string
	}{
		{2, Call{As: Bcast, Root: 1}, "rank 1 gave root 1, but rank 0 gave root 0"},
		{2, Call{As: Gather}, "rank 1 called Gather, but rank 0 called Bcast"},
		{2, Call{As: Bcast, Bytes: 8}, "rank 1 gave 8 bytes, but rank 0 gave another length of 32 MiB or more"},
		{2, Call{As: Bcast, Bytes: 1<<30 + SegmentSize}, "rank 1 gave another length"},
		{2, ours, "rank 0 has not taken its message"},
		{1, ours, "16 collectives ago"},
		{remembered + 2, ours, "rank 1 called Bcast, root 0, float64, but rank 0 has not called it"},
	} {
		err := r.Stray(engine.Result{Peer: 1, Tag: test.tag, Size: 8, Check: checkOf(test.call)})
		if !errors.Is(err, ErrMismatch) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	if err := r.Stray(engine.Result{Peer: 1, Check: uint64(notice)}); err != nil {
		t.Errorf("a notice gives %v", err)
	}
}

//go:build linux || darwin

package kernel

import (
	"bytes"
	"runtime/debug"
	"testing"

	"github.com/parley-mpi/parley/internal/kernel/guard"
)

// guarded returns at least n random bytes between two pages that fault.
func guarded(t *testing.T, seed byte, n int) []byte {
	t.Helper()
	b := guard.Make[byte](t, n)
	copy(b, randomBytes(seed, len(b)))
	return b
}

func TestReduceStaysInBounds(t *testing.T) {
	const longest = 2*64 + 16
	dst, a, b := guarded(t, 1, longest), guarded(t, 2, longest), guarded(t, 3, longest)
	guard.AtEachEnd(func(cut func([]byte, int) []byte) {
		for r := range reductions() {
			for n := 0; n <= longest; n += r.size {
				dst, a, b := cut(dst, n), cut(a, n), cut(b, n)
				if r.reduce(dst, a, b); !bytes.Equal(dst, r.want(a, b)) {
					t.Fatalf("%v of %d bytes: wrong result", r, n)
				}
			}
		}
	})
}

func TestLocateStaysInBounds(t *testing.T) {
	const longest = 16 * longestPairs
	dst, a, b := guarded(t, 1, longest), guarded(t, 2, longest), guarded(t, 3, longest)
	guard.AtEachEnd(func(cut func([]byte, int) []byte) {
		for r := range pairReductions() {
			for n := 0; n <= longestPairs*r.size; n += r.size {
				dst, a, b := cut(dst, n), cut(a, n), cut(b, n)
				want := bytes.Clone(dst)
				r.twin(want, a, b)
				if r.reduce(dst, a, b); !bytes.Equal(dst, want) {
					t.Fatalf("%v of %d bytes: wrong result", r, n)
				}
			}
		}
	})
}

func TestCopiesStayInBounds(t *testing.T) {
	dst, src := guarded(t, 1, 1<<20), guarded(t, 2, 1<<20)
	guard.AtEachEnd(func(cut func([]byte, int) []byte) {
		for n := longCopy - 1; n < longCopy+65; n++ {
			if Copy(cut(dst, n), cut(src, n)); !bytes.Equal(cut(dst, n), cut(src, n)) {
				t.Fatalf("%d bytes: wrong result", n)
			}
		}
		for _, p := range patterns() {
			dst, src := cut(dst, p.extent(p.dstStride)), cut(src, p.extent(p.srcStride))
			want := p.want(dst, src)
			if p.copy(dst, src); !bytes.Equal(dst, want) {
				t.Fatalf("%+v: wrong result", p)
			}
		}
	})
}

func TestHintsNeitherFaultNorWrite(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	b := guarded(t, 1, 1)
	want := bytes.Clone(b)
	for _, lines := range []int{-1, 0, 1, 8} {
		last := &b[len(b)-1]
		if panics(func() { Prefetch(last, lines); PrefetchWrite(last, lines); Pause() }) {
			t.Errorf("%d lines faulted", lines)
		}
	}
	if !bytes.Equal(b, want) {
		t.Error("memory changed")
	}
}

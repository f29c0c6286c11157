//go:build site

package site

import (
	"bytes"
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// FuzzFrames checks that any frame which can be cut from a parcel survives another trip.
func FuzzFrames(f *testing.F) {
	f.Add(appendFrame(make([]byte, 0, 64), &transport.Header{Context: 1, Check: 2, Tag: 3, Size: 4, Kind: 5}, layout.Of([]byte("six")), 7))
	f.Fuzz(func(t *testing.T, input []byte) {
		parcel := append(make([]byte, 0, padded(len(input))+headerSize), input...) // aligned
		var first, second transport.Frame
		if _, ok := cutFrame(parcel, &first); !ok {
			return
		}
		rest, ok := cutFrame(appendFrame(make([]byte, 0, cap(parcel)), &first.Header, layout.Of(first.Payload), first.Missing), &second)
		if !ok || len(rest) > 0 || first.Header != second.Header || first.Missing != second.Missing || !bytes.Equal(first.Payload, second.Payload) {
			t.Errorf("%+v has become %+v", first, second)
		}
	})
}

func TestLibraryNames(t *testing.T) {
	for version, want := range map[string]string{
		"MPICH Version:      5.0.2\nMPICH Release date: unknown\n":   "MPICH 5.0.2",
		"Open MPI v5.0.11, package: Open MPI Distribution, ident: 5": "Open MPI v5.0.11",
	} {
		if got := nameIn(version); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package trace_test

import (
	"bytes"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/trace"
)

// FuzzReplay writes over part of a real file. Whatever the reader then accepts must
// replay to finite times, or be refused.
func FuzzReplay(f *testing.F) {
	file, err := os.ReadFile("testdata/version1.trace")
	if err != nil {
		f.Fatal(err)
	}
	pieces := trace.PiecesOf(file)
	for i, piece := range pieces {
		f.Add(uint8(i), uint16(len(piece)-9), []byte{1})
	}
	cube, err := machine.Lookup("ipsc860")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, piece uint8, at uint16, patch []byte) {
		changed, i := slices.Clone(pieces), int(piece)%len(pieces)
		changed[i] = slices.Clone(pieces[i])
		copy(changed[i][int(at)%len(pieces[i]):], patch)
		tr, err := trace.Read(bytes.NewReader(trace.Framed(changed...)))
		if err != nil {
			return
		}
		recording, err := replay.New(tr)
		if err != nil {
			return
		}
		study, err := recording.Study([]replay.Case{{}, {Machine: cube}, {RanksPerHost: 3, Ideal: true}})
		if err != nil {
			return
		}
		for _, o := range study.Outcomes {
			if math.IsNaN(o.Time()) || math.IsInf(o.Time(), 0) || o.Time() < 0 {
				t.Errorf("%+v takes %g s", o.Case, o.Time())
			}
		}
	})
}

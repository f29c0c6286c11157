package fileio

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
)

// A saboteur counts writes, and may cut the file after the first.
type saboteur struct {
	*os.File
	writes int
	cuts   bool
}

func (s *saboteur) WriteAt(b []byte, offset int64) (n int, err error) {
	n, err = s.File.WriteAt(b, offset)
	if s.writes++; err == nil && s.cuts && s.writes == 1 {
		err = s.Truncate(0)
	}
	return n, err
}

func TestStridedWritesGoThroughAMappingOrSurviveItsFault(t *testing.T) {
	const n = 5000
	plan, err := (*layout.Layout)(nil).Vector(n, 1, 2, layout.Extents).Compile(layout.TypeFor[byte]())
	if err != nil {
		t.Fatal(err)
	}
	for cuts, writes := range map[bool]int{false: 1, true: 1 + n} {
		file, err := os.Create(filepath.Join(t.TempDir(), "data"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		s := &saboteur{File: file, cuts: cuts}
		f := File{Storage: s, mappable: file}
		moved, err := f.Independent(Access{View: View{1, plan}, Data: layout.Of(bytes.Repeat([]byte{7}, n)), Write: true})
		if moved != n || err != nil || s.writes != writes {
			t.Errorf("moved %d bytes in %d writes, want %d in %d: %v", moved, s.writes, n, writes, err)
		}
		if got, err := os.ReadFile(file.Name()); !bytes.Equal(got, bytes.Repeat([]byte{0, 7}, n)) {
			t.Errorf("the file has the wrong %d bytes: %v", len(got), err)
		}
	}
}

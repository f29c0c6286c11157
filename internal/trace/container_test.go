package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func headerOf(ranks int) Header {
	return Header{Command: []string{"solver"}, Machines: []Machine{{"a", 2}}, Placement: make([]int32, ranks)}
}

func begin(t testing.TB, path string, h Header) *Writer {
	t.Helper()
	w, err := NewWriter(path)
	if err == nil {
		err = w.Begin(h)
	}
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// collect returns the file of ranks that write these streams.
func collect(t testing.TB, streams ...[]byte) []byte {
	path, n := filepath.Join(t.TempDir(), "job.trace"), len(streams)
	w, memory, ranks := begin(t, path, headerOf(n)), make([]byte, SpoolMemory(n)), make([]int, n)
	for i := range ranks {
		ranks[i] = i
	}
	c := NewCollector(w, 0, ranks, memory, NewClock())
	for i, stream := range streams {
		fill(NewSpool(SpoolIn(memory, i, n), NewClock(), func(bool) bool { c.Drain(i, i+1); return true }), stream)
		c.DrainAll()
	}
	c.Close()
	if err := w.Close(true); err != nil {
		t.Fatal(err)
	}
	return readFile(t, path)
}

// framed returns a file of these pieces, with the right checksums.
func framed(pieces ...[]byte) []byte {
	var w Writer
	file := w.appendOpening(nil)
	for _, piece := range pieces {
		file = w.appendPiece(file, piece)
	}
	return file
}

// piecesOf is the inverse of framed.
func piecesOf(file []byte) (pieces [][]byte) {
	in := pieceReader{r: bytes.NewReader(file)}
	for err := in.open(); err == nil; {
		var piece []byte
		if piece, err = in.next(); err == nil {
			pieces = append(pieces, bytes.Clone(piece))
		}
	}
	return pieces
}

func TestStreamsComeBackFromTheFile(t *testing.T) {
	want := [][]byte{noise(3 << 20), nil, noise(batch - 4), noise(1)}
	c, err := readContents(bytes.NewReader(collect(t, want...)))
	if err != nil || !c.whole || !slices.EqualFunc(c.streams, want, bytes.Equal) || c.Command[0] != "solver" {
		t.Errorf("the contents have changed: %v", err)
	}
}

func TestAFileCutAnywhereGivesWhatItHas(t *testing.T) {
	want := [][]byte{noise(100), noise(50), noise(70)}
	file := collect(t, want...)
	header, kept := len(framed(piecesOf(file)[0])), 0
	for n := 1; n < len(file); n++ {
		c, err := readContents(bytes.NewReader(file[:n]))
		if n < header {
			if !errors.Is(err, errCutHeader) {
				t.Fatalf("%d bytes: got %v, want %v", n, err, errCutHeader)
			}
			continue
		}
		if err != nil || c.whole || !slices.EqualFunc(want, c.streams, bytes.HasPrefix) || len(slices.Concat(c.streams...)) < kept {
			t.Fatalf("%d of %d bytes: %+v, %v", n, len(file), c, err)
		}
		kept = len(slices.Concat(c.streams...))
	}
	if kept != 220 {
		t.Errorf("all but the last byte gives %d of the streams' 220", kept)
	}
	for _, n := range []int{header, header + 20} {
		if c, err := readContents(bytes.NewReader(append(file[:n:n], make([]byte, 3*batch)...))); err != nil || c.whole {
			t.Errorf("zeros after %d bytes: %v", n, err)
		}
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	file := collect(t, noise(100), noise(50))
	for i := range file {
		for _, flip := range []byte{1, 0x80} {
			file[i] ^= flip
			if _, err := readContents(bytes.NewReader(file)); err == nil || i >= len(magic)+4 && !strings.Contains(err.Error(), "damaged at byte") {
				t.Fatalf("with byte %d changed: %v", i, err)
			}
			file[i] ^= flip
		}
	}
}

func TestBadFilesGetTheirCause(t *testing.T) {
	file := collect(t, noise(100), noise(50))
	pieces := piecesOf(file)
	after := func(n int) int { return len(framed(pieces[:n]...)) }
	header := func(text string) []byte { return framed([]byte("H" + text)) }
	for _, test := range []struct {
		file []byte
		want string
	}{
		{nil, "the file is empty"},
		{[]byte("{}"), "not a Parley trace"},
		{[]byte("\x1f\x8b\x08\x00"), "compressed"},
		{bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")), "as text"},
		{binary.LittleEndian.AppendUint32([]byte(magic), version+1), "version 2, and this release reads up to version 1"},
		{slices.Concat(file[:after(3)], file[after(4):]), "checksum does not match"},
		{slices.Concat(file, file), "something follows its end"},
		{slices.Concat(file, []byte("\n")), "something follows its end"},
		{framed(pieces[1]), "header is out of place"},
		{framed(pieces[0], pieces[0]), "header is out of place"},
		{framed(pieces[0], []byte("?")), "unknown kind"},
		{framed(pieces[0], []byte("S\x02\x01x")), "impossible rank or length"},
		{framed(pieces[0], []byte("S\x00\x02x")), "impossible rank or length"},
		{framed(pieces[0], []byte("S\x00\x01x")), "the rate of rank 0's clock"},
		{framed(pieces[0], mark{Machine: 1}.piece()), "clocks is impossible"},
		{framed(pieces[0], Simulation{Hosts: []int32{0}}.Piece()), "placement"},
		{header(`{}`), "it has 0 ranks"},
		{header(`{"placement":[0],"machines":[{}]}`), "machines are impossible"},
		{header(`{"placement":[1],"machines":[{"cores":1}]}`), "placement"},
		{header(`{"placement":[0],"machines":[{"cores":1}],"hosts":[-1]}`), "placement"},
	} {
		if _, err := Read(bytes.NewReader(test.file)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %q", test.file, err, test.want)
		}
	}
}

func TestHostsShareTheirMachinesCores(t *testing.T) {
	h := Header{Machines: []Machine{{"a", 6}, {"b", 1}}, Placement: []int32{1, 0, 0, 0}, Hosts: []int32{0, 1, 1, 2}}
	got, err := Read(bytes.NewReader(framed(jsonPiece(pieceHeader, h))))
	if want := []Host{{Name: "b", Cores: 1}, {Name: "a", Cores: 4, Whole: 6}, {Name: "a", Cores: 2, Whole: 6}}; err != nil || !got.Cut || !slices.Equal(got.Hosts, want) {
		t.Errorf("got %+v, %v; want a cut trace with the hosts %v", got, err, want)
	}
}

func TestAnEarlierFileStaysUntilTheJobStarts(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "job.trace"), filepath.Join(dir, "link")
	if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	if os.Symlink(path, link) != nil {
		link = path // Windows may not allow one
	}
	w, err := NewWriter(link)
	if err != nil || w.Close(false) != nil || string(readFile(t, path)) != "earlier" {
		t.Fatalf("the file has changed: %v", err)
	}
	if err := begin(t, link, headerOf(1)).Close(true); err != nil || !bytes.HasPrefix(readFile(t, path), []byte(magic)) {
		t.Errorf("the link's file is no trace: %v", err)
	}
	if drafts, _ := filepath.Glob(filepath.Join(dir, ".*")); drafts != nil {
		t.Errorf("%q are left", drafts)
	}
}

func TestUnwritableFilesAreRefused(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing", "x"), filepath.Join(dir, "folder") + "/"} {
		if _, err := NewWriter(path); err == nil || !strings.HasPrefix(err.Error(), "cannot write the trace "+path+": ") || strings.Contains(err.Error(), ".trace-") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if runtime.GOOS == "linux" {
		if w, err := NewWriter("/dev/full"); err != nil || w.Begin(headerOf(1)) == nil {
			t.Errorf("a full device: got %v, or no error at all", err)
		}
	}
}

func TestTwoJobsDoNotMixInOneFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the second is refused")
	}
	path := filepath.Join(t.TempDir(), "job.trace")
	first, second := begin(t, path, headerOf(1)), begin(t, path, headerOf(20))
	_, _ = second.Close(true), first.Close(true)
	if got, err := Open(path); err != nil || got.Cut || len(got.Ranks) != 20 {
		t.Errorf("got %+v, %v; want the second job's", got, err)
	}
}

package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"
)

// The tests behind the install tag unpack only this system's archive, which is never a zip.
func TestZipKeepsFilesModesAndDate(t *testing.T) {
	a := archive{"p", time.Date(2027, 1, 2, 3, 4, 6, 0, time.UTC), contents{"parley.exe": {[]byte("MZ"), 0o755}, "docs/a.md": {[]byte("a"), 0o644}}}
	var packed bytes.Buffer
	if err := a.writeZip(&packed); err != nil {
		t.Fatal(err)
	}
	r, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil || len(r.File) != len(a.files) {
		t.Fatalf("got %v, %v", r, err)
	}
	for _, got := range r.File {
		want := a.files[got.Name[len("p/"):]]
		data, err := fs.ReadFile(r, got.Name)
		if err != nil || !bytes.Equal(data, want.data) || got.Mode() != want.mode || !got.Modified.Equal(a.date) {
			t.Errorf("%s has %q, mode %v and date %v: %v", got.Name, data, got.Mode(), got.Modified, err)
		}
	}
}

func TestAModuleMustHaveALicence(t *testing.T) {
	dir, c := t.TempDir(), contents{}
	if err := os.CopyFS(dir, fstest.MapFS{"a/License.txt": {}, "a/NOTICE": {}, "a/a.go": {}, "b/b.go": {}}); err != nil {
		t.Fatal(err)
	}
	if err := c.addLicencesIn(filepath.Join(dir, "a"), "a"); err != nil || len(c) != 2 {
		t.Errorf("got %v, %v", c, err)
	}
	if err := c.addLicencesIn(filepath.Join(dir, "b"), "b"); err == nil {
		t.Error("a module without a licence was accepted")
	}
}

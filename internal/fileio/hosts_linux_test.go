package fileio

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestLockingWaitsForItsBytesAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	open := func() locking {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return locking{file: file}
	}
	ours, theirs, read := open(), open(), make(chan string)
	err := theirs.holding(unix.F_WRLCK, 2, 2, func() error {
		_, err := ours.WriteAt([]byte("ab"), 0)
		go func() {
			b := make([]byte, 8)
			n, err := ours.ReadAt(b, 0)
			if !errors.Is(err, io.EOF) {
				t.Error(err)
			}
			read <- string(b[:n])
		}()
		time.Sleep(20 * time.Millisecond) // for a read that does not wait to go wrong
		_, failure := theirs.file.WriteAt([]byte("cd"), 2)
		return errors.Join(err, failure)
	})
	if got := <-read; err != nil || got != "abcd" {
		t.Errorf("read %q, with error %v", got, err)
	}
	if info, err := ours.Stat(); err != nil || info.Size() != 4 {
		t.Errorf("Stat gave %v, %v", info, err)
	}
}

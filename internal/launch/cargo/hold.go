// Package cargo takes programs to other hosts. On the launcher, a [Hold] finds
// the files that a program needs on a host. There, a [Cache] keeps them under
// the hashes of their contents.
package cargo

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// An Item is a file that a host may need.
type Item struct {
	Path string // on the launcher; absolute, with slashes
	Size int64
	Hash string
}

// A Hold keeps files open from when it has hashed them, so that all hosts get
// the same program even if it is rebuilt meanwhile. The zero value is ready,
// and safe for concurrent use.
type Hold struct {
	mu    sync.Mutex
	items map[string]Item     // by path
	files map[string]*os.File // likewise
}

// Pack returns what runs the program at path on the platform: the program or
// its twin, and then the libraries that it finds with this LD_LIBRARY_PATH.
func (h *Hold) Pack(path, libraryPath string, p Platform) ([]Item, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = match(path, p)
	}
	if err != nil {
		return nil, err
	}
	paths, err := withLibraries(path, libraryPath, p)
	if err != nil {
		return nil, err
	}
	items := make([]Item, len(paths))
	for i, path := range paths {
		if items[i], err = h.add(path); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (h *Hold) add(path string) (Item, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Item{}, err
	}
	item := Item{Path: filepath.ToSlash(path)}
	h.mu.Lock()
	defer h.mu.Unlock()
	if known, ok := h.items[item.Path]; ok {
		return known, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return Item{}, err
	}
	if item.Size, item.Hash, err = copyAndHash(io.Discard, f); err != nil {
		f.Close()
		return Item{}, err
	}
	if h.items == nil {
		h.items, h.files = make(map[string]Item), make(map[string]*os.File)
	}
	h.items[item.Path], h.files[item.Path] = item, f
	return item, nil
}

func copyAndHash(w io.Writer, r io.Reader) (size int64, hash string, err error) {
	sum := sha256.New()
	size, err = io.Copy(io.MultiWriter(w, sum), r)
	return size, hex.EncodeToString(sum.Sum(nil)), err
}

// Send writes the contents of an item that Pack has returned.
func (h *Hold) Send(w io.Writer, item Item) error {
	h.mu.Lock()
	f := h.files[item.Path]
	h.mu.Unlock()
	if f == nil {
		return fmt.Errorf("%s is not part of the job", item.Path)
	}
	if _, err := io.CopyN(w, io.NewSectionReader(f, 0, item.Size), item.Size); err != nil {
		return fmt.Errorf("copying %s: %w", item.Path, err)
	}
	return nil
}

// Close closes the files.
func (h *Hold) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.files {
		f.Close()
	}
}

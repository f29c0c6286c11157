package cargo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An entry's time is that of its last use, which a job renews while it runs.
const (
	renewal    = 5 * time.Minute
	inUse      = time.Hour // a younger entry is never removed
	maxAge     = 14 * 24 * time.Hour
	maxBytes   = 1 << 30
	tempPrefix = "tmp-"
)

// A Cache is a folder that only the user can write. It holds each file as
// HASH/NAME. Jobs on any number of hosts can share it without locks, because a
// file appears whole, by a link, and then never changes.
type Cache struct {
	dir  string
	used []string // the entries of this job
}

// OpenCache returns the cache in dir, from which this program is running.
func OpenCache(dir string) *Cache {
	c := &Cache{dir: dir}
	if self, err := os.Executable(); err == nil && filepath.Dir(filepath.Dir(self)) == dir {
		c.used = append(c.used, filepath.Dir(self))
	}
	return c
}

// A Source starts the transfer of an item's contents.
type Source func(Item) (io.Reader, error)

// Unpack returns the path of the program that [Hold.Pack] packed, and the
// folders that the loader must be told of. A program that this host has at the
// launcher's path runs from there, since it may need the files around it. The
// libraries are always copies, since this host's loader may search other folders.
func (c *Cache) Unpack(items []Item, source Source) (program string, libraryDirs []string, err error) {
	if program = items[0].Path; !isInPlace(items[0]) {
		if program, err = c.get(items[0], source); err != nil {
			return "", nil, err
		}
	}
	for _, item := range items[1:] {
		library, err := c.get(item, source)
		if err != nil {
			return "", nil, err
		}
		libraryDirs = append(libraryDirs, filepath.Dir(library))
	}
	return program, libraryDirs, nil
}

func isInPlace(item Item) bool {
	if !hasSize(item.Path, item.Size) || !isTrusted(item.Path) {
		return false
	}
	f, err := os.Open(item.Path)
	if err != nil {
		return false
	}
	defer f.Close()
	_, hash, err := copyAndHash(io.Discard, f)
	return err == nil && hash == item.Hash
}

func hasSize(name string, size int64) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() == size
}

// get returns the path of the item's copy.
func (c *Cache) get(item Item, source Source) (string, error) {
	entry := filepath.Join(c.dir, item.Hash)
	name := filepath.Join(entry, path.Base(item.Path))
	c.used = append(c.used, entry)
	touch(entry)
	if hasSize(name, item.Size) {
		return name, nil
	}
	contents, err := source(item)
	if err == nil {
		err = c.store(name, item, contents)
	}
	if err != nil {
		return "", fmt.Errorf("cannot copy %s to %s, which PARLEY_CACHE can change: %w", item.Path, c.dir, err)
	}
	return name, nil
}

func (c *Cache) store(name string, item Item, contents io.Reader) error {
	f, err := os.CreateTemp(c.dir, tempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	size, hash, err := copyAndHash(f, io.LimitReader(contents, item.Size))
	switch err := errors.Join(err, f.Chmod(0o700), f.Close()); {
	case err != nil:
		return err
	case size < item.Size:
		return io.ErrUnexpectedEOF
	case hash != item.Hash:
		return errors.New("it changed while it was being copied")
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	// To replace another host's copy would, on NFS, kill the ranks that run it.
	if os.Link(f.Name(), name) == nil || hasSize(name, item.Size) {
		return nil
	}
	return os.Rename(f.Name(), name)
}

// TempDir makes a folder for the caller to remove. Should it not, Tend will.
func (c *Cache) TempDir() (string, error) {
	dir, err := os.MkdirTemp(c.dir, tempPrefix)
	if err == nil {
		c.used = append(c.used, dir)
	}
	return dir, err
}

// Tend removes stale entries, and protects those that have been asked for from
// other jobs until ctx is done.
func (c *Cache) Tend(ctx context.Context) {
	c.prune()
	go func() {
		for tick := time.Tick(renewal); ; {
			select {
			case <-tick:
				touch(c.used...)
			case <-ctx.Done():
				return
			}
		}
	}()
}

func touch(names ...string) {
	for _, name := range names {
		_ = os.Chtimes(name, time.Now(), time.Now()) // it may not exist yet
	}
}

// prune is housekeeping, and no failure of it is the job's.
func (c *Cache) prune() {
	ours := regexp.MustCompile(`^([0-9a-f]{64}|` + tempPrefix + `[0-9]+)$`)
	listed, _ := os.ReadDir(c.dir)
	var entries []fs.FileInfo
	for _, entry := range listed {
		if info, err := entry.Info(); err == nil && ours.MatchString(info.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, entry := range entries {
		name := filepath.Join(c.dir, entry.Name())
		total += sizeOf(name)
		if total <= maxBytes && time.Since(entry.ModTime()) < maxAge && !strings.HasPrefix(entry.Name(), tempPrefix) {
			continue
		}
		// A job may have taken it up since it was listed.
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > inUse {
			os.RemoveAll(name)
		}
	}
}

func sizeOf(dir string) (total int64) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}

package cargo

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack returns a script that the launcher alone has, and its source.
func pack(t *testing.T, text string) ([]Item, Source) {
	path := filepath.Join(t.TempDir(), "script")
	check(t, os.WriteFile(path, []byte(text), 0o700))
	hold := &Hold{}
	t.Cleanup(hold.Close)
	items, err := hold.Pack(path, "", Platform{"plan9", "mips"})
	check(t, err)
	check(t, os.Remove(path))
	return items, func(item Item) (io.Reader, error) {
		var contents bytes.Buffer
		return &contents, hold.Send(&contents, item)
	}
}

func TestJobsCopyAFileAtOnceAndThenNeverAgain(t *testing.T) {
	dir, text := t.TempDir(), strings.Repeat("echo\n", 100_000)
	items, source := pack(t, text)
	unpack := func(source Source) {
		path, _, err := OpenCache(dir).Unpack(items, source)
		if got, _ := os.ReadFile(path); err != nil || string(got) != text {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	}
	var jobs sync.WaitGroup
	for range 8 {
		jobs.Go(func() { unpack(source) })
	}
	jobs.Wait()
	unpack(func(Item) (io.Reader, error) { return nil, io.EOF })
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestABadCopyLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	items, _ := pack(t, "echo one")
	for arrives, want := range map[string]string{"echo": "unexpected EOF", "echo two": "it changed"} {
		_, _, err := OpenCache(dir).Unpack(items, func(Item) (io.Reader, error) { return strings.NewReader(arrives), nil })
		if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(entries) > 0 {
			t.Errorf("%q gives the error %v, and leaves %v", arrives, err, entries)
		}
	}
}

func TestTheCacheDoesNotGrowForEver(t *testing.T) {
	const day = 24 * time.Hour
	hash := func(digit string) string { return strings.Repeat(digit, 64) }
	type entry struct {
		name string
		size int64
		age  time.Duration
		kept bool
	}
	for _, entries := range [][]entry{
		{{hash("1"), 1, day, true}, {hash("2"), 1, 15 * day, false}, {"notes", 1, 99 * day, true}},
		{{hash("1"), maxBytes - 1, day, true}, {hash("2"), 2, 2 * day, false}},
		{{hash("1"), maxBytes, 0, true}, {hash("2"), maxBytes, time.Minute, true}, {hash("3"), 1, day, false}},
		{{"tmp-1", 1, time.Minute, true}, {"tmp-2", 1, day, false}},
	} {
		dir := t.TempDir()
		for _, e := range entries {
			file := filepath.Join(dir, e.name, "file")
			check(t, os.Mkdir(filepath.Dir(file), 0o700))
			check(t, os.WriteFile(file, nil, 0o600))
			check(t, os.Truncate(file, e.size))
			check(t, os.Chtimes(filepath.Dir(file), time.Time{}, time.Now().Add(-e.age)))
		}
		OpenCache(dir).Tend(t.Context())
		for _, e := range entries {
			if _, err := os.Stat(filepath.Join(dir, e.name)); (err == nil) != e.kept {
				t.Errorf("%+v: %v", e, err)
			}
		}
	}
}

func TestAnotherPlatformGetsATwinOrTheCommandThatBuildsOne(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	program, other := filepath.Join(t.TempDir(), "solver"), ParseUname("FreeBSD i686")
	twin := program + ".freebsd-386"
	check(t, os.Symlink(self, program))
	fails := func(texts ...string) {
		t.Helper()
		_, err := match(program, other)
		if err == nil || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
			t.Errorf("got the error %v, want %q", err, texts)
		}
	}
	fails("does not exist", "GOOS=freebsd GOARCH=386 go build -o "+twin+" "+module)
	check(t, os.Symlink(self, twin))
	fails(twin + " is for " + Here().String())
	check(t, os.Remove(twin))
	check(t, os.WriteFile(twin, []byte("#!/bin/sh"), 0o700))
	for p, want := range map[Platform]string{other: twin, Here(): program} {
		if got, err := match(program, p); got != want {
			t.Errorf("%v gets %s, %v", p, got, err)
		}
	}
	if !UsesParley(program) || UsesParley(twin) {
		t.Error("a script is not told from a program of Parley's")
	}
}

func TestQuote(t *testing.T) {
	for _, word := range []string{"", "plain", "it's", "a b\n$c `d` \\ \"*\" ~ \xff"} {
		if got, err := exec.Command("sh", "-c", "printf '<%s>' "+Quote(word)).Output(); string(got) != "<"+word+">" {
			t.Errorf("%q is read back as %q, %v", word, got, err)
		}
	}
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/race"
)

// replaceMeminfo does what a container's runtime does to show its limit.
func replaceMeminfo(file string) error {
	return unix.Mount(file, "/proc/meminfo", "", unix.MS_BIND, "")
}

// withMemory prepares a command on a host that has so many bytes.
func withMemory(t *testing.T, bytes int, args []string) *launched {
	file := filepath.Join(t.TempDir(), "meminfo")
	text := fmt.Sprintf("MemTotal: %d kB\nMemFree: %[1]d kB\nMemAvailable: %[1]d kB\n", bytes>>10)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return confined(t, "meminfo", file, args)
}

func TestLinpackSizesItselfToASmallHost(t *testing.T) {
	memory := 128 << 20
	if race.Enabled { // which leaves the kernels in Go
		memory = 2 << 20
	}
	l := withMemory(t, memory, []string{self(), "bench", "linpack", "-n", "7", "--json", "-"}).exits(0)
	residual := decodeReport(t, []byte(l.stdout.String())).Select("linpack", "residual")[0]
	n := residual.Params["n"]
	if matrix := 8 * n * n; matrix < memory/4 || matrix > memory*3/4 || !(residual.Value < 16) {
		t.Errorf("got order %d in %d bytes, and a residual of %v", n, memory, residual.Value)
	}
	withMemory(t, memory, []string{self(), "bench", "linpack", "-n", "7", "--size", strconv.Itoa(2 * n)}).
		exits(1).complains("the largest that fits").prints()
}

func TestSolveRefusesWhatASmallHostCannotHold(t *testing.T) {
	d := newSolveDir(t)
	d.write("large.mtx", "%%MatrixMarket matrix array real general\n9000 9000\n1\n")
	d.in(withMemory(t, 512<<20, solveArgs("-n 7 large.mtx -o x.mtx"))).exits(1).complains("of memory", "has 536.8 MB available")
	if _, err := os.Stat(filepath.Join(d.path, "x.mtx")); err == nil {
		t.Error("there is an output file")
	}
	d.in(withMemory(t, 512<<20, solveArgs("-n 7 a.mtx -o x.mtx"))).succeeds()
}

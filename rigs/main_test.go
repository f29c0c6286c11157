//go:build rigs && linux

// Package rigs tests jobs that span hosts, on clusters made of namespaces. Run
// it as root, with the tools that .ci/run installs:
//
//	go test -tags rigs ./rigs
package rigs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/parley-mpi/parley/internal/rig"
)

// bin holds the programs that the tests have built. Every host sees it.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp(rig.SharedRoot, "bin"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

func parley(t testing.TB) string { return build(t, "../cmd/parley", runtime.GOARCH) }

func probe(t testing.TB) string { return build(t, "../internal/rig/probe", runtime.GOARCH) }

var builds sync.Map // from a program's path to a function that builds it once

// build returns the path of the program in dir, built for the processor. One for
// another processor than this has the name under which parley run looks for it.
func build(t testing.TB, dir, arch string) string {
	t.Helper()
	path := filepath.Join(bin, filepath.Base(dir))
	if arch != runtime.GOARCH {
		path += ".linux-" + arch
	}
	once, _ := builds.LoadOrStore(path, sync.OnceValues(func() ([]byte, error) {
		cmd := exec.Command("go", "build", "-o", path, dir)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+arch)
		return cmd.CombinedOutput()
	}))
	if out, err := once.(func() ([]byte, error))(); err != nil {
		t.Fatalf("building %s: %v\n%s", dir, err, out)
	}
	return path
}

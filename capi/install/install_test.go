//go:build install && linux

// These tests install Parley, move the folder, and use it as a C or Fortran programmer
// would. They need make, gcc, g++, gfortran, cmake and pkg-config, and MPICH in $PEERS.
package install

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	prefix   string // where the installation has been moved to
	build    string
	testdata string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "parley-install")
	if err != nil {
		log.Fatal(err)
	}
	prefix, build = filepath.Join(dir, "moved folder"), filepath.Join(dir, "build")
	status := 1
	if err := setUp(filepath.Join(dir, "first")); err != nil {
		log.Print(err)
	} else {
		status = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

func setUp(first string) (err error) {
	if testdata, err = filepath.Abs("testdata"); err != nil {
		return err
	}
	if out, err := exec.Command("make", makeInstall(first)...).CombinedOutput(); err != nil {
		return fmt.Errorf("make install: %w\n%s", err, out)
	}
	return os.Rename(first, prefix)
}

func makeInstall(prefix string, more ...string) []string {
	return append([]string{"-s", "-C", filepath.Join(testdata, "../../.."), "install", "PREFIX=" + prefix, "BUILD=" + build}, more...)
}

// A shell runs commands in a folder of its own, which has a copy of testdata.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) shell {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testdata)); err != nil {
		t.Fatal(err)
	}
	path := "PATH=" + filepath.Join(prefix, "bin") + ":" + os.Getenv("PATH")
	return shell{t, dir, slices.Concat(os.Environ(), []string{path, "PREFIX=" + prefix}, env)}
}

// try returns all that a script prints, and its exit status.
func (s shell) try(script string, args ...string) (string, int) {
	ctx, cancel := context.WithTimeout(s.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, time.Second
	out, _ := cmd.CombinedOutput() // the status says as much as the error
	return string(bytes.TrimSpace(out)), cmd.ProcessState.ExitCode()
}

func (s shell) run(script string, args ...string) string {
	s.Helper()
	out, status := s.try(script, args...)
	if status != 0 {
		s.Fatalf("%s: status %d\n%s", script, status, out)
	}
	return out
}

func (s shell) prints(script, want string) {
	s.Helper()
	if got := s.run(script); got != want {
		s.Errorf("%s printed\n%s\nand not\n%s", script, got, want)
	}
}

const ring = "3 ranks, sum 2, on Parley"

func TestPrograms(t *testing.T) {
	for _, c := range []struct{ name, compile, want string }{
		{"C", "mpicc -std=c89 -Wall -Wextra -Werror ring.c", ring},
		{"C++", "mpicxx -pedantic -Wall -Werror throw.cc", "ok"},
		{"signals", "mpicc signal.c", "ok"},
		{"mpif.h", "mpif77 -O2 header.f expect.f90", "ok"},
		{"mpi", "mpif90 -O2 -std=f2008 module.f90 expect.f90", "ok"},
		{"mpi_f08", "mpifort -O2 -std=f2018 f08.f90 expect.f90", "ok"},
		{"traps", "mpifort -ffpe-trap=invalid,zero,overflow,inexact f08.f90 expect.f90", "ok"},
		{"threads", "mpifort -pthread threads.f90 expect.f90", "ok"},
		{"mixed", "mpicc -c mixed.c -o c.o && mpifort mixed.f90 expect.f90 c.o", "ok"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShell(t)
			s.run(c.compile)
			s.prints("mpiexec -n 3 ./a.out", c.want)
		})
	}
}

func TestProfiling(t *testing.T) {
	s := newShell(t)
	s.run("mpicc ring.c count.c")
	s.prints("mpirun -np 3 ./a.out", ring+"\nbarriers 0, allreduces 1")
	s.run("mpicc -shared -fPIC -o count.so count.c && mpifort counted.f90")
	s.prints("mpiexec -n 2 env LD_PRELOAD=./count.so ./a.out", "intercepted\nbarriers 3, allreduces 1")
}

func TestEndings(t *testing.T) {
	s := newShell(t)
	s.run("mpifort -g -ffpe-trap=zero endings.f90")
	line := func(mark string) string { return "endings.f90:" + s.run("sed -n '/! "+mark+"$/=' endings.f90") }
	for _, c := range []struct {
		how     string
		status  int // 0 for any failure
		flushed bool
		want    []string
	}{
		{"abort", 7, true, nil},
		{"abort-in-print", 7, true, nil},
		{"error", 0, true, []string{"MPI_Send", "99"}},
		{"crash", 0, false, []string{"SIGSEGV", line("crash")}},
		{"bad-buffer", 0, false, []string{"MPI_Send at endings.f90:28: there is no memory to use"}}, // from Go, whose handler must have survived
		{"divide", 0, false, []string{"SIGFPE", line("divide")}},
		{"deadlock", 0, false, []string{"deadlock", "MPI_Recv", line("deadlock")}},
	} {
		out, status := s.try(`rm -f log; parley run --deadlock-timeout 1s -n 2 ./a.out "$1"`, c.how)
		lacks := func(text string) bool { return !strings.Contains(out, text) }
		if status <= 0 || status != cmp.Or(c.status, status) || slices.ContainsFunc(c.want, lacks) {
			t.Errorf("%s: want %q and a failure; got status %d and\n%s", c.how, c.want, status, out)
		}
		if c.flushed {
			s.prints("cat log", "last words")
		}
	}
}

func TestCMake(t *testing.T) {
	s := newShell(t)
	s.run("cmake -B out && cmake --build out")
	s.prints("cat out/launcher", filepath.Join(prefix, "bin/mpiexec"))
	s.prints("for p in ring throw header; do mpiexec -n 3 out/$p; done", ring+"\nok\nok")
}

func TestPkgConfig(t *testing.T) {
	s := newShell(t)
	s.run(`ln -s "$PREFIX" plain # pkg-config mangles a run path with a space in it
		export PKG_CONFIG_PATH=$PWD/plain/lib/pkgconfig
		cc -o c ring.c $(pkg-config --cflags --libs parley)
		gfortran -o fortran header.f expect.f90 $(pkg-config --cflags --libs parley-fort)`)
	s.prints("mpiexec -n 3 ./c; mpiexec -n 3 ./fortran", ring+"\nok")
}

func TestWrapper(t *testing.T) {
	s := newShell(t)
	s.run(`printf '#!/bin/sh\nprintf "<%%s>" "$@"\n' >echo; chmod +x echo; ln -s "$PREFIX/bin/mpicc" mpicc`)
	odd := []string{`-DTEXT="a  'b' $c \ *"`, "", "-I/a b", "two\nlines\n", "`x`", "-c"}
	want := "<-I" + prefix + "/include><" + strings.Join(odd, "><") + ">"
	for _, script := range []string{`PARLEY_CC=./echo ./mpicc "$@"`, `eval "$(mpicxx -show -cxx=./echo "$@")"`} {
		if got := s.run(script, odd...); got != want {
			t.Errorf("%s passed\n%s\nand not\n%s", script, got, want)
		}
	}
	s.prints("mpicc -showme:compile", `-I"`+prefix+`/include"`)
	s.prints("mpifort --showme:libs", "mpifort_abi mpi_abi")
	s.run(`mpicc -v; mpifort --version; eval "cc ring.c $(mpicc -showme:compile) $(mpicc -showme:link)"; ./a.out`)
	if _, status := s.try("mpicc absent.c"); status == 0 {
		t.Error("the compiler's failure was lost")
	}
}

func TestOneBinaryOnTwoLibraries(t *testing.T) {
	home, _ := os.UserHomeDir() // without which MPICH is not found below
	mpich := filepath.Join(cmp.Or(os.Getenv("PEERS"), filepath.Join(home, ".cache/parley-peers")), "mpich")
	s := newShell(t, "MPICH="+mpich, "UCX_TLS=sm,self", "UCX_NET_DEVICES=lo", "FI_PROVIDER=tcp", "FI_TCP_IFACE=lo")
	s.run(`mpicc -o ours ring.c
		mkdir include; cp "$MPICH/include/mpi_abi.h" include/mpi.h
		cc -o theirs -Iinclude ring.c -L"$MPICH/lib" -Wl,-rpath-link,"$MPICH/lib" -lmpi_abi`)
	for _, program := range []string{"./ours", "./theirs"} {
		s.prints(`LD_LIBRARY_PATH="$PREFIX/lib" mpiexec -n 3 `+program, ring)
		s.prints(`LD_LIBRARY_PATH="$MPICH/lib" "$MPICH/bin/mpiexec" -iface lo -n 3 `+program,
			"3 ranks, sum 2, on MPICH")
	}
}

func TestWithoutCompilers(t *testing.T) {
	for _, c := range []struct{ absent, says, bin string }{
		{"FC", "without the Fortran library", "mpiCC mpic++ mpicc mpicxx mpiexec mpirun parley"},
		{"CC", "without the C and Fortran libraries", "parley"},
	} {
		s := newShell(t, "LC_ALL=C")
		if out := s.run(`make "$@"`, makeInstall(s.dir, c.absent+"=absent-compiler")...); !strings.Contains(out, c.says) {
			t.Errorf("without %s, make said %q", c.absent, out)
		}
		s.prints("echo $(ls bin)", c.bin)
	}
}

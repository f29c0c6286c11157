//go:build install && cgo && linux && (amd64 || arm64)

package main

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// This builds the library, and so needs make and a C compiler.
func TestCPrograms(t *testing.T) {
	dir := t.TempDir()
	parley := filepath.Join(dir, "parley")
	compile := func(name string) []string {
		return []string{"cc", "-g", "-Wall", "-Werror", "-pthread", "-o", filepath.Join(dir, name), "testdata/" + name + ".c",
			"-I" + dir + "/include", "-L" + dir + "/lib", "-Wl,-rpath," + dir + "/lib", "-lmpi_abi"}
	}
	for _, command := range [][]string{
		{"make", "-C", "../..", "capi", "CFLAGS=-O0", "BUILD=" + dir},
		{"go", "build", "-o", parley, "../../cmd/parley"},
		compile("cases"), compile("process"), compile("windows"), compile("files"),
	} {
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, out)
		}
	}
	t.Chdir(dir)
	for _, c := range []struct {
		command string
		strict  bool
		failure []string // parts of the output; without any, the job must succeed in silence
	}{
		{command: "cases errors"}, {command: "cases requests"}, {command: "cases collectives"},
		{command: "cases callbacks"}, {command: "cases threads"}, {command: "cases types"}, {command: "cases answers"},
		{command: "cases collectives", strict: true},
		{command: "windows"}, {command: "windows", strict: true}, {command: "files"}, {command: "files", strict: true},
		{"cases types", true, []string{"MPI_Sendrecv", "holds int32, not float32"}},
		{"cases fatal", false, []string{"still in the buffer", "MPI_Send on rank", "invalid tag"}},
		{"cases deadlock", true, []string{"rank 0 waits in MPI_Recv at cases.c:1000"}},
		{command: "process handlers"}, {command: "process awaited"}, {command: "process children"},
		{command: "process rescued", strict: true},
		{"process alone", true, []string{"waits in MPI_Recv at process.c:2000"}},
		{"process forked", false, []string{"the child of a fork cannot call MPI"}},
		{"process crash", false, []string{"a line of a rank that goes on", "rank 1 was killed by signal 11"}},
		{"process stray", false, []string{"MPI_Sendrecv at process.c:1000: there is no memory to use at 0x10000"}},
		{"process setting", false, []string{"PARLEY_DEADLOCK_TIMEOUT"}},
		{"process early", false, []string{"MPI_Buffer_flush: the call comes before MPI_Init"}},
	} {
		t.Run(c.command, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			args := []string{"run", "-n", "3"}
			if c.strict {
				args = append(args, "--strict")
			}
			out, err := exec.CommandContext(ctx, parley, append(args, strings.Fields("./"+c.command)...)...).CombinedOutput()
			if (err != nil) != (c.failure != nil) || err == nil && len(out) > 0 {
				t.Fatalf("the job ended with %v:\n%s", err, out)
			}
			for _, part := range c.failure {
				if !strings.Contains(string(out), part) {
					t.Errorf("the output lacks %q:\n%s", part, out)
				}
			}
		})
	}
}

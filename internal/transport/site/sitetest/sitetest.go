//go:build site

// Package sitetest starts jobs with the launcher of the site's MPI.
package sitetest

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// An Outcome is what a job has done.
type Outcome struct {
	Status         int
	Stdout, Stderr string
}

// Run runs the test's own binary on so many ranks, with more variables. The
// launcher is the command in SITE_MPIEXEC, or else mpiexec.
func Run(t *testing.T, ranks int, env ...string) Outcome {
	t.Helper()
	launcher := strings.Fields(cmp.Or(os.Getenv("SITE_MPIEXEC"), "mpiexec"))
	return Exec(t, append(launcher, "-n", strconv.Itoa(ranks), os.Args[0]), env...)
}

// Exec runs any command, and fails the test if it hangs.
func Exec(t *testing.T, args []string, env ...string) Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = slices.Concat(os.Environ(), env), &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its ranks
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%s: %v\n%s%s", args[0], cmp.Or(ctx.Err(), err), &stdout, &stderr)
	}
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

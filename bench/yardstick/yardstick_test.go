//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestRuns relies on the yardstick's own check of every element, which fails the job.
func TestRuns(t *testing.T) {
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", dir, ".", "../../cmd/parley")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, test := range []struct {
		ranks  int
		prefix string
		want   []string
	}{
		// On two ranks the yardstick's bare flag never yields, which on a busy machine costs
		// seconds for each size. This case has one.
		{2, "strided", []string{"strided"}},
		{5, "", []string{
			"barrier", "halo", "bcast", "allreduce", "allgather", "alltoall", "split",
			"iallreduce", "uneven", "faces", "put", "get", "accumulate", "fence", "write",
		}},
		{32, "b", []string{"barrier", "bcast"}},
	} {
		for _, goroutines := range []bool{false, true} {
			t.Run(fmt.Sprintf("ranks=%d,goroutines=%t", test.ranks, goroutines), func(t *testing.T) {
				page := filepath.Join(t.TempDir(), "page")
				if err := os.WriteFile(page, make([]byte, 4096), 0o600); err != nil {
					t.Fatal(err)
				}
				var stderr strings.Builder
				job := exec.CommandContext(t.Context(), filepath.Join(dir, "parley"), "run",
					"-n", strconv.Itoa(test.ranks), fmt.Sprint("--goroutines=", goroutines), "--timeout", "4m",
					filepath.Join(dir, "yardstick"), page, "1", test.prefix)
				job.Stderr = &stderr
				output, err := job.Output()
				if err != nil {
					t.Fatalf("%v\n%s", err, &stderr)
				}
				var cases []string
				for line := range strings.Lines(string(output)) {
					fields := strings.Fields(line)
					if len(fields) != 6 || fields[1] != strconv.Itoa(test.ranks) {
						t.Fatalf("unexpected line %q", line)
					}
					cases = append(cases, fields[0])
				}
				if cases = slices.Compact(cases); !slices.Equal(cases, test.want) {
					t.Errorf("ran %v, want %v", cases, test.want)
				}
				if left, err := os.ReadDir(filepath.Dir(page)); err != nil || len(left) != 1 {
					t.Errorf("left %v beside the page, or %v", left, err)
				}
			})
		}
	}
}

package bench

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDiskMindsFreeSpace(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	for _, c := range []struct {
		asked            string
		size, free, want int // 0 for a refusal
	}{
		{"", gib, 100 * gib, gib}, {"", gib, 100 * mib, 10 * mib}, {"", gib, 5 * mib, 0},
		{"8GiB", 8 * gib, 10 * gib, 8 * gib}, {"8GiB", 8 * gib, 8 * gib, 0},
	} {
		if got, _, err := diskPlan(c.size, c.free, Config{Size: c.asked}); got != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%+v: got %d, error %v", c, got, err)
		}
	}
}

func TestDiskNamesTheFolderThatItCannotUse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	if _, err := runJob(2, Config{Tests: []string{"disk"}, Dir: dir}); err == nil || !strings.Contains(err.Error(), "missing") {
		t.Errorf("got error %v", err)
	}
}

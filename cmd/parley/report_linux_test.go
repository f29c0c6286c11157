package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReportRedrawsWhatBenchShowed(t *testing.T) {
	t.Chdir(t.TempDir())
	measured := prepare(t, benchArgs("echo", "--json", "a.json", "--csv", "a.csv", "--html", "a.html")).succeeds()
	redrawn := prepare(t, []string{self(), "report", "a.json", "--json", "b.json", "--csv", "b.csv", "--html", "b.html"}).succeeds()
	if measured.stdout.String() != redrawn.stdout.String() {
		t.Error("the tables differ")
	}
	for _, kind := range []string{".json", ".csv", ".html"} {
		a, _ := os.ReadFile("a" + kind)
		b, _ := os.ReadFile("b" + kind)
		if len(a) == 0 || string(a) != string(b) {
			t.Errorf("the %s files differ, or are empty", kind)
		}
	}

	for _, args := range [][]string{{"a.json", "b.json"}, {"a.json", "a.json"}, {".", "a.json,b.json"}} {
		compared := prepare(t, append([]string{self(), "report"}, args...)).succeeds().stdout.String()
		if !strings.Contains(compared, "within noise.") || strings.Contains(compared, "worse") || strings.Contains(compared, "better") {
			t.Errorf("%q: want no change", args)
		}
	}
}

func TestReportRefusesBadInput(t *testing.T) {
	dir := t.TempDir()
	osu := filepath.Join(dir, "osu.txt")
	if err := os.WriteFile(osu, []byte("# OSU MPI Latency Test\n# Size Latency (us)\n1 1.50\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"name a file":               nil,
		"no such file":              {osu + "," + osu + ".absent"},
		"holds no .json file":       {dir},
		"would overwrite the input": {osu, "--html", osu},
		"--csv needs a file name":   {osu, "--csv", ""},
	} {
		l := prepare(t, append([]string{self(), "report"}, args...)).exits(1)
		if !strings.Contains(l.stderr.String(), want) || l.stdout.String() != "" {
			t.Errorf("%q: want only an error with %q", args, want)
		}
	}
}

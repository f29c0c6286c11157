package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The order makes panels that travel as long messages.
func TestBenchLinpackInProcesses(t *testing.T) {
	for _, transport := range []string{"shm", "tcp"} {
		path := filepath.Join(t.TempDir(), "linpack.json")
		l := prepare(t, benchArgs("linpack", "linpack-mixed", "-n", "3", "--size", "601", "--transport", transport, "--json", path)).succeeds()
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		r := decodeReport(t, text)
		for _, test := range []string{"linpack", "linpack-mixed"} {
			rate, residual := r.Select(test, "rate"), r.Select(test, "residual")
			if len(rate) != 1 || rate[0].Value <= 0 || rate[0].Params["q"] != 3 || len(residual) != 1 || residual[0].Value >= 1 {
				t.Errorf("%s over %s: got %v and %v", test, transport, rate, residual)
			}
			if !strings.Contains(l.stdout.String(), test+": 3 ranks") {
				t.Errorf("%s over %s has no table", test, transport)
			}
		}
	}
}

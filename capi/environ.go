package capi

import (
	"os"
	"strings"
)

// adoptEnviron brings Go's copy of the environment, which dates from the start of the
// process, up to date with what the program has set and unset since.
func adoptEnviron() {
	if host.environ == 0 {
		return
	}
	present := make(map[string]string)
	for p := *at[address](host.environ); p != 0 && *at[text](p) != 0; p += wordSize {
		name, value, _ := strings.Cut(at[text](p).String(), "=")
		if _, seen := present[name]; !seen { // the first counts, as in getenv
			present[name] = value
		}
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if _, kept := present[name]; !kept {
			_ = os.Unsetenv(name) // which cannot fail
		}
	}
	for name, value := range present {
		if old, found := os.LookupEnv(name); !found || old != value {
			_ = os.Setenv(name, value) // which refuses only an empty name
		}
	}
}

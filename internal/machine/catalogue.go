package machine

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Builtin returns the built-in profiles, which the caller may change.
func Builtin() []*Machine {
	all := slices.Concat(today(), workstations(), hypercubes())
	for _, row := range slices.Concat(Multiprocessors1995(), Networks1995()) {
		all = append(all, row.profile())
	}
	return all
}

// Lookup returns a built-in profile. Case and punctuation do not matter, so iPSC/860 will do.
func Lookup(name string) (*Machine, error) {
	for _, m := range Builtin() {
		if bare(m.Name) == bare(name) {
			return m, nil
		}
	}
	return nil, fmt.Errorf("no built-in machine is called %q", name)
}

// bare keeps only letters and digits, in lower case.
func bare(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

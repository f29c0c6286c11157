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
	var near []string
	wanted := bare(name)
	for _, m := range Builtin() {
		have := bare(m.Name)
		if have == wanted {
			return m, nil
		}
		if editDistance(have, wanted) <= (len(wanted)+2)/4 || len(wanted) >= 3 && strings.Contains(bare(m.Name+m.About), wanted) {
			near = append(near, m.Name)
		}
	}
	if near != nil {
		return nil, fmt.Errorf("no built-in machine is called %q: did you mean %s?", name, strings.Join(near, " or "))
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

// editDistance counts the bytes that must be added, dropped or changed to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

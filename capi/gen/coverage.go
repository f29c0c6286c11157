package main

import (
	"bytes"
	"fmt"
	"strings"
)

// coverage writes the page that says which functions work.
func coverage(b *bytes.Buffer, lib *library) {
	var (
		chapters       []string
		have, lack     = make(map[string][]string), make(map[string][]string)
		counts, totals = make(map[string]int), make(map[string]int)
		provided       int
	)
	for _, f := range lib.functions {
		if totals[f.Chapter]++; totals[f.Chapter] == 1 {
			chapters = append(chapters, f.Chapter)
		}
		list := lack
		if lib.provides(f) {
			list = have
			counts[f.Chapter]++
			provided++
		}
		if !f.Large {
			list[f.Chapter] = append(list[f.Chapter], f.Name)
		}
	}
	fmt.Fprintf(b, `<!-- %s -->
# The C functions

The library exports all %d functions of the MPI 5.0 standard ABI, each with its `+"`PMPI_`"+` twin, and %d of them work. One that is
missing raises `+"`MPI_ERR_UNSUPPORTED_OPERATION`"+`; the tool functions just return it. The counts include the large-count forms,
which work wherever the plain ones do.

| Chapter | Working | Missing |
|---|---|---|
`, notice, len(lib.functions), provided)
	for _, c := range chapters {
		missing := strings.Join(lack[c], ", ")
		if counts[c] == 0 {
			missing = "All"
		}
		fmt.Fprintf(b, "| %s | %d of %d | %s |\n", c, counts[c], totals[c], missing)
	}
	for _, c := range chapters {
		if counts[c] > 0 {
			fmt.Fprintf(b, "\n## %s\n\n%s\n", c, strings.Join(have[c], ", "))
		}
	}
	b.WriteString(`
## For old source

The header also maps these onto the functions above: Address, Errhandler_create, Errhandler_get, Errhandler_set, Type_extent,
Type_hindexed, Type_hvector, Type_lb, Type_struct, Type_ub, and the ` + "`_c2f` and `_f2c`" + ` conversions. It defines ` + "`MPI_LB` and `MPI_UB`" + `,
which only Parley's library understands.
`)
}

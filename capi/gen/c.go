package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"

	"github.com/parley-mpi/parley/capi/table"
)

//go:embed mpi.h.in
var headerText string

// header writes mpi.h.
func header(b *bytes.Buffer, lib *library) {
	var handles, constants, functions, conversions strings.Builder
	for _, h := range table.Handles {
		fmt.Fprintf(&handles, "typedef struct MPI_ABI_%s *MPI_%[1]s;\n", h)
		if h == "Datatype" {
			h = "Type"
		}
		fmt.Fprintf(&conversions, "#define MPI_%s_c2f MPI_%[1]s_toint\n#define MPI_%[1]s_f2c MPI_%[1]s_fromint\n", h)
	}
	for _, c := range lib.constants {
		if c.Type == "macro" || c.Type == "int" {
			fmt.Fprintf(&constants, "#define MPI_%s (%d)\n", c.Name, c.Value)
		} else {
			fmt.Fprintf(&constants, "#define MPI_%s ((%s)%#x)\n", c.Name, c.Type, c.Value)
		}
	}
	chapter := ""
	for _, f := range lib.functions {
		if f.Chapter != chapter {
			chapter = f.Chapter
			fmt.Fprintf(&functions, "\n/* %s */\n", chapter)
		}
		fmt.Fprintf(&functions, "%s;\n%s;\n", f.Prototype("MPI_"), f.Prototype("PMPI_"))
	}
	b.WriteString(strings.NewReplacer("@NOTICE@", notice, "@HANDLES@\n", handles.String(), "@CONSTANTS@\n", constants.String(),
		"@FUNCTIONS@\n", functions.String(), "@CONVERSIONS@\n", conversions.String()).Replace(headerText))
}

// crossings writes, for each function, the C that hands its arguments to Go.
func crossings(b *bytes.Buffer, lib *library) {
	fmt.Fprintf(b, "/* %s */\n", notice)
	for i, f := range lib.functions {
		if f.Returns != "" || f.Variadic {
			continue
		}
		fmt.Fprintf(b, "\nstatic inline %s\n{\n\tintptr_t frame[] = {%d, 0, (intptr_t)__builtin_frame_address(0), 0, 0, 0", f.Prototype("go_"), i)
		for _, p := range f.Params {
			fmt.Fprintf(b, ", (intptr_t)%s", p.Name)
		}
		b.WriteString("};\n\treturn cross(frame);\n}\n")
	}
}

// entries writes the library's symbols. A tool may replace each MPI_ name, and
// call the PMPI_ one.
func entries(b *bytes.Buffer, lib *library) {
	fmt.Fprintf(b, "/* %s */\n", notice)
	for _, f := range lib.functions {
		var names []string
		for _, p := range f.Params {
			names = append(names, p.Name)
		}
		switch arguments := strings.Join(names, ", "); {
		case lib.inC[f.Name]:
		case conversion(f):
			fmt.Fprintf(b, "\n%s { return (%s)(intptr_t)%s; }", f.Prototype("PMPI_"), f.CType(f.Returns), arguments)
		default:
			fmt.Fprintf(b, "\n%s { return go_%s(%s); }", f.Prototype("PMPI_"), f.Name, arguments)
		}
		fmt.Fprintf(b, "\n%s __attribute__((weak, alias(\"PMPI_%s\")));\n", f.Prototype("MPI_"), f.Name)
	}
}

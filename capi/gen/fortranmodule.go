package main

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/capi/table"
)

// statement writes a line that is valid in both source forms.
func statement(b *bytes.Buffer, format string, args ...any) {
	line := "      " + fmt.Sprintf(format, args...)
	if len(line) > 72 {
		panic("too long for fixed form: " + line)
	}
	fmt.Fprintln(b, line)
}

func parameter(b *bytes.Buffer, typ, name string, value any) {
	statement(b, "%s MPI_%s", typ, name)
	statement(b, "PARAMETER (MPI_%s=%v)", name, value)
}

// fortranHeader writes mpif.h.
func fortranHeader(b *bytes.Buffer, lib *library) {
	fmt.Fprintf(b, "! Parley's header for Fortran, in fixed or free form.\n! %s\n", notice)
	numbers(b, lib)
	classic.constants(b, lib)
	for _, f := range classic.procedures() {
		if f.Returns != "" {
			statement(b, "%s MPI_%s, PMPI_%[2]s", strings.ToUpper(f.fortranType(f.Returns)), strings.ToUpper(f.Name))
			statement(b, "EXTERNAL MPI_%s, PMPI_%[1]s", strings.ToUpper(f.Name))
		}
	}
}

// numbers writes the constants that are the same in both dialects.
func numbers(b *bytes.Buffer, lib *library) {
	for _, kind := range []string{"ADDRESS", "OFFSET", "COUNT"} {
		parameter(b, "INTEGER", kind+"_KIND", 8)
	}
	parameter(b, "INTEGER", "INTEGER_KIND", 4)
	parameter(b, "LOGICAL", "SUBARRAYS_SUPPORTED", ".FALSE.")
	parameter(b, "LOGICAL", "ASYNC_PROTECTS_NONBLOCKING", ".FALSE.")
	for i, name := range []string{"HVECTOR", "HINDEXED", "STRUCT"} {
		parameter(b, "INTEGER", "COMBINER_"+name+"_INTEGER", -1-i) // old source names these, but no datatype has them
	}
	for _, c := range lib.constants {
		field, ofStatus := strings.CutPrefix(c.Name, "F_")
		switch {
		case strings.HasPrefix(c.Name, "T_"):
		case field == "STATUS_SIZE":
			parameter(b, "INTEGER", field, c.Value)
		case ofStatus:
			parameter(b, "INTEGER", field, c.Value+1)
		case c.Type == "int" || c.Type == "macro":
			parameter(b, "INTEGER", c.Name, c.Value)
		case c.Type == "MPI_Offset":
			parameter(b, "INTEGER(KIND=MPI_OFFSET_KIND)", c.Name, c.Value)
		}
	}
}

// constants writes the handles, the predefined callbacks and the sentinels.
func (d dialect) constants(b *bytes.Buffer, lib *library) {
	for _, c := range lib.constants {
		kind := table.Kind(strings.TrimPrefix(c.Type, "MPI_"))
		callback, isPointer := strings.CutSuffix(c.Type, " *")
		switch {
		case kind.Handle() && d == classic:
			parameter(b, "INTEGER", c.Name, c.Value)
		case kind.Handle():
			fmt.Fprintf(b, "      TYPE(%s), PARAMETER :: MPI_%s = %[1]s(%[3]d)\n", c.Type, c.Name, c.Value)
		case !isPointer || !strings.Contains(callback, "_function"):
		case d == classic && !strings.HasSuffix(callback, "_c"):
			statement(b, "EXTERNAL MPI_%s", c.Name)
		case d == modern && callback != "MPI_Copy_function" && callback != "MPI_Delete_function":
			fmt.Fprintf(b, "      PROCEDURE(%s) :: MPI_%s\n", callback, c.Name)
		}
	}
	for _, s := range sentinels {
		declaration := s.classic
		if d == modern {
			declaration = cmp.Or(s.modern, s.classic)
		}
		statement(b, "%s", strings.Replace(declaration, "%", "MPI_"+s.name, 1))
		statement(b, "COMMON /PARLEY_%s/ MPI_%[1]s", s.name)
	}
}

// baseModule writes what modules mpi and mpi_f08 share, so that a program may mix them.
func baseModule(b *bytes.Buffer, lib *library) {
	fmt.Fprintf(b, "! %s\nmodule parley_mpi_base\nimplicit none\n", notice)
	numbers(b, lib)
	b.WriteString(`type, bind(c) :: MPI_Status
  integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR
  integer, private :: internal(MPI_STATUS_SIZE - 3)
end type
`)
	var bodies strings.Builder
	for _, h := range table.Handles {
		fmt.Fprintf(b, "type, bind(c) :: MPI_%s\n  integer :: MPI_VAL\nend type\n", h)
		for _, op := range []string{"eq", "ne"} {
			fmt.Fprintf(b, "private :: %s_%s\ninterface operator(.%[2]s.)\n  module procedure %[1]s_%[2]s\nend interface\n", h, op)
			fmt.Fprintf(&bodies, `elemental logical function %s_%s(a, b)
  type(MPI_%[1]s), intent(in) :: a, b
  %[1]s_%[2]s = a%%MPI_VAL .%[2]s. b%%MPI_VAL
end function
`, h, op)
		}
	}
	fmt.Fprintf(b, "contains\n%send module\n", &bodies)
}

// module writes module mpi or mpi_f08. It has only interfaces: the procedures are in C.
func (d dialect) module(b *bytes.Buffer, lib *library) {
	name := "mpi"
	if d == modern {
		name = "mpi_f08"
	}
	fmt.Fprintf(b, `! %s
module %s
use, intrinsic :: iso_c_binding, only: c_ptr
use parley_mpi_base
implicit none
private :: c_ptr
`, notice, name)
	for _, f := range table.Fortran() {
		if d == modern && f.Chapter == callbacks {
			fmt.Fprintf(b, "abstract interface\n%send interface\n", procedure{f, d}.body("MPI_"+f.Name))
		}
	}
	d.constants(b, lib)
	all := d.procedures()
	for _, prefix := range []string{"MPI_", "PMPI_"} {
		seen := make(map[string]bool)
		for _, f := range all {
			// A twin that only turns addresses into counts is its sibling over again.
			signature := strings.ReplaceAll(f.body(f.generic()), "MPI_COUNT_KIND", "MPI_ADDRESS_KIND")
			if f.Chapter == removed || seen[signature] {
				continue
			}
			seen[signature] = true
			generic, bodies := "", f.body(prefix+f.specific())
			if g, ok := f.withPointer(); ok {
				generic, bodies = prefix+f.Name, bodies+g.body(prefix+g.Name)
			} else if d == modern {
				generic = prefix + f.generic()
			}
			fmt.Fprintf(b, "interface %s\n%send interface\n", generic, bodies)
		}
	}
	b.WriteString("end module\n")
}

var imported = regexp.MustCompile(`\bMPI_\w+|\bc_ptr\b`)

// body returns the interface body of f, under a name.
func (f procedure) body(name string) string {
	var names, lines []string
	for _, p := range f.dummies() {
		names, lines = append(names, p.Name), append(lines, f.declare(p))
	}
	unit := "subroutine"
	switch {
	case f.Returns != "":
		unit, lines = "function", append(lines, f.fortranType(f.Returns)+" :: outcome")
	case f.Chapter == callbacks || !f.hasIerror():
	case f.dialect == modern:
		names, lines = append(names, "ierror"), append(lines, "integer, optional, intent(out) :: ierror")
	default:
		names, lines = append(names, "ierror"), append(lines, "integer, intent(out) :: ierror")
	}
	head := fmt.Sprintf("%s %s(%s)", unit, name, strings.Join(names, ", "))
	if f.Returns != "" {
		head += " result(outcome)"
	}
	if imports := imported.FindAllString(strings.Join(lines, "\n"), -1); imports != nil {
		slices.Sort(imports)
		lines = slices.Insert(lines, 0, "import :: "+strings.Join(slices.Compact(imports), ", "))
	}
	return fmt.Sprintf("  %s\n    %s\n  end %s\n", head, strings.Join(lines, "\n    "), unit)
}

// declare returns the declaration of a dummy argument.
//
// No output is INTENT(OUT), which would let the compiler discard the value of one that
// a call leaves alone. Buffers are TARGETs, or it would assume that no later call uses them.
func (f procedure) declare(p table.Param) string {
	intent := ", intent(in)"
	if p.Out {
		intent = ", intent(inout)"
	}
	switch {
	case f.Chapter == callbacks && choice(p):
		return "type(c_ptr), value :: " + p.Name
	case f.Chapter == callbacks:
		intent = ""
	case p.Kind.Callback() && f.dialect == classic:
		return "external :: " + p.Name
	case p.Kind.Callback():
		return fmt.Sprintf("procedure(%s) :: %s", f.CType(p.Kind), p.Name)
	case f.dialect == classic && (choice(p) && p.Kind != "descriptor" || p.Name == "buffer_addr"):
		return fmt.Sprintf("!GCC$ ATTRIBUTES NO_ARG_CHECK :: %s\n    type(*), target :: %[1]s(*)", p.Name)
	case choice(p):
		if p.Out || p.Kind == "address" || p.Name == "location" {
			intent = ""
		}
		if f.lasting() {
			intent += ", asynchronous"
		}
		return fmt.Sprintf("type(*), target%s :: %s(..)", intent, p.Name)
	}
	var shape []string
	switch {
	case p.Kind == "integers" || p.Kind == "Status" && f.fortranType(p.Kind) == "integer":
		shape = []string{"MPI_STATUS_SIZE"}
	case p.Kind == "range":
		shape = []string{"3"}
	case p.Kind == "argvs":
		shape = []string{"count"}
	}
	if p.Array() || p.Kind == "argv" || p.Kind == "argvs" || p.Kind == "strings" {
		shape = append(shape, "*")
	}
	if shape != nil {
		p.Name += "(" + strings.Join(shape, ", ") + ")"
	}
	return f.fortranType(p.Kind) + intent + " :: " + p.Name
}

func (f procedure) fortranType(k table.Kind) string {
	typed := f.dialect == modern || f.Chapter == handwritten || strings.HasSuffix(f.Name, "_cptr") && k == "pointer"
	switch c := f.CType(k); {
	case typed && (k.Handle() || k == "Status"):
		return "type(" + c + ")"
	case typed && k == "pointer":
		return "type(c_ptr)"
	case k == "logical" || k == "truth":
		return "logical"
	case strings.HasPrefix(c, "char"):
		return "character(len=*)"
	case c == "double":
		return "real(kind=8)"
	case c == "MPI_Aint" || c == "void":
		return "integer(kind=MPI_ADDRESS_KIND)"
	case c == "MPI_Offset":
		return "integer(kind=MPI_OFFSET_KIND)"
	case c == "MPI_Count":
		return "integer(kind=MPI_COUNT_KIND)"
	}
	return "integer"
}

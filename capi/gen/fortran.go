package main

import (
	"slices"
	"strings"

	"github.com/parley-mpi/parley/capi/table"
)

// A dialect is one of the standard's two sets of Fortran procedures.
type dialect bool

const (
	classic dialect = false // mpif.h and module mpi: handles are INTEGERs, and buffers bare addresses
	modern  dialect = true  // module mpi_f08: handles have types, and buffers descriptors
)

// The chapters of table/fortran.txt.
const (
	handwritten = "Fortran" // fortran/library.c defines these
	removed     = "Removed"
	callbacks   = "Callbacks"
)

// firstAttributes are the calls of MPI-1, in which an attribute is an INTEGER.
var firstAttributes = []string{"Keyval_create", "Keyval_free", "Attr_put", "Attr_get", "Attr_delete"}

// A procedure is a function as a dialect has it.
type procedure struct {
	table.Function
	dialect dialect
}

// procedures returns those of d, in the order of the table.
func (d dialect) procedures() (all []procedure) {
	for _, f := range table.Fortran() {
		first := slices.Contains(firstAttributes, f.Name)
		switch {
		case f.Chapter == "Tools" || f.Chapter == callbacks || conversion(f):
		case d == classic && f.Large, d == modern && (first || f.Chapter == removed):
		default:
			f.Params = slices.Clone(f.Params)
			for i, p := range f.Params {
				switch {
				case first && (p.Kind == "attribute" || p.Kind == "state"):
					f.Params[i].Kind = "short"
				case p.Name == "logical_true" || p.Name == "logical_false":
					f.Params[i].Kind = "truth"
				}
			}
			all = append(all, procedure{f, d})
		}
	}
	return all
}

// dummies returns the parameters that Fortran has, less ierror.
func (f procedure) dummies() []table.Param {
	return slices.DeleteFunc(slices.Clone(f.Params), func(p table.Param) bool { return p.Name == "argc" || p.Name == "argv" && f.Name != "Comm_spawn" })
}

func (f procedure) hasIerror() bool { return f.Returns == "" && !f.Variadic && f.Name != "F_sync_reg" }

func (f procedure) has(is func(table.Param) bool) bool { return slices.ContainsFunc(f.Params, is) }

func choice(p table.Param) bool {
	return p.Kind == "buffer" || p.Kind == "address" || p.Kind == "descriptor"
}

// specific returns the name that the standard gives f for the linker, without a prefix.
func (f procedure) specific() string {
	switch {
	case f.dialect == classic:
		return f.Name
	case f.has(choice):
		return f.Name + "_f08ts"
	}
	return f.Name + "_f08"
}

// generic returns the name by which a program calls f, without a prefix.
func (f procedure) generic() string {
	if f.has(func(p table.Param) bool { return p.Kind.Callback() }) {
		return f.Name // a compiler cannot tell the twins apart
	}
	return strings.TrimSuffix(f.Name, "_c")
}

// withPointer returns the form of f that module mpi has for a TYPE(C_PTR), if any.
func (f procedure) withPointer() (procedure, bool) {
	ok := f.dialect == classic && f.has(func(p table.Param) bool { return p.Name == "baseptr" })
	f.Name += "_cptr"
	return f, ok
}

// lasting reports whether f goes on using its buffers after it has returned.
func (f procedure) lasting() bool {
	return f.Chapter == "One-sided" || strings.HasSuffix(f.Base, "_begin") || f.has(func(p table.Param) bool { return p.Kind == "Request" })
}

// A sentinel is a variable whose address has a meaning. Each is a common block of its
// own, so that the linker makes the program's and the library's one.
type sentinel struct {
	name            string
	bytes           int
	classic, modern string // declarations, with % for the name
}

var sentinels = []sentinel{
	{"BOTTOM", 4, "INTEGER %", ""},
	{"IN_PLACE", 4, "INTEGER %", ""},
	{"BUFFER_AUTOMATIC", 4, "INTEGER %", "INTEGER, TARGET :: %"},
	{"ERRCODES_IGNORE", 4, "INTEGER %(1)", ""},
	{"UNWEIGHTED", 4, "INTEGER %(1)", ""},
	{"WEIGHTS_EMPTY", 4, "INTEGER %(1)", ""},
	{"ARGV_NULL", 1, "CHARACTER %(1)", ""},
	{"ARGVS_NULL", 1, "CHARACTER %(1,1)", ""},
	{"STATUS_IGNORE", 32, "INTEGER %(MPI_STATUS_SIZE)", "TYPE(MPI_Status) %"},
	{"STATUSES_IGNORE", 32, "INTEGER %(MPI_STATUS_SIZE,1)", "TYPE(MPI_Status) %(1)"},
}

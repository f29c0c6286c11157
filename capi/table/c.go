package table

import (
	"cmp"
	"strings"
)

// cTypes has the C type of each kind, and if that differs, the one in a twin.
var cTypes = map[Kind][2]string{
	"": {"int"}, "int": {"int"}, "rank": {"int"}, "tag": {"int"}, "index": {"int"}, "logical": {"int"},
	"weight": {"int"}, "range": {"int"}, "argc": {"int"}, "double": {"double"},
	"aint": {"MPI_Aint"}, "offset": {"MPI_Offset"}, "large": {"MPI_Count"},
	"count": {"int", "MPI_Count"}, "displ": {"int", "MPI_Aint"}, "bytes": {"MPI_Aint", "MPI_Count"},
	"buffer": {"void"}, "address": {"void"}, "pointer": {"void"}, "attribute": {"void"}, "state": {"void"},
	"string": {"char"}, "strings": {"char **"}, "argv": {"char **"}, "argvs": {"char ***"},
	"User_function":               {"MPI_User_function", "MPI_User_function_c"},
	"Datarep_conversion_function": {"MPI_Datarep_conversion_function", "MPI_Datarep_conversion_function_c"},
}

// CType returns the C type that a value of kind k has in f. For a buffer, a string
// or a callback, that is the type pointed to.
func (f Function) CType(k Kind) string {
	types, ok := cTypes[k]
	switch {
	case !ok:
		return "MPI_" + string(k)
	case f.Large:
		return cmp.Or(types[1], types[0])
	}
	return types[0]
}

// Prototype returns the C declaration of f, with a prefix to its name.
func (f Function) Prototype(prefix string) string {
	var params []string
	for _, p := range f.Params {
		params = append(params, f.declare(p))
	}
	if f.Variadic {
		params = append(params, "...")
	}
	return f.CType(f.Returns) + " " + prefix + f.Name + "(" + cmp.Or(strings.Join(params, ", "), "void") + ")"
}

func (f Function) declare(p Param) string {
	t := f.CType(p.Kind)
	readOnly := t
	if !p.Out {
		readOnly = "const " + t
	}
	switch {
	case strings.HasSuffix(t, "*"):
		return t + p.Name
	case p.Kind == "range":
		return t + " " + p.Name + "[][3]"
	case p.Kind == "buffer" || p.Kind == "string" || p.Kind == "Status" || p.Kind == "weight":
		return readOnly + " *" + p.Name // not an array, since compilers warn of the sentinels
	case p.Array():
		return readOnly + " " + p.Name + "[]"
	case p.Out || t == "void" || p.Kind.Callback():
		return t + " *" + p.Name
	}
	return t + " " + p.Name
}

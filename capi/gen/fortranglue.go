package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/capi/table"
)

// cSentinels writes the common blocks. No compiler aligns one more strictly.
func cSentinels(b *bytes.Buffer, _ *library) {
	fmt.Fprintf(b, "/* %s */\n", notice)
	for _, s := range sentinels {
		fmt.Fprintf(b, "_Alignas(64) char parley_%s_[%d] = {0};\n", strings.ToLower(s.name), s.bytes)
	}
}

// procedures writes the Fortran procedures, in C. Each calls the C function with its own
// prefix, so a tool for C sees every call that a program makes, and none that a tool makes.
func procedures(b *bytes.Buffer, lib *library) {
	fmt.Fprintf(b, "/* %s */\n", notice)
	for _, prefix := range []string{"MPI_", "PMPI_"} {
		symbols := make(map[string]string) // by their code, which the dialects often share
		for _, f := range append(classic.procedures(), modern.procedures()...) {
			name := symbol(prefix + f.specific())
			if f.Chapter == handwritten {
				fmt.Fprintf(b, "ALIAS(%s, own_%s);\n", name, strings.ToLower(f.Name))
				continue
			}
			code := newBridge(f, lib).code(prefix)
			if first, ok := symbols[code]; ok {
				fmt.Fprintf(b, "ALIAS(%s, %s);\n", name, first)
				continue
			}
			symbols[code] = name
			result := "void"
			if f.Returns != "" {
				result = f.CType(f.Returns)
			}
			fmt.Fprintf(b, "\n%s %s%s", result, name, code)
			if g, ok := f.withPointer(); ok {
				fmt.Fprintf(b, "ALIAS(%s, %s);\n", symbol(prefix+g.Name), name)
			}
		}
	}
}

// symbol returns gfortran's name for an external procedure.
func symbol(name string) string { return strings.ToLower(name) + "_" }

// A bridge is the parts of the code round one call of a C function from Fortran.
// Their formats have @ for the name of the parameter in hand. The functions that
// they call are in the folder fortran.
type bridge struct {
	procedure
	name string // of the parameter in hand

	types                    map[string]string // what each dummy points to, if not its C type
	lengths                  []string          // of strings, which gfortran passes last
	before, arguments, after []string
	refusals                 []string // conditions under which an array section is of no use
}

func newBridge(f procedure, lib *library) *bridge {
	r := &bridge{procedure: f, types: make(map[string]string)}
	for i := 0; i < len(f.Params); i++ {
		p := f.Params[i]
		r.name = p.Name
		switch {
		case !slices.Contains(f.dummies(), p):
			r.pass("0")
		case p.Kind == "argv" || p.Kind == "argvs" || p.Kind == "strings" || strings.HasPrefix(string(p.Kind), "Datarep_"):
			if lib.provides(f.Function) {
				panic("no conversion from Fortran for " + p.Name + " of " + f.Name)
			}
			r.points("void")
			r.pass("((void)@, NULL)")
		case choice(p):
			i += r.buffer(p, f.Params[i+1:])
		case p.Kind.Handle() || p.Kind == "short" && p.Name != "attribute_val":
			r.widen(p)
		case p.Kind == "string":
			r.text(p)
		case p.Kind.Callback():
			r.callback(p)
		default:
			r.value(p)
		}
	}
	return r
}

func (r *bridge) add(list *[]string, format string, args ...any) {
	*list = append(*list, strings.ReplaceAll(fmt.Sprintf(format, args...), "@", r.name))
}

func (r *bridge) pass(format string, args ...any)  { r.add(&r.arguments, format, args...) }
func (r *bridge) first(format string, args ...any) { r.add(&r.before, format, args...) }
func (r *bridge) then(format string, args ...any)  { r.add(&r.after, format, args...) }
func (r *bridge) points(to string)                 { r.types[r.name] = to }

// buffer passes a choice buffer, and returns how many of the next parameters went with it.
func (r *bridge) buffer(p table.Param, next []table.Param) int {
	if r.dialect == classic {
		r.pass("choice(@)")
		return 0
	}
	r.points("const struct descriptor")
	// Elsewhere in a collective, a count is not that of the whole buffer, or an operation needs the datatype.
	counted := len(next) > 1 && next[0].Kind == "count" && next[1].Kind == "Datatype" && (r.Chapter != "Collectives" || r.Base == "Bcast")
	switch {
	case r.Name == "Get_address" || strings.HasSuffix(r.Name, "_end") || r.Chapter == "One-sided" && !counted && p.Kind == "buffer":
		r.pass("choice(@->base)") // at most the first element matters
	case counted:
		r.types[next[1].Name] = "int"
		r.first("struct view @_ = view(@, *%s, HANDLE(Datatype, *%s), %t);", next[0].Name, next[1].Name, r.lasting())
		if r.lasting() {
			r.add(&r.refusals, "@_.how == REFUSED")
		}
		r.pass("@_.base, @_.count, @_.datatype")
		r.then("drop_view(@, &@_, %t);", p.Out)
		return 2
	case r.lasting() || p.Kind == "address":
		r.add(&r.refusals, "!contiguous(@)")
		r.pass("choice(@->base)")
	default:
		r.first("void *@_ = gather(@);")
		r.pass("choice(@_)")
		r.then("scatter(@, @_, %t);", p.Out)
	}
	return 0
}

// widen passes INTEGERs that are words in C.
func (r *bridge) widen(p table.Param) {
	r.points("int")
	c := r.CType(p.Kind)
	if p.Kind == "short" {
		c = "MPI_Aint"
	}
	switch {
	case p.Array():
		r.first("struct words @_;\n\twiden(&@_, @, %s);", r.length(p))
		r.pass("(%s *)@_.at", c)
		r.then("narrow(&@_, @, %t);", p.Out)
	case p.Out:
		r.first("%s @_ = (%[1]s)(intptr_t)*@;", c)
		r.pass("&@_")
		r.then("*@ = (int)(intptr_t)@_;")
	case p.Name == "extra_state":
		r.pass("(void *)(intptr_t)*@")
	default:
		r.pass("(%s)(intptr_t)*@", c)
	}
}

// length returns that of an array of handles.
func (r *bridge) length(p table.Param) string {
	switch {
	case p.Length != "*":
		return "*" + p.Length
	case r.Base == "Neighbor_alltoallw":
		return fmt.Sprintf("neighbor_count(HANDLE(Comm, *comm), %t)", p.Name == "sendtypes")
	case p.Name == "recvtypes":
		return "peer_count(HANDLE(Comm, *comm))"
	case r.dialect == modern:
		return "choice(sendbuf->base) == MPI_IN_PLACE ? 0 : peer_count(HANDLE(Comm, *comm))"
	}
	return "choice(sendbuf) == MPI_IN_PLACE ? 0 : peer_count(HANDLE(Comm, *comm))"
}

func (r *bridge) text(p table.Param) {
	r.add(&r.lengths, "size_t @_length")
	r.pass("@_")
	if !p.Out {
		r.first("char *@_ = trim(@, @_length, %t);", r.Chapter == "Info" || r.Chapter == "Files")
		r.then("free(@_);")
		return
	}
	room := p.Length
	if !strings.HasPrefix(room, "MPI_") {
		room = "*" + room
	}
	r.first("struct text @__ = reserve(%s);\n\tchar *@_ = @__.at;", room)
	r.then("pad(@, @_length, @__);")
}

func (r *bridge) callback(p table.Param) {
	if strings.HasPrefix(string(p.Kind), "Grequest_") {
		r.pass("call_@")
		r.points("void")
	} else {
		r.pass("@")
	}
}

// value passes whatever else has the same representation in both languages.
func (r *bridge) value(p table.Param) {
	keyed := r.has(func(p table.Param) bool { return p.Name == "attribute_val" })
	switch p.Kind {
	case "attribute", "state":
		r.points("MPI_Aint")
	case "short", "truth":
		r.points("int")
	}
	switch {
	case p.Kind == "Status" || p.Kind == "weight" || p.Name == "array_of_errcodes":
		r.pass("array(@)")
	case p.Kind == "range" || p.Kind == "truth":
		r.pass("(void *)@")
	case p.Kind == "state" && r.Name == "Grequest_start":
		r.first("struct general *@_ = general(query_fn, free_fn, cancel_fn, @);")
		r.pass("@_")
		r.then("if (code) free(@_);")
	case p.Name == "attribute_val" && p.Out:
		r.first("void *@_ = NULL;")
		r.pass("&@_")
		r.then("if (!code && *flag) *@ = attribute(*%s, @_);", r.Params[1].Name)
	case p.Name == "attribute_val" || p.Kind == "state":
		r.pass("(void *)(intptr_t)*@")
	case strings.HasSuffix(p.Name, "keyval") && keyed:
		r.pass("integer_key(*@)")
	case strings.HasSuffix(p.Name, "keyval") && !p.In:
		r.pass("@")
		r.then("if (!code) parley_fortran_keyval(*@, sizeof *extra_state);")
	case p.Name == "buffer_addr":
		r.first("void *@_ = NULL;")
		if r.pass("&@_"); r.dialect == modern {
			r.then("*(void **)@ = @_ == MPI_BUFFER_AUTOMATIC ? parley_buffer_automatic_ : @_;")
		} else {
			r.then("(void)@;") // it need not have room for an address
		}
	case p.Name == "buflen" || p.Name == "pset_len": // C counts a terminator
		r.first("int @_ = *@ + (*@ > 0 && *@ < INT_MAX);")
		r.pass("&@_")
		r.then("*@ = @_ - (@_ > 0);")
	case p.Kind == "index" && p.Array():
		r.pass("@")
		r.then("if (!code || code == MPI_ERR_IN_STATUS) count_from_one(@, *%s);", p.Length)
	case p.Kind == "index":
		r.first("*@ = MPI_UNDEFINED;")
		r.pass("@")
		r.then("count_from_one(@, 1);")
	case p.Out || p.Array():
		r.pass("@")
	default:
		r.pass("*@")
	}
}

// code returns the C definition, from its parameters on.
func (r *bridge) code(prefix string) string {
	var params []string
	for _, p := range r.dummies() {
		params = append(params, cmp.Or(r.types[p.Name], r.CType(p.Kind))+" *"+p.Name)
	}
	callee := prefix + r.Name
	if r.Chapter == removed {
		if callee = prefix + r.Base; r.Base == r.Name {
			callee = "MPI_" + r.Name // mpi.h defines it
		}
	}
	call := fmt.Sprintf("%s(%s)", callee, strings.Join(r.arguments, ", "))
	if r.refusals != nil {
		call = fmt.Sprintf("%s ? %s : %s", strings.Join(r.refusals, " || "), r.refusal(), call)
	}
	lines := []string{call + ";"}
	if r.Returns != "" {
		lines[0] = "return " + lines[0]
	} else if r.hasIerror() {
		params = append(params, "int *ierror")
		lines = slices.Concat(r.before, []string{"int code = " + lines[0]}, r.after, []string{"if (ierror) *ierror = code;"})
	}
	return fmt.Sprintf("(%s)\n{\n\t%s\n}\n", cmp.Or(strings.Join(append(params, r.lengths...), ", "), "void"), strings.Join(lines, "\n\t"))
}

// refusal returns the code that raises the error for an array section.
func (r *bridge) refusal() string {
	kind, subject := table.Kind("Comm"), "MPI_COMM_SELF"
	for _, p := range slices.Backward(r.Params) {
		if p.In && (p.Kind == "Comm" || p.Kind == "Win" || p.Kind == "File") {
			kind, subject = p.Kind, fmt.Sprintf("HANDLE(%s, *%s)", p.Kind, p.Name)
		}
	}
	return fmt.Sprintf("REFUSE(%s, %s, \"MPI_%s\")", kind, subject, r.generic())
}

package report

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/trace"
)

// commandOf names a traced program, without its directory.
func commandOf(t *trace.Trace) string {
	if len(t.Command) == 0 {
		return "A trace"
	}
	return strings.Join(append([]string{path.Base(t.Command[0])}, t.Command[1:]...), " ")
}

// sourcesOf says briefly where each site is. A file has its directory only if
// another has the same name, and an unknown line is empty.
func sourcesOf(sites []trace.Site) []string {
	files, ambiguous := map[string]string{}, map[string]bool{}
	for _, s := range sites {
		name := path.Base(s.File)
		if other, seen := files[name]; seen && other != s.File {
			ambiguous[name] = true
		}
		files[name] = s.File
	}
	sources := make([]string, len(sites))
	for i, s := range sites {
		name := path.Base(s.File)
		if ambiguous[name] {
			name = path.Join(path.Base(path.Dir(s.File)), name)
		}
		switch {
		case s.File == "":
			sources[i] = shorten(s.Function)
		case s.Line == 0:
			sources[i] = shorten(cmp.Or(s.Function, name))
		default:
			sources[i] = shorten(fmt.Sprintf("%s:%d", name, s.Line))
		}
	}
	return sources
}

// site names a call in the source, as in "Recv at main.go:21".
func (v traceView) site(site int32) string {
	call := shorten(v.Trace.Sites[site].Call)
	if v.sources[site] == "" {
		return call
	}
	return call + " at " + v.sources[site]
}

// place names a part of the critical path.
func (v traceView) place(p analysis.Place) string {
	switch {
	case p.Site == analysis.Start:
		return "starting up"
	case p.Site == analysis.End:
		return "computing after the last call"
	case p.Before:
		return "computing before " + v.site(p.Site)
	}
	return v.site(p.Site)
}

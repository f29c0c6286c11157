package capi

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"sync"

	"github.com/parley-mpi/parley/internal/trace"
)

// An image is what a file says of its code. A trace asks for many places, and a
// large program takes long to read.
type image struct {
	segments  []elf.ProgHeader
	functions []elf.Symbol // by address
	debugging *dwarf.Data  // nil if there is none
}

var images struct {
	sync.Mutex
	byPath map[string]*image
}

func readImage(path string) *image {
	m := new(image)
	file, err := elf.Open(path)
	if err != nil {
		return m
	}
	defer file.Close()
	for _, p := range file.Progs {
		m.segments = append(m.segments, p.ProgHeader)
	}
	symbols, _ := file.Symbols()         // a stripped file has none
	exported, _ := file.DynamicSymbols() // but may have these
	m.functions = slices.DeleteFunc(append(symbols, exported...), func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	slices.SortStableFunc(m.functions, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	m.debugging, _ = file.DWARF()
	return m
}

// symbolize describes the code at an offset in a file. Without a line, the site's
// function has an offset, and without a function it is the file.
func symbolize(path string, offset uint64) trace.Site {
	images.Lock()
	defer images.Unlock()
	m := images.byPath[path]
	if m == nil {
		if m = readImage(path); images.byPath == nil {
			images.byPath = make(map[string]*image)
		}
		images.byPath[path] = m
	}
	var pc uint64
	for _, p := range m.segments {
		if p.Type == elf.PT_LOAD && offset-p.Off < p.Filesz {
			pc = p.Vaddr + offset - p.Off
		}
	}
	name := filepath.Base(path)
	if i := sort.Search(len(m.functions), func(i int) bool { return m.functions[i].Value > pc }) - 1; i >= 0 && pc-m.functions[i].Value < m.functions[i].Size {
		name, offset = m.functions[i].Name, pc-m.functions[i].Value
	}
	if line, ok := lineOf(m.debugging, pc); ok {
		return trace.Site{Function: name, File: line.File.Name, Line: line.Line}
	}
	return trace.Site{Function: fmt.Sprintf("%s+%#x", name, offset)}
}

func lineOf(data *dwarf.Data, pc uint64) (line dwarf.LineEntry, found bool) {
	if data == nil {
		return line, false
	}
	unit, err := data.Reader().SeekPC(pc)
	if err != nil {
		return line, false
	}
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return line, false
	}
	// The sequences of a unit need not ascend, which LineReader.SeekPC assumes.
	for next := (dwarf.LineEntry{}); lines.Next(&next) == nil; line = next {
		if line.File != nil && !line.EndSequence && line.Address <= pc && pc < next.Address {
			return line, true
		}
	}
	return line, false
}

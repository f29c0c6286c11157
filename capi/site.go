package capi

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unsafe"
)

// present is the frame of the call in progress, or 0. A report reads it without a lock, and the call
// may have returned, so all that it leads to is read through the kernel, which cannot crash.
var present address

var ownMemory = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/self/mem") })

// peek returns the word at a, or 0.
func peek(a address) address {
	var word [8]byte
	if memory, err := ownMemory(); err == nil {
		_, _ = memory.ReadAt(word[:], int64(a)) // which leaves zeros if it fails
	}
	return address(binary.NativeEndian.Uint64(word[:]))
}

// maxBindingDepth is how many frames of the C and Fortran libraries a call may pass through.
const maxBindingDepth = 8

const unknownPlace = "an unknown place"

// locate returns the program's present call, and where it was made, as far as they are known.
func locate() (call, place string) {
	f := present
	index := peek(f + address(unsafe.Offsetof(frame{}.function)))
	if f == 0 || index >= address(len(calls)) || othersMayCall() {
		return "", unknownPlace
	}
	return calls[index].name, placeOfCall(peek(f + address(unsafe.Offsetof(frame{}.caller))))
}

// placeOfCall returns where the program has called the library's function with this frame pointer.
func placeOfCall(fp address) string {
	for range maxBindingDepth {
		// A frame pointer points to the caller's, which the return address follows.
		if place := placeOf(peek(fp+wordSize) - 1); place != "" {
			return place
		}
		fp = peek(fp)
	}
	return unknownPlace
}

var places sync.Map // by address

// placeOf describes an instruction, unless it is in an MPI library.
func placeOf(pc address) string {
	place, ok := places.Load(pc)
	if !ok {
		place = ""
		if path, offset := mapped(pc); path != "" && !strings.HasPrefix(filepath.Base(path), "libmpi") {
			place = symbolize(path, offset)
		}
		places.Store(pc, place)
	}
	return place.(string)
}

// mapped returns the file whose memory a is in, and where.
func mapped(a address) (path string, offset uint64) {
	maps, _ := os.ReadFile("/proc/self/maps") // without which nothing is found
	for line := range strings.Lines(string(maps)) {
		var low, high address
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &low, &high, new(string), &offset)
		if slash := strings.IndexByte(line, '/'); err == nil && slash >= 0 && low <= a && a < high {
			return strings.TrimSpace(line[slash:]), offset + uint64(a-low)
		}
	}
	return "", 0
}

// symbolize returns the line of the code at an offset in a file, or else its function, or else that offset.
func symbolize(path string, offset uint64) string {
	place := fmt.Sprintf("%s+%#x", filepath.Base(path), offset)
	file, err := elf.Open(path)
	if err != nil {
		return place
	}
	defer file.Close()
	var pc uint64
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD && offset-p.Off < p.Filesz {
			pc = p.Vaddr + offset - p.Off
		}
	}
	if line, ok := lineOf(file, pc); ok {
		return fmt.Sprintf("%s:%d", filepath.Base(line.File.Name), line.Line)
	}
	symbols, _ := file.Symbols() // a stripped file has none
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && pc-s.Value < s.Size {
			return fmt.Sprintf("%s+%#x", s.Name, pc-s.Value)
		}
	}
	return place
}

func lineOf(file *elf.File, pc uint64) (line dwarf.LineEntry, found bool) {
	data, err := file.DWARF()
	if err != nil {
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

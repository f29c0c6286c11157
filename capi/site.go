package capi

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unsafe"

	"github.com/parley-mpi/parley/internal/trace"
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
			site := symbolize(path, offset)
			if place = site.Function; site.Line > 0 {
				place = fmt.Sprintf("%s:%d", filepath.Base(site.File), site.Line)
			}
		}
		places.Store(pc, place)
	}
	return place.(string)
}

// resolve is the [record.Resolver]. It passes over only the libraries that are known
// to keep frame pointers.
func resolve(pc uintptr) (site trace.Site, outside bool) {
	path, offset := mapped(address(pc) - 1)
	switch library, _, _ := strings.Cut(filepath.Base(path), "."); {
	case library == "libmpi_abi" || library == "libmpifort_abi":
		return site, false
	case path == "":
		return site, true
	}
	return symbolize(path, offset), true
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

package fileio

import (
	"os"
	"runtime/debug"
)

// Use makes file the storage. Spread means that ranks on other hosts use it too.
func (f *File) Use(file *os.File, spread, writeOnly bool) {
	if f.Storage = file; coherent(file) {
		f.mappable = file
	} else if spread {
		f.Storage = acrossHosts(file, writeOnly)
	}
}

// Local reports whether the file is known to be on a file system of this host.
func (f *File) Local() bool { return f.mappable != nil }

// worthMapping reports whether so many pieces within span bytes take longer to
// write one by one than through a mapping.
func (f *File) worthMapping(pieces, span int) bool {
	const callsToMap, callsPerPage = 16, 2
	return f.mappable != nil && pieces > callsToMap+callsPerPage*span/os.Getpagesize()
}

// storeMapped has store write pieces straight into the bytes of the file from low
// up to high, which unlike sieving is safe while others write the gaps. Last is
// the last byte of the last piece. If it reports failure, the caller must write
// the pieces by system calls, which tell what is wrong, if anything is.
func (f *File) storeMapped(low, high int, last []byte, store func(window []byte)) (stored bool) {
	// A mapping cannot extend the file, and Truncate might cut what others write.
	if _, err := f.transfer(true, last, high-1); err != nil {
		return false
	}
	// A full disk is a memory fault, as is a file that has been cut meanwhile.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if _, fault := cause.(interface{ Addr() uintptr }); !fault {
				panic(cause)
			}
		}
	}()
	skip := low % os.Getpagesize()
	return mapped(f.mappable, low-skip, skip+high-low, func(memory []byte) { store(memory[skip:]) }) == nil
}

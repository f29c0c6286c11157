//go:build linux && (amd64 || arm64)

// Lib is package capi as an archive, which the Makefile links with c/library.c.
// Every call crosses from C to Go through parley_serve.
package main

/*
#include <stdint.h>

// Weak, so that this package also builds alone.
extern const char parley_services[] __attribute__((weak));

static inline uintptr_t services(void) { return (uintptr_t)parley_services; }

static inline int call(uintptr_t f, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t g, uintptr_t h)
{
	return ((int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))f)(a, b, c, d, e, g, h);
}
*/
import "C"

import "github.com/parley-mpi/parley/capi"

type word = C.uintptr_t

//export parley_serve
func parley_serve(frame C.uintptr_t) { capi.Serve(uintptr(frame)) }

//export parley_fortran_keyval
func parley_fortran_keyval(keyval, bytes C.int) { capi.FortranKeyval(int(keyval), int(bytes)) }

//export parley_fortran_is_datatype
func parley_fortran_is_datatype(handle C.uintptr_t) bool { return capi.IsDatatype(uintptr(handle)) }

func init() {
	capi.Link(uintptr(C.services()), func(f uintptr, a [7]uintptr) int {
		return int(C.call(word(f), word(a[0]), word(a[1]), word(a[2]), word(a[3]), word(a[4]), word(a[5]), word(a[6])))
	})
}

func main() {}

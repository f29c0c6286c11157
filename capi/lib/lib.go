//go:build linux && (amd64 || arm64)

// Lib is package capi as an archive, which the Makefile links with c/library.c.
// Every call crosses from C to Go through the one function that it exports.
package main

/*
#include <stdint.h>

// Weak, so that this package also builds alone.
extern const char parley_services[] __attribute__((weak));

static inline uintptr_t services(void) { return (uintptr_t)parley_services; }

static inline int call(uintptr_t f, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t g)
{
	return ((int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))f)(a, b, c, d, e, g);
}
*/
import "C"

import "github.com/parley-mpi/parley/capi"

type word = C.uintptr_t

//export parley_serve
func parley_serve(frame C.uintptr_t) { capi.Serve(uintptr(frame)) }

func init() {
	capi.Link(uintptr(C.services()), func(f uintptr, a [6]uintptr) int {
		return int(C.call(word(f), word(a[0]), word(a[1]), word(a[2]), word(a[3]), word(a[4]), word(a[5])))
	})
}

func main() {}

//go:build linux || darwin

// Package guard gives tests memory between pages that fault, so that a kernel
// which reads or writes past its operands crashes.
//
// Invariant: a slice covers only the accessible pages, and T has no pointers.
package guard

import (
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// Make returns at least n zeros that reach from one faulting page to another.
// They last as long as the test.
func Make[T any](t testing.TB, n int) []T {
	t.Helper()
	var zero T
	page, size := os.Getpagesize(), int(unsafe.Sizeof(zero))
	length := max(1, (n*size+page-1)/page) * page
	all, err := syscall.Mmap(-1, 0, length+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(all) })
	inner := all[page : page+length]
	if err := syscall.Mprotect(inner, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&inner[0])), length/size)
}

// AtEachEnd calls f twice: cut gives the first n elements of x, and then the last n.
func AtEachEnd[T any](f func(cut func(x []T, n int) []T)) {
	f(func(x []T, n int) []T { return x[:n:n] })
	f(func(x []T, n int) []T { return x[len(x)-n:] })
}

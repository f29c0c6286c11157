package capi

import "sync"

// A function is the address of one in C.
type function address

// services are what this package needs of C. They must agree with c/library.c.
type services struct {
	flush   function // writes what C's streams hold
	affords function // whether the system would grant so many bytes; Go cannot survive a refusal
	reduce  function // applies an operation to a foreign datatype, if it is defined on that
	environ address  // of C's variable
	answers *answers
}

var (
	host  *services
	enter func(f uintptr, args [7]uintptr) int
)

// Link gives the package the address of its services, and the means to call a C function
// of up to seven integers or pointers.
func Link(table uintptr, call func(f uintptr, args [7]uintptr) int) {
	host, enter = at[services](address(table)), call
}

// A scratch is memory that a callback may read and write. Unlike a stack, it stays put.
type scratch [7]address

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) at(i int) address { return addressOf(s[i:]) }

// run calls f, and returns its int, if it has one.
func (f function) run(args ...address) int {
	var words [7]uintptr
	for i, a := range args {
		words[i] = uintptr(a)
	}
	return enter(uintptr(f), words)
}

// call is run for a function that returns an error code.
func (f function) call(args ...address) error {
	if code := f.run(args...); code != 0 {
		return class(code)
	}
	return nil
}

// callFortran calls a subroutine that takes these words by reference, and then an error
// code. It returns the words as the subroutine has left them.
func (f function) callFortran(args ...address) (after scratch, err error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	*s = scratch{}
	var references scratch
	for i := range references {
		references[i] = s.at(i)
	}
	copy(s[:], args)
	f.run(references[:]...)
	if code := int32(s[len(args)]); code != 0 {
		err = class(code)
	}
	return *s, err
}

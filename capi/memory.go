package capi

import (
	"math"
	"unsafe"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// Invariant: whatever C passes stays an integer until it is known to be memory, since
// Go stops at a pointer below 4096, as handles and sentinels are. The C program
// vouches for the memory, as the standard requires.

// An address is a pointer of C's.
type address uintptr

const wordSize = 8

func (a address) pointer() unsafe.Pointer { return unsafe.Add(nil, a) }

// at returns the T at a.
func at[T any](a address) *T { return (*T)(a.pointer()) }

// array returns the n values at a, or none if a is null or n is negative.
func array[T any](a address, n int) []T {
	if n <= 0 || a < firstHandle {
		return nil
	}
	return unsafe.Slice(at[T](a), n)
}

// addressOf returns the address of memory that is not on a stack.
func addressOf[T any](x []T) address { return address(unsafe.Pointer(unsafe.SliceData(x))) }

// A text is a C string.
type text address

func (t text) String() string {
	n := 0
	for *at[byte](address(t) + address(n)) != 0 {
		n++
	}
	return string(array[byte](address(t), n))
}

// put stores as much of s as fits, with its terminator, in room bytes. It returns the
// length of that.
func (t text) put(s string, room int) int {
	memory := array[byte](address(t), min(room, len(s)+1))
	if memory == nil {
		return 0
	}
	n := copy(memory[:len(memory)-1], s)
	memory[n] = 0
	return n
}

// ints is a C array of int, or if it is wide, of MPI_Aint or MPI_Count.
type ints struct {
	address address
	wide    bool
}

func (v ints) at(i int) int {
	if v.wide {
		return *at[int](v.address + address(8*i))
	}
	return int(*at[int32](v.address + address(4*i)))
}

func (v ints) set(i, value int) {
	if v.wide {
		*at[int](v.address + address(8*i)) = value
	} else {
		*at[int32](v.address + address(4*i)) = narrow(value)
	}
}

// narrow returns n as a C int, which is MPI_UNDEFINED if n is too large or Undefined.
func narrow(n int) int32 {
	if n == mpi.Undefined || n > math.MaxInt32 || n < math.MinInt32 {
		return abi.UNDEFINED
	}
	return int32(n)
}

// appendTo appends the first n values, or none if the array is null.
func (v ints) appendTo(values []int, n int) []int {
	if v.wide {
		return append(values, array[int](v.address, n)...)
	}
	for _, value := range array[int32](v.address, n) {
		values = append(values, int(value))
	}
	return values
}

// get returns the first n values.
func (v ints) get(n int) ([]int, error) {
	values := v.appendTo([]int{}, n)
	if len(values) != n {
		return nil, errorf(abi.ERR_ARG, "there is no array of %d values at %#x", n, v.address)
	}
	return values, nil
}

// put stores as many values as there is room for, unless the array is null or a sentinel.
func (v ints) put(values []int, room int) {
	for i := 0; i < min(len(values), room) && v.address >= firstHandle; i++ {
		v.set(i, values[i])
	}
}

// handles is a C array of them.
type handles address

func (h handles) get(n int) ([]handle, error) {
	all := array[handle](address(h), n)
	if len(all) != n {
		return nil, errorf(abi.ERR_ARG, "there is no array of %d handles at %#x", n, h)
	}
	return all, nil
}

package linalg

import "unsafe"

const cacheLine = 64

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

package capi

import (
	"math"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

// An attachment is the memory that a program has given for buffered sends. Only its
// size matters, since package mpi finds memory of its own.
type attachment struct {
	base address
	size int
}

var attached attachment // to the process

func (a *attachment) attach(limit func(int) error, base address, size int) error {
	bytes := size
	switch {
	case base == abi.BUFFER_AUTOMATIC:
		size, bytes = 0, math.MaxInt
	case size == 0:
		bytes = 1 // in which no message fits
	}
	err := limit(bytes)
	if err == nil {
		*a = attachment{base, size}
	}
	return err
}

func (a *attachment) detach(drain func() (int, error), base *address) (size int, err error) {
	if _, err = drain(); err == nil {
		*base, size, *a = a.base, a.size, attachment{}
	}
	return size, err
}

func mpiBufferAttach(base address, size int) error {
	return attached.attach(world.BufferAttach, base, size)
}
func mpiBufferDetach(base *address) (int, error) { return attached.detach(world.BufferDetach, base) }
func mpiBufferIflush() (*request, error)         { return launched(nil, world.BufferIflush(), 0) }

func mpiBufferFlush() error {
	_, err := world.BufferIflush().Wait()
	return err
}

func mpiCommAttachBuffer(c *comm, base address, size int) error {
	return c.attached.attach(c.AttachBuffer, base, size)
}

func mpiCommDetachBuffer(c *comm, base *address) (int, error) {
	return c.attached.detach(c.DetachBuffer, base)
}

func mpiCommIflushBuffer(c *comm) (*request, error) { return launched(c, c.IflushBuffer(), 0) }

func mpiCommFlushBuffer(c *comm) error {
	_, err := c.IflushBuffer().Wait()
	return err
}

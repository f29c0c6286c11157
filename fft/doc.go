// Package fft computes discrete Fourier transforms of any length, in one process
// or across the ranks of a communicator.
//
//	                          complex   real
//	1-D, local, in batches    Plan      RealPlan
//	1-D, across ranks         Plan1D
//	2-D, local or across      Plan2D    RealPlan2D
//
// Make a plan once and use it many times. Planning measures nothing, so it takes
// milliseconds, and a program gives the same results each time it runs. A plan owns
// scratch memory: it serves one goroutine at a time, and makes all that it needs by
// its first transform in each direction.
//
// Forward computes
//
//	X[k] = Σ x[j] exp(-2πi jk/n)
//
// and Inverse undoes it. So, unlike in FFTW and gonum, Inverse divides by n. Neither
// changes its source, unless that is also its destination.
//
// # Ranks
//
// Each rank holds a [Block] of a sequence's elements or of a matrix's rows, in a
// plain slice, row after row. A function that takes a communicator is collective,
// and so is each method of its plan. Their messages never meet the caller's. If an
// argument is wrong on any rank, all return the same error, and the plan can still
// be used. The error wraps [mpi.ErrMismatch] if their arguments differ, [mpi.ErrSize]
// for a size beyond memory, [mpi.ErrRoot], or [mpi.ErrArg].
//
// A nil communicator stands for the caller alone, with no need for a job.
package fft

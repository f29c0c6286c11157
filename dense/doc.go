// Package dense spreads dense matrices over the ranks of a communicator, multiplies
// them, and solves linear systems by LU factorization with partial pivoting.
//
// A [Grid] arranges the ranks in rows and columns. A [Matrix] is cut into blocks,
// which are dealt to the grid's rows and columns in turn. Vectors are plain slices,
// of which every rank holds all.
//
// Unless its comment says that it is local, every rank of the grid must make a call,
// in the same order and with the same arguments. All of them then get the same result,
// or the same error: [mpi.ErrMismatch] if their arguments differ, [mpi.ErrSize] for a
// matrix beyond memory, [mpi.ErrRoot], [ErrShape], [ErrSingular] or [ErrNotFinite].
// A grid and its matrices serve one goroutine at a time.
package dense

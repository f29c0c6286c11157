// Package sparse multiplies and solves with sparse matrices whose rows are
// spread over the ranks of a communicator.
//
// [FromRows] makes a [Matrix] from a function, [New] from entries that any rank
// may give, and [Scatter] from one of gonum's matrices or a Matrix Market file.
// Each rank then has a slice of consecutive rows; [Matrix.Bisect] deals them out
// so that less has to travel. A vector is a []float64 on each rank, with the
// elements that [Matrix.Rows] names.
//
// [Matrix.Lower] and [Matrix.Upper] prepare forward and backward substitution,
// which [Matrix.Color] makes parallel. [Matrix.CG] and [Matrix.MINRES] solve
// symmetric systems, and [Matrix.BiCGStab] and [Matrix.GMRES] any, each with a
// [Preconditioner] or without.
//
// # Calls and errors
//
// Every call that returns an error is collective: all ranks make it, in the same
// order. A matrix and what is made from it serve one goroutine at a time, and
// their messages never meet the caller's.
//
// Such a call fails on all ranks with the same error, or on none: [mpi.ErrMismatch]
// if their arguments differ, [mpi.ErrSize] for a size beyond memory, [mpi.ErrRoot],
// or one of this package's. The exceptions are Mul, Solve, Precondition and the
// calls of a Halo, which talk only to neighbours and allocate nothing. A rank that
// gives them a vector of the wrong length gets [ErrShape], and so does each rank that
// needs its elements. The others get their right results, and none is left waiting.
//
// An entry that is zero counts as absent, even against an infinity or a NaN.
// A rank holds fewer than 2³¹ rows and uses fewer than 2³¹ columns.
package sparse

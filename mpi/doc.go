// Package mpi is the Message Passing Interface in pure Go.
//
// A job is a set of ranks that run the same function, each with its own [Comm].
// [Main] joins the job that a launcher such as parley run has started, and
// [Run] runs one as goroutines, which suits tests. Goroutine ranks share the
// program's global variables; processes do not.
//
// # Buffers
//
// Calls keep the standard's names and order of arguments, but take type and
// count from a slice. The element type may be any type without pointers, structs
// and arrays included. Sender and receiver must agree on the sequence of basic
// types, though not on their grouping: three float64 match a [3]float64.
//
// Each operation is a method of Comm that takes a [Buffer], which may be a
// strided [View] of a slice. The everyday ones are also functions on plain
// slices, such as [Send] and [Allreduce].
//
// # Order and blocking
//
// Messages from one rank to another on one communicator match in the order in
// which they were sent, and receives in the order in which they were posted.
// Send may wait for the matching receive: it does for a message of over 64 KiB,
// in strict mode, and when the receiver holds its share of early messages.
// Transfers that have been started go on while the program computes.
//
// All ranks of a communicator must call its collectives in the same order.
// Every call is safe from any goroutine, but that order is the program's to
// keep: give goroutines that need collectives a [Comm.Dup] each.
//
// # Beyond messages
//
// A [Group] and the constructors of Comm arrange ranks, also as grids and graphs.
// A [Win] lets ranks reach each other's memory, and a [File] lets them share a
// file. [Options] and package mpitest help to find faults; a deadlock is
// reported by default.
//
// # Errors
//
// An error is an [*Error], which names the call, the rank, and any peer and
// tag, and wraps one of the Err values of this package.
package mpi

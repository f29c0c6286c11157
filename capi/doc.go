// Package capi is the C library's Go side: it turns the arguments of the MPI 5.0
// standard ABI into those of package mpi, and holds the handles. Folder lib links
// it to C, and gen writes the code between the two from the table.
//
// MPI_Comm_rank is served by the function mpiCommRank, and is missing if there is
// none. That function takes the table's parameters in order, and returns its
// outputs and then an error:
//
//   - A number is an int, and a logical a bool. Ranks and tags have the wildcards of
//     package mpi. An output is a result, and so is the new value of what is both.
//   - A handle is a pointer to its object, which is nil only where the table has a ?.
//     A result gets a handle if it has none, and nil stands for the null handle.
//     The table of the objects of kind Win is the variable wins.
//   - Buffers, attribute values and state are an [address], and where those are
//     outputs, a pointer to one. A callback is a [function].
//   - Arrays are [ints], [handles] or [statuses], as is a request that is both read and
//     written. A status is a pointer that may be nil. An output string is a [text].
//
// A first parameter named large says whether the call is the large-count twin. One
// named how, a [form], has the function serve the nonblocking and persistent forms
// too. An error goes to the handler of the first communicator, window or file among
// the parameters, or of the [fallback], unless [blame] names another.
//
// A process has one MPI, so unlike the rest of Parley this package has global state.
package capi

//go:generate go run ./gen

package coll

import "strings"

// A Kind names a collective operation. There is room for 62.
type Kind uint8

// The operations. Those from Dup on move data like one of the others, but must
// not be mistaken for it.
const (
	Barrier Kind = iota + 1
	Bcast
	Gather
	Gatherv
	Scatter
	Scatterv
	Allgather
	Allgatherv
	Alltoall
	Alltoallv
	Alltoallw
	Reduce
	Allreduce
	ReduceScatter
	ReduceScatterBlock
	Scan
	Exscan
	NeighborAllgather
	NeighborAllgatherv
	NeighborAlltoall
	NeighborAlltoallv
	NeighborAlltoallw

	Dup
	Split
	Finalize
	Create
	Merge
	IntercommCreate
	CartCreate
	CartSub
	GraphCreate
	DistGraphCreate
	Fence
	WinFree
	BcastValue
	GatherValue
	AllgatherValue
	GatherSlices
	AllgatherSlices
	ExactTotal
)

var names = [...]string{
	Barrier: "Barrier", Bcast: "Bcast",
	Gather: "Gather", Gatherv: "Gatherv", Scatter: "Scatter", Scatterv: "Scatterv",
	Allgather: "Allgather", Allgatherv: "Allgatherv",
	Alltoall: "Alltoall", Alltoallv: "Alltoallv", Alltoallw: "Alltoallw",
	Reduce: "Reduce", Allreduce: "Allreduce", Scan: "Scan", Exscan: "Exscan",
	ReduceScatter: "ReduceScatter", ReduceScatterBlock: "ReduceScatterBlock",
	NeighborAllgather: "NeighborAllgather", NeighborAllgatherv: "NeighborAllgatherv",
	NeighborAlltoall: "NeighborAlltoall", NeighborAlltoallv: "NeighborAlltoallv", NeighborAlltoallw: "NeighborAlltoallw",

	Dup:             "Dup",
	Split:           "Split",
	Finalize:        "Finalize",
	Create:          "Create",
	Merge:           "Merge",
	IntercommCreate: "IntercommCreate",
	CartCreate:      "CartCreate",
	CartSub:         "CartSub",
	GraphCreate:     "GraphCreate",
	DistGraphCreate: "DistGraphCreate",
	Fence:           "Fence",
	WinFree:         "WinFree",
	BcastValue:      "BcastValue",
	GatherValue:     "GatherValue",
	AllgatherValue:  "AllgatherValue",
	GatherSlices:    "GatherSlices",
	AllgatherSlices: "AllgatherSlices",
	ExactTotal:      "ExactTotal",
}

func (k Kind) String() string {
	if k == 0 || int(k) >= len(names) {
		return "Send"
	}
	return names[k]
}

// Name returns the name of the blocking or the nonblocking call.
func (k Kind) Name(nonblocking bool) string {
	if nonblocking && int(k) < len(names) {
		return nonblockingNames[k]
	}
	return k.String()
}

var nonblockingNames = func() (all [len(names)]string) {
	for k := range all {
		name := Kind(k).String()
		all[k] = "I" + strings.ToLower(name[:1]) + name[1:]
	}
	return all
}()

// Rooted reports whether the operation has a root.
func (k Kind) Rooted() bool {
	switch k {
	case Bcast, Gather, Gatherv, Scatter, Scatterv, Reduce, BcastValue, GatherValue, GatherSlices:
		return true
	}
	return false
}

// Pieces reports whether each peer's part of a buffer has a place and a length
// of its own, or else is one of a row of equal blocks.
func (c *Call) Pieces() bool {
	switch c.Kind {
	case Gatherv, Scatterv, Allgatherv, Alltoallv, Alltoallw:
		return true
	case Gather, Scatter, Allgather, Alltoall: // the two groups' blocks may differ
		return c.Remote > 0
	}
	return c.Neighbours != nil
}

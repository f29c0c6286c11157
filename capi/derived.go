package capi

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A recipe is the arguments that a datatype was made from, as decoding gives them back.
type recipe struct {
	combiner                    int
	integers, addresses, counts []int
	types                       []*datatype
	permanent                   bool // the datatype counts as predefined

	large bool  // it is being made by a large-count constructor
	err   error // the first fault in the arguments
}

// note adds arguments to a list, or to the large counts.
func (r *recipe) note(list *[]int, values []int) {
	if r.large {
		list = &r.counts
	}
	*list = append(*list, values...)
}

// count and address note arguments that are large counts in the twin, and integer those that never are.
func (r *recipe) count(values ...int)   { r.note(&r.integers, values) }
func (r *recipe) address(values ...int) { r.note(&r.addresses, values) }
func (r *recipe) integer(values ...int) { r.integers = append(r.integers, values...) }

// read returns an array of n arguments, which it passes to note.
func (r *recipe) read(note func(...int), array ints, n int) []int {
	values, err := array.get(n)
	r.err = cmp.Or(r.err, err)
	note(values...)
	return values
}

// start begins the recipe of a constructor whose first argument is a count.
func start(combiner int, large bool, count int) *recipe {
	r := &recipe{combiner: combiner, large: large}
	if r.count(count); count < 0 {
		r.err = errorf(abi.ERR_COUNT, "it is %d", count)
	}
	return r
}

// finish returns the datatype of a layout that is built from these.
func (r *recipe) finish(l mpi.Layout, types ...*datatype) (*datatype, error) {
	if r.types = types; r.err != nil {
		return nil, r.err
	}
	var basic *datatype
	for _, t := range types {
		if t.Size == 0 {
			continue
		}
		if basic = cmp.Or(basic, t.basic); t.basic != basic || basic == nil {
			return newDatatype(l, nil, r)
		}
	}
	return newDatatype(l, basic, r)
}

func mpiTypeContiguous(large bool, count int, old *datatype) (*datatype, error) {
	return start(abi.COMBINER_CONTIGUOUS, large, count).finish(old.typed.Contiguous(count), old)
}

func mpiTypeVector(large bool, count, blockLen, stride int, old *datatype) (*datatype, error) {
	r := start(abi.COMBINER_VECTOR, large, count)
	r.count(blockLen, stride)
	return r.finish(old.typed.Vector(count, blockLen, stride), old)
}

func mpiTypeCreateHvector(large bool, count, blockLen, stride int, old *datatype) (*datatype, error) {
	r := start(abi.COMBINER_HVECTOR, large, count)
	r.count(blockLen)
	r.address(stride)
	return r.finish(old.typed.Hvector(count, blockLen, stride), old)
}

func mpiTypeIndexed(large bool, count int, blockLens, displs ints, old *datatype) (*datatype, error) {
	r := start(abi.COMBINER_INDEXED, large, count)
	return r.finish(old.typed.Indexed(r.read(r.count, blockLens, count), r.read(r.count, displs, count)), old)
}

func mpiTypeCreateHindexed(large bool, count int, blockLens, displs ints, old *datatype) (*datatype, error) {
	r := start(abi.COMBINER_HINDEXED, large, count)
	return r.finish(old.typed.Hindexed(r.read(r.count, blockLens, count), r.read(r.address, displs, count)), old)
}

func mpiTypeCreateIndexedBlock(large bool, count, blockLen int, displs ints, old *datatype) (*datatype, error) {
	r := start(abi.COMBINER_INDEXED_BLOCK, large, count)
	r.count(blockLen)
	return r.finish(old.typed.IndexedBlock(blockLen, r.read(r.count, displs, count)), old)
}

func mpiTypeCreateHindexedBlock(large bool, count, blockLen int, displs ints, old *datatype) (*datatype, error) {
	r := start(abi.COMBINER_HINDEXED_BLOCK, large, count)
	r.count(blockLen)
	return r.finish(old.typed.HindexedBlock(blockLen, r.read(r.address, displs, count)), old)
}

func mpiTypeCreateStruct(large bool, count int, blockLens, displs ints, members handles) (*datatype, error) {
	r := start(abi.COMBINER_STRUCT, large, count)
	lengths, places := r.read(r.count, blockLens, count), r.read(r.address, displs, count)
	list, err := members.get(count)
	types := convert(list, datatypes.get)
	if i := slices.Index(types, nil); i >= 0 {
		err = errorf(abi.ERR_TYPE, "that of block %d is null, freed or no handle at all", i)
	}
	if err = cmp.Or(r.err, err); err != nil {
		return nil, err
	}
	l := mpi.Struct(lengths, places, convert(types, func(t *datatype) mpi.Layout { return t.typed }))
	return r.finish(marked(l, list, lengths, places), types...)
}

// marked returns the layout of a struct with the bounds that MPI_LB and MPI_UB give it.
func marked(l mpi.Layout, members []handle, lengths, places []int) mpi.Layout {
	var lbs, ubs []int
	for i, h := range members {
		if h == abi.LB && lengths[i] > 0 {
			lbs = append(lbs, places[i])
		} else if h == abi.UB && lengths[i] > 0 {
			ubs = append(ubs, places[i])
		}
	}
	m, err := l.Measure()
	switch {
	case err != nil || lbs == nil && ubs == nil:
		return l
	case lbs == nil:
		lbs = []int{m.LB}
	case ubs == nil:
		ubs = []int{m.LB + m.Extent}
	}
	return l.Resized(slices.Min(lbs), slices.Max(ubs)-slices.Min(lbs))
}

func mpiTypeCreateResized(large bool, old *datatype, lb, extent int) (*datatype, error) {
	r := &recipe{combiner: abi.COMBINER_RESIZED, large: large}
	r.address(lb, extent)
	return r.finish(old.typed.Resized(lb, extent), old)
}

func (r *recipe) order(order int) mpi.Order {
	if r.integer(order); order == abi.ORDER_FORTRAN {
		return mpi.ColumnMajor
	} else if order != abi.ORDER_C {
		r.err = cmp.Or(r.err, errorf(abi.ERR_ARG, "%d is no order", order))
	}
	return mpi.RowMajor
}

func mpiTypeCreateSubarray(large bool, dims int, sizes, subsizes, starts ints, order int, old *datatype) (*datatype, error) {
	r := &recipe{combiner: abi.COMBINER_SUBARRAY, large: large, integers: []int{dims}}
	return r.finish(old.typed.Subarray(r.read(r.count, sizes, dims), r.read(r.count, subsizes, dims), r.read(r.count, starts, dims), r.order(order)), old)
}

var distributions = map[int]mpi.Distribution{
	abi.DISTRIBUTE_BLOCK: mpi.DistributeBlock, abi.DISTRIBUTE_CYCLIC: mpi.DistributeCyclic, abi.DISTRIBUTE_NONE: mpi.DistributeNone,
}

func mpiTypeCreateDarray(large bool, ranks, rank, dims int, sizes, how, blockLens, grid ints, order int, old *datatype) (*datatype, error) {
	r := &recipe{combiner: abi.COMBINER_DARRAY, large: large, integers: []int{ranks, rank, dims}}
	lengths := r.read(r.count, sizes, dims)
	kinds := convert(r.read(r.integer, how, dims), func(n int) mpi.Distribution {
		d, ok := distributions[n]
		if !ok {
			r.err = cmp.Or(r.err, errorf(abi.ERR_ARG, "%d is no distribution", n))
		}
		return d
	})
	blocks := convert(r.read(r.integer, blockLens, dims), func(n int) int {
		if n == abi.DISTRIBUTE_DFLT_DARG {
			return 0
		}
		return n
	})
	return r.finish(old.typed.Darray(ranks, rank, lengths, kinds, blocks, r.read(r.integer, grid, dims), r.order(order)), old)
}

func mpiTypeGetEnvelopeC(t *datatype) (integers, addresses, counts, types, combiner int, err error) {
	r := cmp.Or(t.recipe, &recipe{combiner: abi.COMBINER_NAMED})
	return len(r.integers), len(r.addresses), len(r.counts), len(r.types), r.combiner, nil
}

func mpiTypeGetEnvelope(t *datatype) (integers, addresses, types, combiner int, err error) {
	integers, addresses, counts, types, combiner, err := mpiTypeGetEnvelopeC(t)
	if counts > 0 {
		err = errorf(abi.ERR_TYPE, "it has large counts, which only MPI_Type_get_envelope_c gives")
	}
	return integers, addresses, types, combiner, err
}

func mpiTypeGetContentsC(t *datatype, maxIntegers, maxAddresses, maxCounts, maxTypes int, integers, addresses, counts ints, types handles) error {
	r := t.recipe
	switch {
	case r == nil:
		return errorf(abi.ERR_TYPE, "a named one has no contents")
	case maxIntegers < len(r.integers) || maxAddresses < len(r.addresses) || maxCounts < len(r.counts) || maxTypes < len(r.types):
		return errorf(abi.ERR_ARG, "there are %d integers, %d addresses, %d large counts and %d datatypes",
			len(r.integers), len(r.addresses), len(r.counts), len(r.types))
	}
	integers.put(r.integers, maxIntegers)
	addresses.put(r.addresses, maxAddresses)
	counts.put(r.counts, maxCounts)
	out, err := types.get(len(r.types))
	for i := range out {
		out[i] = datatypes.handleOf(r.types[i].clone())
	}
	return err
}

func mpiTypeGetContents(t *datatype, maxIntegers, maxAddresses, maxTypes int, integers, addresses ints, types handles) error {
	return mpiTypeGetContentsC(t, maxIntegers, maxAddresses, 0, maxTypes, integers, addresses, ints{}, types)
}

package transport

const pageSize = 64

// A Table holds a *T for each rank, in memory that grows with the ranks in use
// rather than with the job.
type Table[T any] []*[pageSize]*T

// NewTable returns an empty table for the ranks below size.
func NewTable[T any](size int) Table[T] { return make(Table[T], (size+pageSize-1)/pageSize) }

// Get returns rank's entry, or nil.
func (t Table[T]) Get(rank int) *T {
	if page := t[uint(rank)/pageSize]; page != nil {
		return page[uint(rank)%pageSize]
	}
	return nil
}

// Put sets rank's entry.
func (t Table[T]) Put(rank int, entry *T) {
	page := &t[rank/pageSize]
	if *page == nil {
		*page = new([pageSize]*T)
	}
	(*page)[rank%pageSize] = entry
}

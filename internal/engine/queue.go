package engine

// A queue is a circular buffer that grows. The zero queue is empty.
type queue[T any] struct {
	items      []T // a power of two of them
	first, len int
}

// keptItems is the capacity that a queue or table keeps when it empties.
const keptItems = 1 << 14

func (q *queue[T]) at(i int) *T { return &q.items[(q.first+i)&(len(q.items)-1)] }

func (q *queue[T]) push(item T) {
	if q.len == len(q.items) {
		q.grow()
	}
	*q.at(q.len) = item
	q.len++
}

func (q *queue[T]) pushFront(item T) {
	if q.len == len(q.items) {
		q.grow()
	}
	q.first--
	*q.at(0) = item
	q.len++
}

func (q *queue[T]) pop() (item T) {
	item, *q.at(0) = *q.at(0), item
	q.first++
	if q.len--; q.len == 0 && len(q.items) > keptItems {
		*q = queue[T]{}
	}
	return item
}

func (q *queue[T]) grow() {
	items := make([]T, max(2*q.len, 16))
	for i := range q.len {
		items[i] = *q.at(i)
	}
	q.items, q.first = items, 0
}

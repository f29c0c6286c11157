package sim

import "container/heap"

// An event's function is called with the lock held, and may let go of it for a while.
type event struct {
	at     float64
	number uint64 // breaks ties
	happen func()
	index  *int // if not nil, follows the event's place in the queue
}

// events is a heap. Its elements are added and removed in place, which boxes none.
type events []event

func (q events) Len() int { return len(q) }

func (q events) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].number < q[j].number
}

func (q events) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q.placed(i)
	q.placed(j)
}

func (q events) placed(i int) {
	if index := q[i].index; index != nil {
		*index = i
	}
}

func (*events) Push(any) {}

func (q *events) Pop() any {
	last := len(*q) - 1
	(*q)[last], *q = event{}, (*q)[:last]
	return nil
}

// schedule adds an event, at a time or else now.
func (s *Simulation) schedule(at float64, happen func()) { s.track(at, happen, nil) }

// track is schedule for an event that may be hastened.
func (s *Simulation) track(at float64, happen func(), index *int) {
	s.scheduled++
	s.events = append(s.events, event{max(at, s.now), s.scheduled, happen, index})
	s.events.placed(len(s.events) - 1)
	heap.Push(&s.events, nil)
}

// hasten moves an event to the present.
func (s *Simulation) hasten(index int) {
	s.events[index].at = s.now
	heap.Fix(&s.events, index)
}

// step carries out the first event.
func (s *Simulation) step() {
	e := s.events[0]
	heap.Pop(&s.events)
	s.now = e.at
	e.happen()
}

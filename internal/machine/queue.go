package machine

import "math"

// A queue is the work that one link has been given, in one direction.
//
// Each link on a message's way counts the message from the moment that it is
// sent, and the message arrives once the last of them has worked it off. So a
// link never stands idle for a message that is held up elsewhere, and messages
// that start together end when the fullest link is done, as under fair sharing.
//
// An arrival is never revised, so of two long messages the first ends sooner than
// it would on a shared link. A message that is far shorter than the wait does not
// queue: it gets a fair share at once, and delays only those that come after it.
type queue struct {
	done    Instant // all its work
	passing Instant // the messages that are overtaking
	waiting int     // those that have queued since it was last idle
}

// passingRatio is how many times sooner a message must end, to overtake. The link
// then gains at most a fifteenth by not delaying what it has promised.
const passingRatio = 8

// queues makes a link's queue when it is first used.
type queues struct {
	index []int32 // by link, 1 + its place in used
	used  []queue
}

func newQueues(links int32) queues { return queues{index: make([]int32, links)} }

// queue returns a pointer that is good until the next call.
func (s *queues) queue(link int32) *queue {
	if s.index[link] == 0 {
		never := Instant{At: math.Inf(-1)}
		s.used = append(s.used, queue{done: never, passing: never})
		s.index[link] = int32(len(s.used))
	}
	return &s.used[s.index[link]-1]
}

// A claim is a message's demand on the links of its way.
type claim struct {
	*tariff
	start, end      *Instant
	handover        float64 // for a link to turn from its last sender to this one
	mayPass, passed bool
}

// take queues n bytes that each take gap, at a link with a bucket of burst bytes.
func (c *claim) take(q *queue, n, gap, burst float64) {
	if c.handover > 0 {
		c.spend(&q.done, Delay{Latency: c.handover})
	}
	if q.done.At <= c.start.At {
		q.waiting = 0
	}
	if credit := burst * gap; q.done.At <= c.start.At-credit { // the bucket is full
		q.done.Set(c.start)
		c.stream(&q.done, -credit)
	}
	c.stream(&q.done, n*gap)

	if c.mayPass && q.waiting > 0 {
		shared := (n*float64(q.waiting+1) + float64(c.Packet)) * gap
		if passingRatio*(max(q.passing.At-c.start.At, 0)+shared) < q.done.At-c.start.At {
			q.passing.Await(c.start)
			c.stream(&q.passing, shared)
			c.end.Await(&q.passing)
			c.passed = true
			return
		}
	}
	q.waiting++
	c.end.Await(&q.done)
}

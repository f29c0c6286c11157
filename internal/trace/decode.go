package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/kernel/huge"
)

// decode fills in the ranks' histories, the sites, the communicators and the shapes from
// each rank's stream. A rank's clock turns its ticks into times.
func (t *Trace) decode(streams [][]byte, clocks []func(ticks int64) time.Duration) error {
	defined, errs, total := make([]definitions, len(t.Ranks)), make([]error, len(t.Ranks)), 0
	t.eachRank(func(rank int) {
		if len(streams[rank]) > 0 {
			d := decoder{cursor: cursor{stream: streams[rank]}, Rank: &t.Ranks[rank], rank: rank, ranks: len(t.Ranks), time: clocks[rank]}
			errs[rank] = d.run()
			defined[rank] = d.definitions
		}
	})
	for _, stream := range streams {
		total += len(stream)
	}
	g, numberings := newGlossary(t, total), make([]numbering, len(t.Ranks))
	for rank, err := range errs {
		if err == nil {
			numberings[rank], err = g.add(&defined[rank])
		}
		if err != nil {
			return fmt.Errorf("in the record of rank %d, %w", rank, err)
		}
	}
	t.eachRank(func(rank int) { numberings[rank].apply(&t.Ranks[rank]) })
	return nil
}

// eachRank calls f for every rank, on all cores.
func (t *Trace) eachRank(f func(rank int)) {
	var (
		workers sync.WaitGroup
		taken   atomic.Int64
	)
	for range min(runtime.GOMAXPROCS(0), len(t.Ranks)) {
		workers.Go(func() {
			for rank := int(taken.Add(1)) - 1; rank < len(t.Ranks); rank = int(taken.Add(1)) - 1 {
				f(rank)
			}
		})
	}
	workers.Wait()
}

// A decoder reads one rank's stream.
type decoder struct {
	cursor
	definitions
	*Rank
	rank, ranks int
	time        func(ticks int64) time.Duration

	*threadState // of the thread whose records these are
	threads      []*threadState
	slots        slots
	memos        memos
}

type threadState struct {
	number   int32
	ticks    int64
	place    place
	call     int32   // its last, or None
	inCall   bool    // which has not ended
	spinning bool    // which ended in vain
	started  []int32 // the events that end with it
}

const maxTicks = 1 << 62

func (d *decoder) run() error {
	if d.at++; d.stream[0] != codeJoin {
		return errors.New("the start is missing")
	}
	d.Start = d.time(int64(min(d.uint(), maxTicks)))
	d.End = d.Start
	d.turnTo(0)
	for d.at < len(d.stream) {
		code := d.stream[d.at]
		switch d.at++; {
		case d.Finished:
			d.refuse("there are records after the end")
		case code&0xf != 0:
			d.verb(code)
		default:
			d.record(code)
		}
	}
	if d.err != nil && !errors.Is(d.err, errCut) {
		return d.err
	}
	d.conclude()
	return nil
}

// record reads one that is not a verb. It changes nothing unless it is whole.
func (d *decoder) record(code byte) {
	switch code {
	case codeThread:
		if number := d.below(len(d.threads)+1, "a thread"); d.err == nil {
			d.turnTo(number)
		}
	case codeBegin, codeContinue:
		if site, now := d.below(len(d.sites), "a site"), d.now(); d.expect(false) {
			d.place = placeAt(int32(site))
			d.begin(int32(site), now, code == codeContinue)
		}
	case codeEnd, codeStep, codeVain:
		if now := d.now(); d.expect(true) {
			d.end(code, now)
		}
	case codeSpin:
		if polls, now := d.uint(), d.now(); d.expectSpin() {
			c := &d.Calls[d.call]
			c.Polls, c.End = uint32(min(uint64(c.Polls)+min(polls, math.MaxUint32), math.MaxUint32)), max(now, c.End)
		}
	case codeResume:
		if site := int32(d.below(len(d.sites), "a site")); d.expectSpin() {
			d.Calls[d.call].Site, d.place, d.inCall = site, placeAt(site), true
		}
	case codeSite:
		define(d, &d.sites, d.site())
	case codeComm:
		define(d, &d.comms, d.comm(d.rank, d.ranks))
	case codeShape:
		define(d, &d.shapes, d.shapeDefinition())
	case codeAside:
		switch v, o := Verb(d.below(int(VerbFailed)+1, "a verb")), [...]int64{d.int(), d.int(), d.int(), d.int()}; {
		case d.err != nil:
		case v == VerbHold:
			d.slots.put(o[0], d.slots.take(o[1]))
		default:
			d.settle(v, &o, false)
		}
	case codeUsed:
		if process, used := d.below(math.MaxInt32, "a process"), d.uint(); d.err == nil {
			d.Process, d.Used = process, time.Duration(min(used, maxTicks))
		}
	case codeLeave:
		if ticks := d.uint(); d.err == nil {
			d.End, d.Finished = max(d.End, d.time(int64(min(ticks, maxTicks)))), true
		}
	default:
		d.refuse("a record has the unknown code %#x", code)
	}
}

func define[T any](d *decoder, list *[]T, item T) {
	if d.err == nil {
		*list = append(*list, item)
	}
}

func (d *decoder) turnTo(number int) {
	if number == len(d.threads) {
		d.threads = append(d.threads, &threadState{number: int32(number), call: None})
	}
	d.threadState = d.threads[number]
}

// now reads a time. It is never before the rank's start.
func (d *decoder) now() time.Duration {
	passed := d.uint()
	if passed > uint64(maxTicks-d.ticks) {
		d.refuse("a time is too late")
	}
	if d.err != nil {
		return 0
	}
	d.ticks += int64(passed)
	now := max(d.time(d.ticks), d.Start)
	d.End = max(d.End, now)
	return now
}

// expect reports whether all is well, and the thread is in a call or not, as given.
func (d *decoder) expect(inCall bool) bool {
	if d.inCall != inCall {
		d.refuse("calls do not begin and end in turn")
	}
	return d.err == nil
}

func (d *decoder) expectSpin() bool {
	if !d.spinning {
		d.refuse("a spin goes on that has not begun")
	}
	return d.expect(false)
}

func (d *decoder) begin(site int32, now time.Duration, continued bool) {
	if d.call != None {
		now = max(now, d.Calls[d.call].End)
	}
	d.call, d.inCall = int32(len(d.Calls)), true
	c := extend(d, &d.Calls)
	c.Begin, c.End, c.Site, c.Thread, c.Continued = now, now, site, d.number, continued
}

func (d *decoder) end(code byte, now time.Duration) {
	for _, start := range d.started {
		d.done(start)
	}
	c := &d.Calls[d.call]
	c.End, d.started, d.inCall, d.spinning = max(now, c.End), d.started[:0], false, code == codeVain
	switch code {
	case codeVain:
		c.Polls = max(c.Polls, 1)
	case codeStep:
		d.begin(c.Site, now, true)
	}
}

// extend adds a zero to a list. It guesses from the stream so far how long that will
// get, which spares most copying.
func extend[T any](d *decoder, list *[]T) *T {
	n := len(*list)
	if n == cap(*list) {
		guess := int(float64(n) * float64(len(d.stream)) / float64(d.at))
		*list = append(huge.List[T](n + min(max(guess+guess/16-n, n/8), 16*n) + 16)[:0], *list...)
	}
	if *list = (*list)[:n+1]; n == math.MaxInt32-1 {
		d.refuse("the rank has more than %d calls or events", n)
	}
	return &(*list)[n]
}

// conclude marks the calls that never returned, and puts all in order.
func (d *decoder) conclude() {
	for _, t := range d.threads {
		if t.call == None {
			continue
		}
		for _, start := range t.started {
			if e := &d.Events[start]; e.Kind == Receive {
				e.Bytes = 0
			}
		}
		// A spin has no end but the next call, so one that the job's end cut short is open.
		c := &d.Calls[t.call]
		if c.Open = t.inCall || !d.Finished && c.Polls > 1 && t.spinning; c.Open {
			c.End = d.End
		}
	}
	byBegin := func(a, b Call) int { return cmp.Compare(a.Begin, b.Begin) }
	if len(d.threads) == 1 || slices.IsSortedFunc(d.Calls, byBegin) {
		return
	}
	order, moved := OrderBy(len(d.Calls), func(i int32) time.Duration { return d.Calls[i].Begin }), make([]int32, len(d.Calls))
	sorted := make([]Call, len(d.Calls))
	for to, from := range order {
		sorted[to], moved[from] = d.Calls[from], int32(to)
	}
	for i := range d.Events {
		d.Events[i].Call = moved[d.Events[i].Call]
	}
	d.Calls = sorted
}

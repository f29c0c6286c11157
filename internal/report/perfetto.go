package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/trace"
)

// A perfetto writes a trace in the JSON that Perfetto and Chrome read.
//
// Each rank is a process. Slices on a thread must nest, so calls that overlap go
// on different threads. An arrow joins the slices that enclose its ends, and
// points at the one that starts later; so it ends on a tiny slice at the end of
// the receiving call, which may have begun before the send.
type perfetto struct {
	traceView
	out    *bufio.Writer // which keeps its first error
	line   text          // whose memory each event uses again
	names  []string      // of each site: a slice's name and the start of its arguments
	slots  [][]slot      // by rank and call
	arrows int64
}

// A slot is where a call is drawn.
type slot struct {
	thread int32 // no two ranks share a number
	delay  int32 // in nanoseconds, to keep clear of calls that were drawn longer than they took
}

// A viewer may read any time as a nanosecond less. So slices are drawn apart by
// that much, and are long enough to hold an arrow's end with room on both sides.
const (
	apart    = 1
	mark     = 2
	shortest = 3 * mark
)

// SavePerfetto writes the file that --perfetto names, whole or not at all. It may
// be far larger than the trace, and so is never held in memory.
func (f Files) SavePerfetto(stdout io.Writer, a *analysis.Analysis) error {
	switch f.Perfetto {
	case "":
		return nil
	case stdio:
		return writePerfetto(stdout, a)
	}
	file, err := atomicwriter.New(f.Perfetto, fileMode)
	if err == nil {
		err = errors.Join(writePerfetto(file, a), file.Close()) // after a failed write, Close discards the file
	}
	if err != nil {
		return saveError(f.Perfetto, err)
	}
	return nil
}

// writePerfetto writes the calls, the messages and the critical path of an analysis.
func writePerfetto(w io.Writer, a *analysis.Analysis) error {
	p := perfetto{traceView: traceView{Analysis: a, sources: sourcesOf(a.Trace.Sites)}, out: bufio.NewWriterSize(w, 1<<20)}
	for i, s := range a.Trace.Sites {
		p.names = append(p.names, fmt.Sprintf(`,"cat":"mpi","name":%s,"args":{"source":%s,"function":%s`, quote(s.Call), quote(p.sources[i]), quote(s.Function)))
	}
	p.printf(`{"displayTimeUnit":"ns","traceEvents":[`+"\n"+`{"ph":"M","pid":%d,"name":"process_name","args":{"name":"critical path"}}`, pathProcess)
	next := processOf(int32(len(a.Ranks)))
	for rank := range int32(len(a.Ranks)) {
		next = p.assignThreads(rank, next)
	}
	for rank := range int32(len(a.Ranks)) {
		p.calls(rank)
	}
	// Where times are equal, the end of an arrow must come after its slice.
	for rank := range int32(len(a.Ranks)) {
		p.arrowsTo(rank)
	}
	p.criticalPath()
	p.printf("\n]}\n")
	return p.out.Flush()
}

// pathProcess comes before the ranks. Process 0 would be taken for the idle task.
const pathProcess = 1

func processOf(rank int32) int32 { return pathProcess + 1 + rank }

func quote(s string) []byte {
	text, _ := json.Marshal(s) // no string fails
	return text
}

func (p *perfetto) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.out, format, args...) }

// The events of calls and messages are so many that printf would take most of the time.
type text []byte

func (t text) add(s string) text { return append(t, s...) }

func (t text) number(key string, n int64) text { return strconv.AppendInt(t.add(key), n, 10) }

// time adds microseconds.
func (t text) time(key string, d time.Duration) text {
	return append(t.number(key, int64(d/1000)), '.', '0'+byte(d/100%10), '0'+byte(d/10%10), '0'+byte(d%10))
}

// event starts one, for the caller to close and write.
func (p *perfetto) event(phase string, process, thread int32, at time.Duration) text {
	return p.line[:0].add(",\n"+`{"ph":"`).add(phase).number(`","pid":`, int64(process)).number(`,"tid":`, int64(thread)).time(`,"ts":`, at)
}

func (p *perfetto) slice(process, thread int32, begin, end time.Duration) text {
	return p.event("X", process, thread, begin).time(`,"dur":`, end-begin)
}

func (p *perfetto) write(event text) {
	p.line = event
	_, _ = p.out.Write(event)
}

func (p *perfetto) endOf(c *trace.Call) time.Duration {
	if c.Open {
		return max(c.End, p.Duration)
	}
	return c.End
}

// extent returns the time that a call is drawn for.
func (p *perfetto) extent(c *trace.Call, s slot) (begin, end time.Duration) {
	begin = c.Begin + time.Duration(s.delay)
	return begin, max(p.endOf(c)-apart, begin+shortest)
}

// assignThreads puts each of a rank's calls on a thread that is free, and names
// them. Threads after its first are numbered from next, and it returns the new next.
func (p *perfetto) assignThreads(rank, next int32) int32 {
	type thread struct {
		id          int32
		free, clear time.Duration // when its last call ended, and its last slice
	}
	r, process := &p.Trace.Ranks[rank], processOf(rank)
	name := fmt.Sprintf("rank %d on %s", rank, p.Trace.Hosts[r.Host].Name)
	p.printf(",\n"+`{"ph":"M","pid":%d,"name":"process_name","args":{"name":%s}}`, process, quote(name))
	p.printf(",\n"+`{"ph":"M","pid":%d,"name":"process_sort_index","args":{"sort_index":%[1]d}}`, process)
	threads, assigned := []thread{{id: process}}, make([]slot, len(r.Calls))
	for i := range r.Calls {
		c, n := &r.Calls[i], 0
		for n < len(threads) && threads[n].free > c.Begin {
			n++
		}
		if n == len(threads) {
			threads, next = append(threads, thread{id: next}), next+1
		}
		t := &threads[n]
		assigned[i] = slot{t.id, int32(max(0, t.clear-c.Begin))}
		_, end := p.extent(c, assigned[i])
		t.free, t.clear = p.endOf(c), end+apart
	}
	for n, t := range threads {
		name := "calls"
		if n > 0 {
			name = "overlapping calls"
		}
		p.printf(",\n"+`{"ph":"M","pid":%d,"tid":%d,"name":"thread_name","args":{"name":%q}}`, process, t.id, name)
	}
	p.slots = append(p.slots, assigned)
	return next
}

func (p *perfetto) calls(rank int32) {
	for i := range p.Trace.Ranks[rank].Calls {
		c := &p.Trace.Ranks[rank].Calls[i]
		begin, end := p.extent(c, p.slots[rank][i])
		event := p.slice(processOf(rank), p.slots[rank][i].thread, begin, end).add(p.names[c.Site])
		if c.Polls > 0 {
			event = event.number(`,"polls in vain":`, int64(c.Polls))
		}
		if c.Open {
			event = event.add(`,"returned":false`)
		}
		p.write(event.add("}}"))
	}
}

// arrowsTo draws an arrow for each message that a rank received, and for each
// collective in which it waited, from the rank that it waited for.
func (p *perfetto) arrowsTo(rank int32) {
	r := &p.Trace.Ranks[rank]
	marked := int32(trace.None)
	for _, done := range r.Events {
		if done.Kind != trace.Done {
			continue
		}
		e, name := &r.Events[done.Link], `,"cat":"mpi","name":"collective"`
		peer, call, found := p.Awaited(rank, &done)
		if e.Kind == trace.Receive && e.Link != trace.None {
			peer, call, name = e.Peer, p.Trace.Ranks[e.Peer].Events[e.Link].Call, `,"cat":"mpi","name":"message"`
		} else if !found {
			continue
		}
		from, to := p.slots[peer][call], p.slots[rank][done.Call]
		left, _ := p.extent(&p.Trace.Ranks[peer].Calls[call], from)
		_, end := p.extent(&r.Calls[done.Call], to)
		arrived := end - 2*mark
		if left+apart >= arrived {
			continue // the clocks disagree, and a viewer would drop the arrow or turn it round
		}
		process, thread := processOf(rank), to.thread
		if marked != done.Call {
			event := p.slice(process, thread, arrived, arrived+mark)
			if found {
				event = event.number(`,"cat":"mpi","name":"waited","args":{"for":`, int64(peer))
			} else {
				event = event.number(`,"cat":"mpi","name":"received","args":{"from":`, int64(peer)).number(`,"tag":`, int64(e.Tag)).number(`,"bytes":`, e.Bytes)
			}
			p.write(event.add("}}"))
		}
		p.arrows, marked = p.arrows+1, done.Call
		p.write(p.event("s", processOf(peer), from.thread, left).add(name).number(`,"id":`, p.arrows).add("}"))
		p.write(p.event("f", process, thread, arrived).add(name).number(`,"id":`, p.arrows).add(`,"bp":"e"}`))
	}
}

func (p *perfetto) criticalPath() {
	names := map[analysis.Place]string{}
	for step := range p.Steps {
		if step.End-step.Begin <= apart {
			continue
		}
		if names[step.Place] == "" {
			names[step.Place] = fmt.Sprintf(`,"cat":"path","name":%s`, quote(p.place(step.Place)))
		}
		p.write(p.slice(pathProcess, pathProcess, step.Begin, step.End-apart).add(names[step.Place]).number(`,"args":{"rank":`, int64(step.Rank)).add("}}"))
	}
}

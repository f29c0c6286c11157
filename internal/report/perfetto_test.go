package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

type viewerEvent struct {
	Ph, Name, Cat, BP string
	Pid, Tid, ID      int
	TS, Dur           float64
}

// Perfetto cuts times off at whole nanoseconds, which loses one from some.
func (e *viewerEvent) begin() int64 { return int64(e.TS * 1000) }
func (e *viewerEvent) end() int64   { return e.begin() + int64(e.Dur*1000) }

// viewedArrows loads a trace by Perfetto's rules, fails on what that would drop,
// and returns the slices that the arrows join.
func viewedArrows(t *testing.T, job *trace.Trace) (arrows [][2]viewerEvent) {
	t.Helper()
	var out bytes.Buffer
	if err := (Files{Perfetto: stdio}).SavePerfetto(&out, analysed(job)); err != nil {
		t.Fatal(err)
	}
	var file struct{ TraceEvents []viewerEvent }
	if err := json.Unmarshal(out.Bytes(), &file); err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(file.TraceEvents, func(x, y viewerEvent) int { return cmp.Compare(x.begin(), y.begin()) })
	open, owners, started := map[int][]viewerEvent{}, map[int]int{}, map[int]viewerEvent{}
	for _, e := range file.TraceEvents {
		if e.Ph == "M" {
			continue
		}
		if owners[e.Tid] = cmp.Or(owners[e.Tid], e.Pid); owners[e.Tid] != e.Pid {
			t.Fatalf("two processes have thread %d", e.Tid)
		}
		stack := slices.DeleteFunc(open[e.Tid], func(s viewerEvent) bool { return s.end() <= e.begin() })
		from, known := started[e.ID]
		switch {
		case e.Ph == "X" && (len(stack) == 0 || e.end() <= stack[len(stack)-1].end()):
			stack = append(stack, e)
		case e.Ph == "s" && len(stack) > 0 && !known:
			started[e.ID] = stack[len(stack)-1]
		case e.Ph == "f" && e.BP == "e" && len(stack) > 1 && known && from.begin() < stack[len(stack)-1].begin():
			arrows = append(arrows, [2]viewerEvent{from, stack[0]})
		default:
			t.Fatalf("%+v does not fit the slices %+v", e, stack)
		}
		open[e.Tid] = stack
	}
	if len(started) != len(arrows) {
		t.Fatalf("of %d arrows, %d end", len(started), len(arrows))
	}
	return arrows
}

func TestPerfetto(t *testing.T) {
	overlapping := ring(3, 4)
	for i := range overlapping.Ranks[2].Calls {
		overlapping.Ranks[2].Calls[i].End += 3 * time.Millisecond
	}
	instant := ring(3, 4)
	instant.Ranks[0].Calls[0].End = instant.Ranks[0].Calls[0].Begin
	odd := ring(3, 4)
	for _, r := range odd.Ranks {
		for i, c := range r.Calls {
			r.Calls[i].Begin, r.Calls[i].End = c.Begin/997, c.End/997
		}
	}
	for name, job := range map[string]*trace.Trace{"odd": odd, "overlapping": overlapping, "instant": instant} {
		arrows := slices.DeleteFunc(viewedArrows(t, job), func(a [2]viewerEvent) bool { return a[0].Name == "Barrier" })
		if len(arrows) != 12 {
			t.Errorf("%s: %d arrows", name, len(arrows))
		}
		for _, a := range arrows {
			if from, to := a[0].Pid-int(processOf(0)), a[1].Pid-int(processOf(0)); a[0].Name != "Send" || a[1].Name != "Recv" || to != (from+1)%3 {
				t.Errorf("%s: an arrow joins %+v", name, a)
			}
		}
	}

	skewed := ring(3, 1)
	skewed.Ranks[2].Calls[1].End = skewed.Ranks[1].Calls[0].Begin - time.Microsecond
	if arrows := viewedArrows(t, renamed(skewed, "\"\x1b\xff")); len(arrows) != 2+2 { // two are the barrier's
		t.Errorf("with a message that goes back in time, the arrows are %+v", arrows)
	}
	if arrows := viewedArrows(t, hung(3)); arrows != nil {
		t.Errorf("with no message received, the arrows are %+v", arrows)
	}
}

func TestPerfettoPointsFromTheRankThatCameLast(t *testing.T) {
	arrows := viewedArrows(t, tracetest.Make(3, 3, func(rank int, s tracetest.Script) {
		s.Compute(time.Duration(1+rank%2) * time.Millisecond)
		s.Collective("Barrier", 0, 0, 3*time.Millisecond-s.End)
	}))
	if len(arrows) != 2 || slices.ContainsFunc(arrows, func(a [2]viewerEvent) bool { return a[0].Pid != int(processOf(1)) || a[1].Name != "Barrier" }) {
		t.Errorf("the arrows are %+v, want two from rank 1", arrows)
	}
}

package deadlock

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"time"
)

const module = "github.com/parley-mpi/parley/"

// A Frame is one call on a goroutine's stack.
type Frame struct {
	Function string
	File     string
	Line     int
}

// A Goroutine is what a stack dump says of one.
type Goroutine struct {
	ID     int
	State  string
	Frames []Frame // innermost first
}

// dump returns the goroutines of the process, the caller first. It stops the
// world for a time that grows with their number.
func dump() []Goroutine {
	for size := 4 << 10; ; size *= 8 {
		size = max(size, runtime.NumGoroutine()*2<<10)
		if text := make([]byte, size); runtime.Stack(text, true) < size {
			return parseDump(string(bytes.TrimRight(text, "\x00")))
		}
	}
}

// Self returns the id of the calling goroutine.
func Self() int {
	var header [32]byte
	id, _ := parseHeader(string(header[:runtime.Stack(header[:], false)]))
	return id
}

// parseHeader reads a line such as "goroutine 7 [chan receive, 2 minutes]:".
func parseHeader(line string) (id int, state string) {
	_, _ = fmt.Sscanf(line, "goroutine %d", &id) // anything else is not a header, and gives 0
	_, state, _ = strings.Cut(line, "[")
	if end := strings.IndexAny(state, ",]("); end >= 0 {
		state = state[:end]
	}
	state, _, _ = strings.Cut(state, " labels:")
	return id, strings.TrimSpace(state)
}

func parseDump(text string) (goroutines []Goroutine) {
	for block := range strings.SplitSeq(text, "\n\n") {
		header, rest, _ := strings.Cut(block, "\n")
		var g Goroutine
		if g.ID, g.State = parseHeader(header); g.ID == 0 {
			continue
		}
		function := ""
		for line := range strings.Lines(rest) {
			if strings.HasPrefix(line, "created by ") {
				break
			}
			if place, ok := strings.CutPrefix(line, "\t"); !ok {
				function = line[:max(strings.LastIndexByte(line, '('), 0)]
			} else if colon := strings.LastIndexByte(place, ':'); colon >= 0 {
				number, _, _ := strings.Cut(strings.TrimSpace(place[colon+1:]), " ")
				n, _ := strconv.Atoi(number)
				g.Frames = append(g.Frames, Frame{function, place[:colon], n})
			}
		}
		goroutines = append(goroutines, g)
	}
	return goroutines
}

// Blocked reports whether only another goroutine, or a timer that Go does not
// show, can wake g. One that sleeps, or waits for the system, is not blocked.
func (g *Goroutine) Blocked() bool {
	return strings.HasPrefix(g.State, "chan ") || strings.HasPrefix(g.State, "sync.") ||
		slices.Contains([]string{"select", "semacquire", "coroutine", "finalizer wait"}, g.State)
}

// housekeeping reports whether g never runs the program's code, or wakes it
// only for a signal.
func (g *Goroutine) housekeeping() bool {
	if len(g.Frames) == 0 {
		return false
	}
	entry := g.Frames[len(g.Frames)-1].Function
	return entry == "os/signal.loop" || entry == "runtime/pprof.profileWriter" ||
		entry == module+"internal/engine.(*Engine).help" ||
		strings.HasPrefix(entry, module+"internal/wireup.") || strings.HasPrefix(entry, module+"internal/transport/site.(*library).") ||
		entry == module+"internal/transport/tcp.(*watcher).watch" || entry == module+"internal/connect.(*Listener).serve" ||
		entry == module+"internal/connect.(*Listener).admit" || // a stranger may dawdle, and a peer is at work
		strings.HasPrefix(entry, module+"internal/transport/tcp.(*socket).") ||
		strings.HasPrefix(entry, "testing.runExample.") || // it collects the output
		slices.ContainsFunc(g.Frames, func(f Frame) bool { return strings.HasPrefix(f.Function, module+"internal/deadlock.(*Watchdog).") })
}

// Alone reports whether the caller seems to be the only goroutine that wants a processor.
func Alone() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()+samples[1].Value.Uint64() <= 1
}

// AllAsleep reports whether every other goroutine waits for a third, for a timer or
// for a socket. Unlike [Alone] it is exact, and costs a dump.
func AllAsleep() bool {
	return !slices.ContainsFunc(dump()[1:], func(g Goroutine) bool {
		asleep := g.Blocked() && g.State != "semacquire" || g.State == "sleep" || g.State == "IO wait" // semacquire is the collector's
		return !asleep && (g.State != "syscall" || !g.housekeeping())
	})
}

// allBlocked returns the other goroutines, if all the program's are blocked.
func allBlocked() (goroutines []Goroutine, ok bool) {
	// A program that computes is not disturbed by a dump.
	for tries := 0; !Alone(); tries++ {
		if tries == 5 {
			return nil, false
		}
		time.Sleep(time.Millisecond << tries) // it may only be the helper that brought the question
	}
	goroutines = dump()[1:]
	return goroutines, !slices.ContainsFunc(goroutines, func(g Goroutine) bool { return !g.Blocked() && !g.housekeeping() })
}

// Frames returns the frames of a stack from [runtime.Callers].
func Frames(stack []uintptr) (frames []Frame) {
	for all, more := runtime.CallersFrames(stack), len(stack) > 0; more; {
		var f runtime.Frame
		f, more = all.Next()
		frames = append(frames, Frame{f.Function, f.File, f.Line})
	}
	return frames
}

// standard reports whether a function is one of those in which Go's library
// waits for the program.
func standard(function string) bool {
	return slices.ContainsFunc([]string{"runtime.", "sync.", "time.", "syscall.", "os.", "internal/"},
		func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// selects reports whether g is in a select statement of the program's.
func (g *Goroutine) selects() bool {
	call, line := Site(g.Frames)
	return g.State == "select" && call == "" && line != "" && !g.housekeeping()
}

// Site returns the call of package mpi that a stack is in, if any, and the
// line of the program that it is at, if any.
func Site(frames []Frame) (call, line string) {
	for _, f := range frames {
		name, inMPI := strings.CutPrefix(f.Function, module+"mpi.")
		switch {
		case name == "serve" || name == "(*member).perform":
			return call, ""
		case inMPI:
			name = strings.ReplaceAll(name, "[...]", "")
			if name = name[strings.LastIndexByte(name, '.')+1:]; name != "" && 'A' <= name[0] && name[0] <= 'Z' {
				call = name
			}
		case strings.HasPrefix(f.Function, module+"internal/") && !strings.HasSuffix(f.File, "_test.go"):
		case standard(f.Function):
		default:
			return call, fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line)
		}
	}
	return call, ""
}

package deadlock

import (
	"context"
	"io"
	"os"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"
)

// The states are the runtime's own words, so they are read from a real dump.
func TestOnlyGoroutinesThatOthersMustWakeAreBlocked(t *testing.T) {
	var (
		mu, done = new(sync.Mutex), make(chan struct{})
		group    sync.WaitGroup
	)
	pipe, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	mu.Lock()
	defer mu.Unlock()
	group.Add(1)
	defer group.Done()
	defer close(done)
	for state, wait := range map[string]func(){
		"chan receive": func() { <-done },
		"select": func() {
			select {
			case <-done:
			case <-t.Context().Done():
			}
		},
		"sync.Mutex.Lock":     func() { mu.Lock(); defer mu.Unlock() },
		"sync.WaitGroup.Wait": group.Wait,
		"sleep":               func() { time.Sleep(time.Minute) },
		"IO wait":             func() { _, _ = io.ReadAll(pipe) },
	} {
		ids := make(chan int)
		go pprof.Do(t.Context(), pprof.Labels("rank", "[1]"), func(context.Context) {
			ids <- Self()
			wait()
		})
		var found Goroutine
		for id, deadline := <-ids, time.Now().Add(20*time.Second); found.State != state && time.Now().Before(deadline); {
			for _, g := range dump() {
				if g.ID == id {
					found = g
				}
			}
		}
		if want := state != "sleep" && state != "IO wait"; found.State != state || found.Blocked() != want || found.housekeeping() {
			t.Errorf("%s: found %+v, blocked %v", state, found, found.Blocked())
		}
		if last := found.Frames[len(found.Frames)-1]; last.Function != "runtime/pprof.Do" || !strings.HasSuffix(last.File, ".go") || last.Line == 0 {
			t.Errorf("%s: the outermost frame is %+v", state, last)
		}
	}
}

func FuzzParseDump(f *testing.F) {
	f.Add("goroutine 7 [chan receive (nil chan), 2 minutes]:\nmain.f(0x1)\n\t/a b/c.go:12 +0x1d\ncreated by main.main in goroutine 1\n\t/c.go:5\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, g := range parseDump(text) {
			if Site(g.Frames); g.ID == 0 || len(g.Frames) > strings.Count(text, "\t") {
				t.Errorf("invented %+v", g)
			}
		}
	})
}

//go:build site

package site

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// Built says whether this program has the transport.
const Built = true

// Transfers are numbered: parcels first, then bulk sends and receives, and these.
const (
	sumID = transfers - 1 - iota
	reportID
)

const (
	// reportWait is how long rank 0 has to act on a report, before its sender does.
	reportWait = 3 * time.Second
	// outputWait lets a launcher pass on the report, before it is told to kill the job.
	outputWait = 100 * time.Millisecond
)

type library struct {
	flags
	name       string
	rank, size int
	announce   func(report string)
	network    atomic.Pointer[network] // once it has started

	ending          sync.Mutex    // never released
	watched, closed chan struct{} // closed when the watcher has stopped, and MPI has
}

// Open initializes the site's MPI. Announce tells the user why the job has failed.
func Open(announce func(report string)) (Library, error) {
	l := &library{flags: watcherFlags(), name: nameIn(version()), announce: announce, watched: make(chan struct{}), closed: make(chan struct{})}
	if strings.HasPrefix(l.name, "Parley") {
		return nil, fmt.Errorf("the transport site has been linked with %s, and needs the site's own MPI: check mpicc and LD_LIBRARY_PATH", l.name)
	}
	opened := make(chan error)
	go l.holdThread(opened)
	if err := <-opened; err != nil {
		return nil, fmt.Errorf("%s %w", l.name, err)
	}
	go l.watch()
	return l, nil
}

// nameIn shortens a library's account of itself, which may fill a page.
func nameIn(version string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(version), "\n")
	line, _, _ = strings.Cut(line, ",")
	words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return word == "Version:" })
	return strings.Join(words, " ")
}

// holdThread keeps the thread that initializes MPI, which has to finalize it too.
func (l *library) holdThread(opened chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var err error
	l.rank, l.size, err = initialize()
	if opened <- err; err == nil {
		<-l.watched
		finalize()
		close(l.closed)
	}
}

func (l *library) watch() {
	defer close(l.watched)
	for {
		switch report, stopped := await(); {
		case stopped:
			return
		case report != nil:
			l.end(int(report[0]), string(report[1:]))
		default:
			l.armed.Store(0)
			l.network.Load().owner.Wake()
		}
	}
}

func (l *library) Name() string { return l.name }

func (l *library) Place() (rank, size int) { return l.rank, l.size }

func (l *library) Network(inPlace bool) transport.Network { return newNetwork(l, inPlace) }

// Sum naps where MPI would spin, and lets the watcher hear of an abort meanwhile.
func (l *library) Sum(words []uint32) {
	shared := allocate[uint32](len(words))
	defer free(shared)
	copy(shared, words)
	start(sumID, sum, shared, 0)
	pollUntil(func(id int) bool { return id == sumID }, time.Time{})
	copy(words, shared)
}

// pollUntil returns when an awaited transfer ends, or at the deadline if there is one.
func pollUntil(awaited func(id int) bool, deadline time.Time) {
	const eager = 100 // polls before the first nap
	var n news
	for polls := 0; deadline.IsZero() || time.Now().Before(deadline); polls++ {
		n.poll(false)
		for _, id := range n.ended() {
			if awaited(int(id)) {
				return
			}
		}
		if polls > eager {
			time.Sleep(time.Millisecond)
		}
	}
}

// Abort leaves the matter to rank 0, which announces the first report that it has.
func (l *library) Abort(status int, report string) {
	if l.rank != 0 {
		message := append(allocate[byte](maxReport)[:0], byte(status))
		start(reportID, sendReport, append(message, report[:min(len(report), maxReport-1)]...), 0)
		pollUntil(func(int) bool { return false }, time.Now().Add(reportWait))
	}
	l.end(status, report)
}

func (l *library) end(status int, report string) {
	l.ending.Lock()
	l.announce(report)
	if l.size > 1 {
		time.Sleep(outputWait)
		abort(status)
	}
	os.Exit(status)
}

func (l *library) Close() {
	l.Sum([]uint32{0}) // since rank 0 hears no report once it is finalizing
	l.stopped.Store(1)
	<-l.closed
}

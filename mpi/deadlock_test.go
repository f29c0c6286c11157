package mpi_test

import (
	"context"
	"errors"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

// impatient ends a job as soon as it is deadlocked.
var impatient = mpi.Options{DeadlockTimeout: time.Nanosecond}

func TestDeadlockReports(t *testing.T) {
	x := []int{0}
	for name, test := range map[string]struct {
		program func(c *mpi.Comm) error
		lines   []string
	}{
		"wrong tag": {func(c *mpi.Comm) error {
			if c.Rank() == 1 {
				return errorOf(mpi.Recv(c, []int{0}, 0, 6))
			}
			return mpi.Send(c, x, []int{1, 0, mpi.ProcNull, mpi.ProcNull}[c.Rank()], 5)
		}, []string{
			"rank 0 has finished, and waits for the others",
			"rank 1 waits in Recv at HERE for a message from rank 0 with tag 6",
			"rank 1 holds, unreceived, 8 bytes of int from rank 0 with tag 5",
			"each of ranks 2 to 3 has finished",
		}},
		"the last to finish": {func(c *mpi.Comm) error {
			if c.Rank() > 0 {
				return nil
			}
			return errorOf(c.Probe(1, 9))
		}, []string{`rank 0 waits in Probe at HERE .* tag 9\n  each of ranks 1 to 3 has finished`}},
		"a pile of messages": {func(c *mpi.Comm) error {
			for tag := range 100 {
				must(mpi.Send(c, x, c.Rank(), tag))
			}
			return errorOf(c.Probe(c.Rank(), 100))
		}, []string{`rank 0 holds.* tag 0\n.* tag 1\n.* tag 2\n  rank 0 holds 97 more`}},
		"absent from a collective": {func(c *mpi.Comm) error {
			if c.Rank() == 0 {
				return errorOf(c.Probe(mpi.AnySource, mpi.AnyTag))
			}
			return mpi.Bcast(c, []int{0}, 0)
		}, []string{
			"rank 0 waits in Probe at HERE for a message from any rank with any tag",
			`waits in Bcast at HERE for rank 0 \(Bcast, root 0`,
		}},
		"behind goroutines": {func(c *mpi.Comm) error {
			d := value(c.Dup())
			must(d.SetName("halo"))
			var workers sync.WaitGroup
			for range 3 {
				workers.Go(func() { _, _, _ = mpi.Waitany(mpi.Irecv(d, []int{0}, 0, 1), d.Issend(mpi.Slice(x), 1, 2)) })
			}
			workers.Wait()
			return nil
		}, []string{
			`rank 0 waits in Waitany at HERE for a message from rank 0 with tag 1 on communicator "halo", and for rank 1 to receive 8 bytes with tag 2 .*\(3 times\)`,
			`rank 0 is blocked outside Parley \(sync.WaitGroup.Wait\) at HERE`,
		}},
		"behind a mutex": {func(c *mpi.Comm) error {
			var mu sync.Mutex
			mu.Lock()
			go func() {
				defer mu.Unlock()
				_, _ = c.Probe(0, 1)
			}()
			mu.Lock()
			defer mu.Unlock()
			return nil
		}, []string{`is blocked outside Parley \(sync.Mutex.Lock\) at HERE`}},
		"in select, beside a handler": {func(c *mpi.Comm) error {
			value(mpi.Handle(c, 9, func([]int, mpi.Status) error { return nil }))
			<-mpi.Irecv(c, []int{0}, 0, 1).Done()
			return nil
		}, []string{"each of ranks 0 to 3 has a Done channel open at HERE for a message from rank 0 with tag 1\n.*chan receive.*$"}},
	} {
		t.Run(name, func(t *testing.T) {
			err := impatient.Run(4, test.program)
			if !errors.Is(err, mpi.ErrDeadlock) {
				t.Fatalf("got %v", err)
			}
			for _, line := range test.lines {
				if pattern := regexp.MustCompile("HERE").ReplaceAllString(line, `deadlock_test.go:\d+`); !regexp.MustCompile(pattern).MatchString(err.Error()) {
					t.Errorf("no %q in\n%v", pattern, err)
				}
			}
		})
	}
}

func TestWhatCanStillEndIsNoDeadlock(t *testing.T) {
	const while = 400 * time.Millisecond // ten surveys
	for name, delay := range map[string]func(c *mpi.Comm){
		"sleeping": func(*mpi.Comm) { time.Sleep(while) },
		"computing": func(*mpi.Comm) {
			for start := time.Now(); time.Since(start) < while; {
				_ = start
			}
		},
		"another goroutine sleeps": func(*mpi.Comm) {
			var worker sync.WaitGroup
			worker.Go(func() { time.Sleep(while) })
			worker.Wait()
		},
		"a select has a timer": func(c *mpi.Comm) {
			request := mpi.Irecv(c, []int{0}, 1, 0)
			select {
			case <-request.Done():
			case <-time.After(while):
				request.Cancel()
			}
			fails(errorOf(request.Wait()), mpi.ErrCancelled)
		},
		"a wait can be cancelled": func(c *mpi.Comm) {
			ctx, stop := context.WithTimeout(context.Background(), while)
			defer stop()
			fails(errorOf(mpi.Recv(c.WithContext(ctx), []int{0}, 1, 0)), context.DeadlineExceeded)
		},
	} {
		err := impatient.Run(2, func(c *mpi.Comm) error {
			if c.Rank() == 0 {
				delay(c)
			}
			return c.Barrier()
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAMismatchThatNobodyMetSurfacesAtTheEnd(t *testing.T) {
	for _, free := range []bool{false, true} {
		err := mpi.Run(2, func(c *mpi.Comm) error {
			d := value(c.Dup())
			if must(mpi.Bcast(d, []int{1}, d.Rank())); free {
				return d.Free()
			}
			return nil
		})
		if !errors.Is(err, mpi.ErrMismatch) || !regexp.MustCompile(`Finalize.*rank [01] .*root`).MatchString(err.Error()) {
			t.Errorf("got %v", err)
		}
	}
}

func TestACancelledCollectiveIsNoMismatch(t *testing.T) {
	err := mpi.Run(2, func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			ctx, stop := context.WithTimeout(context.Background(), time.Millisecond)
			defer stop()
			fails(c.WithContext(ctx).Barrier(), context.DeadlineExceeded)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

//go:build site

package site_test

import (
	"os"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/mixed"
	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/internal/transport/site"
	"github.com/parley-mpi/parley/internal/transport/site/sitetest"
	"github.com/parley-mpi/parley/internal/transport/transporttest"
)

// testVariable names the test that a process is a rank of.
const testVariable = "SITE_TEST"

// onRanks runs the calling test again in a job, where each rank calls f with its transport.
func onRanks(t *testing.T, ranks int, f func(link transport.Transport, rank int)) {
	if os.Getenv(testVariable) == "" {
		if o := sitetest.Run(t, ranks, testVariable+"="+t.Name()); o.Status != 0 {
			t.Fatalf("status %d\n%s%s", o.Status, o.Stdout, o.Stderr)
		}
		return
	}
	library, err := site.Open(func(report string) { t.Log(report) })
	if err != nil {
		t.Fatal(err)
	}
	rank, _ := library.Place()
	network := library.Network(false)
	link := mixed.New(shm.NewHeap(1)[0], []int{rank}, network)
	network.Start(transport.Owner{Wake: func() { link.Wake(rank) }, Fail: func(err error) { t.Error(err) }})
	if f(link, rank); t.Failed() {
		return // which ends the job
	}
	for !network.Finish() {
		if link.Receive() != nil {
			t.Fatal("a frame was left over")
		}
	}
	network.Close()
	library.Close()
}

func TestDelivery(t *testing.T) {
	const ranks = 5
	onRanks(t, ranks, func(link transport.Transport, rank int) { transporttest.Deliver(t, link, rank, ranks, 1000) })
}

// take waits for so many frames. It polls only when it is woken, and never arms.
func take(t *testing.T, link transport.Transport, frames int) {
	for frames > 0 {
		if !link.Sleep(20 * time.Second) {
			t.Fatalf("%d frames were left behind", frames)
		}
		for ; frames > 0 && link.Receive() != nil; link.Release() {
			frames--
		}
	}
}

func TestNeglectedFramesWakeBothRanks(t *testing.T) {
	const burst = 5
	onRanks(t, 2, func(link transport.Transport, rank int) {
		for turn := range 40 {
			if turn%2 != rank {
				take(t, link, burst)
				continue
			}
			for range burst {
				if _, ok := link.Send(1-rank, &transport.Header{}, layout.Data{}); !ok {
					t.Fatal("there is no room")
				}
			}
		}
	})
}

func TestASenderIsStoppedByAReceiverThatDoesNotRead(t *testing.T) {
	const last, limit = 1, 100
	onRanks(t, 2, func(link transport.Transport, rank int) {
		if rank == 1 {
			time.Sleep(time.Second)
			for done := false; !done; {
				if f := link.Receive(); f != nil {
					done = f.Tag == last
					link.Release()
				}
			}
			return
		}
		sent := 0
		for start := time.Now(); time.Since(start) < 200*time.Millisecond; link.Receive() {
			if _, ok := link.Send(1, &transport.Header{}, layout.Data{}); ok {
				sent++
			}
		}
		if sent > limit {
			t.Errorf("%d frames have left, want at most %d", sent, limit)
		}
		for ok := false; !ok; link.Receive() {
			_, ok = link.Send(1, &transport.Header{Tag: last}, layout.Data{})
		}
	})
}

package engine

import (
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

func TestSendingBeforeAPeerHasStartedKeepsItsArenaInReach(t *testing.T) {
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	file := os.NewFile(uintptr(fd), "test")
	t.Cleanup(func() { file.Close() })
	join := func(rank int) (*Engine, []byte) {
		endpoint, arena, err := shm.Attach(file, rank, 2)
		if err != nil {
			t.Fatal(err)
		}
		e := New(Config{Rank: rank, Size: 2, Transport: endpoint, Scheduler: NewRealTime(false, false), Fatal: func(err error) { t.Error(err) }})
		t.Cleanup(func() { e.Stop(errStopped) })
		return e, arena.Alloc(EagerLimit)
	}
	early, out := join(0)
	send := early.Isend(Envelope{Peer: 1}, layout.Of(out))
	late, memory := join(1)
	if err := early.wait(send); err != nil {
		t.Fatal(err)
	}
	address, _ := late.Expose(memory)
	if mapped, _ := early.Reach(1, address, len(memory)); mapped == nil {
		t.Error("the arena of the later rank is out of reach")
	}
}

func TestMovingAThreadLeavesItsAffinity(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		t.Fatal(err)
	}
	for _, cores := range []int{before.Count(), before.Count() + 1} {
		for _, core := range []int{0, cores - 1} {
			moveTo(core, cores)
			if err := unix.SchedGetaffinity(0, &after); err != nil || after != before {
				t.Fatalf("core %d of %d: the thread may use %d cores, or %v", core, cores, after.Count(), err)
			}
		}
	}
}

package shm

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/transporttest"
)

func sharedFile(t *testing.T) *os.File {
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	file := os.NewFile(uintptr(fd), "test")
	t.Cleanup(func() { file.Close() })
	return file
}

// attach makes this process every rank of a job.
func attach(t *testing.T, ranks int) (job []*Endpoint, arenas []*Arena) {
	file := sharedFile(t)
	for rank := range ranks {
		e, arena, err := Attach(file, rank, ranks)
		if err != nil {
			t.Fatal(err)
		}
		job, arenas = append(job, e), append(arenas, arena)
	}
	return job, arenas
}

func TestProcesses(t *testing.T) {
	transporttest.Run(t, func(t *testing.T, ranks int) (job []transport.Transport) {
		endpoints, _ := attach(t, ranks)
		for _, e := range endpoints {
			job = append(job, e)
		}
		return job
	})
}

func TestAnotherVersionIsRefused(t *testing.T) {
	file := sharedFile(t)
	if _, err := file.Write([]byte{version + 1}); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Attach(file, 0, 2); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("got %v, want an error about versions", err)
	}
}

func TestAnotherProcessWithThePeersNumberIsLeftAlone(t *testing.T) {
	job, _ := attach(t, 2)
	job[0].segment.controls[1].cookie++
	if address, _ := job[1].Expose(make([]byte, 1<<20)); job[0].Reaches(1, address) {
		t.Error("a process without the peer's cookie was taken for the peer")
	}
}

func TestPeersMapTheArena(t *testing.T) {
	job, arenas := attach(t, 2)
	arenas[1].Alloc(5000)
	buf := arenas[1].Alloc(10_000)
	address, cost := job[1].Expose(buf[100:])
	if cost != transport.Free || !job[0].Reaches(1, address) {
		t.Fatal("the arena is out of reach")
	}
	if err := job[0].Write(1, address, []byte("hello")); err != nil || string(buf[100:105]) != "hello" {
		t.Errorf("the buffer holds %q; error %v", buf[100:105], err)
	}
}

func TestAnArenaThatCannotBeMappedCanBeRead(t *testing.T) {
	job, arenas := attach(t, 2)
	buf, got := arenas[1].Alloc(10_000), make([]byte, 5)
	copy(buf[100:], "hello")
	address, _ := job[1].Expose(buf[100:])
	job[0].segment.controls[1].arenaSize = 1 << 62
	if job[0].Reaches(1, address) {
		t.Fatal("an arena larger than the address space was mapped")
	}
	if err := job[0].Read(1, got, address); err != nil || string(got) != "hello" {
		t.Errorf("read %q; error %v", got, err)
	}
}

func TestArenaGivesZeroedDisjointMemory(t *testing.T) {
	_, arenas := attach(t, 1)
	arena := arenas[0]
	rapid.Check(t, func(t *rapid.T) {
		var live [][]byte
		free := func(i int) {
			if buf := live[i]; bytes.Count(buf, buf[:1]) != len(buf) || !arena.Free(buf) || arena.Free(buf) {
				t.Fatal("an allocation was overwritten, or was not freed exactly once")
			}
			live = slices.Delete(live, i, i+1)
		}
		for i, n := range rapid.SliceOfN(rapid.IntRange(1, 50_000), 1, 30).Draw(t, "sizes") {
			buf := arena.Alloc(n)
			if len(buf) != n || bytes.Count(buf, []byte{0}) != n {
				t.Fatalf("Alloc(%d) is not %[1]d zeros", n)
			}
			copy(buf, bytes.Repeat([]byte{byte(i + 1)}, n))
			if live = append(live, buf); n%3 == 0 {
				free(n % len(live))
			}
		}
		for len(live) > 0 {
			free(len(live) / 2)
		}
		if len(arena.gaps) != 1 {
			t.Fatalf("the empty arena is in pieces: %v", arena.gaps)
		}
	})
	if arena.Alloc(1<<62) != nil {
		t.Error("the arena gave more than it has")
	}
}

func TestHugePagesAreOnlyForMemoryInUse(t *testing.T) {
	memory, err := unix.Mmap(-1, 0, 2*hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // for systems that give them unasked
	region := memory[-addressOf(memory)%hugePage:][:hugePage]
	copy(region, bytes.Repeat([]byte{1}, hugePage/2))
	if bytes.Count(region, []byte{0}) != hugePage/2 || populated(addressOf(region), false) {
		t.Error("pages that were only read count as in use")
	}
	copy(region[hugePage/2:], region)
	if !populated(addressOf(region), false) {
		t.Error("pages that were written do not count as in use")
	}
}

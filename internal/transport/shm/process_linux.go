package shm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// version changes with the layout of the shared file or the meaning of a frame.
const version = 3

// The file holds a page with the version, the segment, the memory of each
// pair, and from arenaStride on, each rank's arena. Most of it is holes.
const arenaStride = 1 << 40

func arenaOffset(rank int) int64 { return int64(rank+1) * arenaStride }

// inArena marks an address as an offset in its rank's arena.
const inArena transport.Address = 1 << 63

// A process is the host of a rank that is a process.
type process struct {
	segment *segment
	rank    int
	pairs   []byte
	file    *os.File
	cookie  []uint64
	arena   *Arena
	peers   []atomic.Pointer[remote]
	huge    hugePages
}

// A remote is what has been learnt about reaching a peer.
type remote struct {
	probed bool
	denied atomic.Bool // the kernel will not copy to and from the peer
	mapped bool
	arena  []byte
}

// Attach joins a job through file, which all its ranks share and which starts
// out empty. The endpoint, the arena and the file live as long as the process.
func Attach(file *os.File, rank, ranks int) (*Endpoint, *Arena, error) {
	g := newGeometry(ranks)
	size := page + g.commonSize() + ranks*(ranks+1)/2*g.pairSize()
	// The file never shrinks: every rank asks for the same size.
	arenaSize := arenaSize(ranks)
	if file.Truncate(arenaOffset(ranks)) != nil { // past a limit on file sizes
		arenaSize = 0
		if err := file.Truncate(int64(size)); err != nil && !errors.Is(err, unix.EPERM) {
			return nil, nil, fmt.Errorf("sizing %d bytes of shared memory: %w", size, err)
		}
	}
	memory, err := mapShared(file, 0, size)
	if err != nil {
		return nil, nil, fmt.Errorf("mapping %d bytes of shared memory: %w", size, err)
	}
	if v := &layout.As[atomic.Uint32](memory)[0]; !v.CompareAndSwap(0, version) && v.Load() != version {
		return nil, nil, fmt.Errorf("this program speaks version %d of the shared-memory protocol, but another rank speaks %d", version, v.Load())
	}
	p := &process{
		segment: newSegment(g, memory[page:]), rank: rank, pairs: memory[page+g.commonSize():], file: file,
		cookie: []uint64{rand.Uint64()},
		peers:  make([]atomic.Pointer[remote], ranks),
	}
	p.arena = &Arena{
		open: func() []byte { return p.mapArena(rank) },
		punch: func(offset, size int) error {
			return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, arenaOffset(rank)+int64(offset), int64(size))
		},
	}
	p.segment.controls[rank].identity = identity{
		pid: uint64(os.Getpid()), cookie: p.cookie[0],
		cookieAt: uint64(addressOf(layout.Of(p.cookie).Bytes())), arenaSize: uint64(arenaSize),
	}
	return newEndpoint(p, p.segment, rank), p.arena, nil
}

// arenaSize is as much as the host has, but leaves room to map every arena.
func arenaSize(ranks int) int {
	return min(HostMemory(), arenaStride, 32*arenaStride/ranks) &^ (hugePage - 1)
}

// HostMemory returns the bytes of memory that the host has, or 0 if that is unknown.
func HostMemory() int {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return int(info.Totalram * uint64(info.Unit))
}

func mapShared(file *os.File, offset int64, size int) ([]byte, error) {
	memory, err := mapAligned(int(file.Fd()), offset, size)
	if err != nil {
		return nil, err
	}
	// A core dump would fill every hole. Failing to prevent that harms no job.
	_ = unix.Madvise(memory, unix.MADV_DONTDUMP)
	return memory, nil
}

// mapArena returns rank's arena, or nil if it has none or it cannot be mapped.
func (p *process) mapArena(rank int) []byte {
	memory, _ := mapShared(p.file, arenaOffset(rank), int(p.segment.controls[rank].arenaSize))
	return memory
}

func (p *process) pair(low, high int) []byte {
	size := p.segment.pairSize()
	return p.pairs[(high*(high+1)/2+low)*size:][:size]
}

func (p *process) sleep(timeout time.Duration) bool {
	rung := &p.segment.controls[p.rank].rung
	futexWait(rung, 0, timeout)
	return rung.Swap(0) != 0
}

func (p *process) wake(rank int) {
	if rung := &p.segment.controls[rank].rung; rung.Swap(1) == 0 {
		futexWake(rung)
	}
}

func (p *process) Expose(buf []byte) (transport.Address, transport.Cost) {
	offset, mapped := p.arena.offset(buf)
	huge := p.huge.note(buf, mapped)
	if mapped {
		return inArena | transport.Address(offset), transport.Free
	}
	if huge > len(buf)/3 { // from where one copy by the kernel beats two through frames
		return addressOf(buf), transport.PerCall
	}
	return addressOf(buf), transport.PerPage
}

func (p *process) Reaches(peer int, a transport.Address) bool {
	r := p.peers[peer].Load()
	if r == nil {
		r = new(remote)
		p.peers[peer].Store(r)
	}
	if a&inArena != 0 {
		if !r.mapped {
			r.mapped, r.arena = true, p.mapArena(peer)
		}
		return r.arena != nil
	}
	if !r.probed {
		// In another PID namespace the peer's number names some other process,
		// whose memory must not be written.
		id, cookie := &p.segment.controls[peer].identity, make([]uint64, 1)
		err := p.Read(peer, layout.Of(cookie).Bytes(), transport.Address(id.cookieAt))
		r.probed = true
		r.denied.Store(err != nil || cookie[0] != id.cookie)
	}
	return !r.denied.Load()
}

func (p *process) Map(peer int, a transport.Address, n int) []byte {
	if a&inArena == 0 {
		return nil
	}
	return p.peers[peer].Load().arena[a&^inArena:][:n:n]
}

func (p *process) Read(peer int, dst []byte, src transport.Address) error {
	if src&inArena == 0 {
		return p.ReadSpans(peer, dst, []transport.Span{{Address: uintptr(src), Len: len(dst)}})
	}
	if p.peers[peer].Load().arena == nil { // out of address space
		_, err := p.file.ReadAt(dst, arenaOffset(peer)+int64(src&^inArena))
		return err
	}
	kernel.Copy(dst, p.Map(peer, src, len(dst)))
	return nil
}

func (p *process) Write(peer int, dst transport.Address, src []byte) error {
	if dst&inArena == 0 {
		return p.WriteSpans(peer, []transport.Span{{Address: uintptr(dst), Len: len(src)}}, src)
	}
	kernel.Copy(p.Map(peer, dst, len(src)), src)
	return nil
}

func (p *process) ReadSpans(peer int, dst []byte, src []transport.Span) error {
	return p.crossCopy(unix.SYS_PROCESS_VM_READV, peer, dst, src)
}

func (p *process) WriteSpans(peer int, dst []transport.Span, src []byte) error {
	return p.crossCopy(unix.SYS_PROCESS_VM_WRITEV, peer, src, dst)
}

func (p *process) crossCopy(call uintptr, peer int, local []byte, there []transport.Span) error {
	err := processVM(call, int(p.segment.controls[peer].pid), local, there)
	if err != nil && !errors.Is(err, unix.EFAULT) { // which concerns one buffer only
		p.peers[peer].Load().denied.Store(true)
	}
	return err
}

package mpi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"

	"github.com/parley-mpi/parley/internal/layout"
)

// filePeers is the private communicator of a file, for the collective call whose
// turn it is. It implements [fileio.Peers].
type filePeers struct {
	*Comm
	call    string
	started []Request
	votes   []fileVote
	bits    [7]uint64 // for unanimous
}

func untyped(data layout.Data) Buffer { return Buffer{data.Whole(), layout.TypeFor[Packed]()} }

func (p *filePeers) Allgather(all layout.Data) error {
	return p.Comm.Allgather(untyped(all), untyped(all))
}

// A Buffer cannot start in the middle of a layout, so these go to the engine.

func (p *filePeers) begin(data layout.Data, peer, tag int, send bool) Request {
	if p.observed() {
		defer p.observe(p.call, peer, tag, data.Len()).end(nil)
	}
	v := p.envelope(Buffer{}, peer, tag)
	if send {
		return Request{p.postSend(v, data), p.Comm, sending}
	}
	return Request{p.postRecv(v, data), p.Comm, layout.TypeFor[Packed]()}
}

func (p *filePeers) Start(data layout.Data, peer, tag int, send bool) {
	p.started = append(p.started, p.begin(data, peer, tag, send))
}

func (p *filePeers) Transfer(data layout.Data, peer, tag int, send bool) error {
	return Waitall(p.begin(data, peer, tag, send))
}

func (p *filePeers) Wait() error {
	started := p.started
	p.started = started[:0]
	return Waitall(started...)
}

func (p *filePeers) Probe(peer, tag int) (int, error) {
	status, err := p.Comm.Probe(peer, tag)
	return status.Count, err
}

// A fileVote is a rank's value, and what the others need to know of its error.
type fileVote struct {
	call   [16]byte
	value  int
	length int // of the error's text; 0 if there is none
	class  int
	errno  syscall.Errno
}

// longestFileError bounds the text of an error that other ranks are told.
const longestFileError = 16 << 10

// fileErrors returns the classes that an error keeps when other ranks learn of it.
func fileErrors() []error {
	return []error{ErrIO, ErrArg, ErrAccess, ErrFileMode, ErrType, ErrBuffer}
}

// A relayedError is another rank's.
type relayedError struct {
	text   string
	causes []error
}

func (e *relayedError) Error() string   { return e.text }
func (e *relayedError) Unwrap() []error { return e.causes }

// vote gathers all ranks' values in p.votes. If any rank gives an error, all
// return one: their own, or else the first rank's.
func (p *filePeers) vote(value int, own error) error {
	p.votes = slices.Grow(p.votes[:0], p.Size())[:p.Size()]
	mine, text := fileVote{value: value}, []byte(nil)
	copy(mine.call[:], p.call)
	if own != nil {
		text = fmt.Appendf(nil, "on rank %d: %v", p.rank, own)
		text = text[:min(len(text), longestFileError)]
		mine.length = len(text)
		mine.class = slices.IndexFunc(fileErrors(), func(class error) bool { return errors.Is(own, class) })
		mine.errno, _ = errors.AsType[syscall.Errno](own)
	}
	if same, err := p.unanimous(mine); err != nil {
		return errors.Join(own, err)
	} else if same {
		for rank := range p.votes {
			p.votes[rank] = mine
		}
		return nil
	}
	p.votes[p.rank] = mine
	if err := Allgather(p.Comm, p.votes, p.votes); err != nil {
		return errors.Join(own, err)
	}
	if i := slices.IndexFunc(p.votes, func(v fileVote) bool { return v.call != mine.call }); i >= 0 {
		theirs := string(bytes.TrimRight(p.votes[i].call[:], "\x00"))
		return errors.Join(own, fmt.Errorf("%w: rank %d called %s, but rank %d called %s", ErrMismatch, i, theirs, p.rank, p.call))
	}
	first := slices.IndexFunc(p.votes, func(v fileVote) bool { return v.length > 0 })
	if first < 0 {
		return nil
	}
	v := p.votes[first]
	if first != p.rank {
		text = make([]byte, min(v.length, longestFileError))
	}
	if err := Bcast(p.Comm, text, first); own != nil || err != nil {
		return errors.Join(own, err)
	}
	relayed := &relayedError{string(text), []error{fileErrors()[min(max(v.class, 0), len(fileErrors())-1)]}}
	if v.errno != 0 {
		relayed.causes = append(relayed.causes, v.errno)
	}
	return relayed
}

// unanimous reports whether all ranks give this vote, and none has an error. That is the
// usual case, and needs no traffic that grows with the square of the ranks. A few ranks
// get false at once, since gathering their votes costs no more than asking.
func (p *filePeers) unanimous(v fileVote) (bool, error) {
	const few = 8
	if p.Size() <= few {
		return false, nil
	}
	// A bit differs among the ranks if some have it and some have its complement.
	a, b, c := binary.NativeEndian.Uint64(v.call[:8]), binary.NativeEndian.Uint64(v.call[8:]), uint64(v.value)
	some := p.bits[:]
	p.bits = [...]uint64{a, ^a, b, ^b, c, ^c, uint64(v.length)}
	err := Allreduce(p.Comm, some, some, BitOr)
	return some[0]&some[1]|some[2]&some[3]|some[4]&some[5]|some[6] == 0, err
}

// agree returns an error on all ranks if any gives one.
func (p *filePeers) agree(own error) error { return p.vote(0, own) }

// agreeOn is agree for ranks that must also give the same value.
func (p *filePeers) agreeOn(what string, value int, own error) error {
	if err := p.vote(value, own); err != nil {
		return err
	}
	for rank, v := range p.votes {
		if v.value != p.votes[0].value {
			return fmt.Errorf("%w: rank 0 gave the %s %d, but rank %d gave %d", ErrMismatch, what, p.votes[0].value, rank, v.value)
		}
	}
	return nil
}

// atRoot has rank 0 act, and all ranks wait for the outcome.
func (p *filePeers) atRoot(act func() error) (err error) {
	if p.rank == 0 {
		err = act()
	}
	return p.agree(err)
}

// turns make calls run in the order in which they began, even in the background.
type turns struct {
	mu            sync.Mutex
	taken, passed int
	waiting       map[int]chan struct{} // by turn, so that only the next is woken
}

func (t *turns) take() (turn int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.taken++
	return t.taken - 1
}

func (t *turns) await(turn int) {
	t.mu.Lock()
	if t.passed == turn {
		t.mu.Unlock()
		return
	}
	if t.waiting == nil {
		t.waiting = make(map[int]chan struct{})
	}
	come := make(chan struct{})
	t.waiting[turn] = come
	t.mu.Unlock()
	<-come
}

func (t *turns) pass() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.passed++
	if come, ok := t.waiting[t.passed]; ok {
		delete(t.waiting, t.passed)
		close(come)
	}
}

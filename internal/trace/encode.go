package trace

import (
	"encoding/binary"
	"time"
)

// An Encoder writes one rank's stream. It serves one goroutine at a time.
type Encoder struct {
	spool   *Spool
	current *Thread
	threads int32

	sites, comms, shapes int32 // how many have been defined

	scratch []byte
	memos   memos
}

// A Thread is an [Encoder]'s state for one goroutine. The zero Thread is a new one.
type Thread struct {
	number int32 // plus 1
	at     int64
	place  place
}

// NewEncoder starts the stream of a rank that joins its job now.
func NewEncoder(s *Spool) *Encoder {
	e := &Encoder{spool: s}
	e.write(binary.AppendUvarint([]byte{codeJoin}, uint64(s.Now())))
	return e
}

// Used notes the rank's process, and how much of the processors that has had since the rank joined.
func (e *Encoder) Used(process int, d time.Duration) {
	e.write(binary.AppendUvarint(binary.AppendUvarint([]byte{codeUsed}, uint64(process)), uint64(d)))
}

// Leave ends the stream of a rank that leaves its job.
func (e *Encoder) Leave(now int64) { e.write(binary.AppendUvarint([]byte{codeLeave}, uint64(now))) }

func (e *Encoder) write(record []byte) {
	e.scratch = record[:0]
	_, _ = e.spool.Write(record) // which never fails
}

// A room holds the records that a thread writes at once.
type room [128]byte

// ready reports whether t can write without a call of prepare. It leaves the usual
// case without any call.
func (e *Encoder) ready(t *Thread) bool {
	return e.current == t && e.spool.at+len(room{}) <= e.spool.limit
}

func (e *Encoder) prepare(t *Thread) {
	if e.current != t {
		if e.current = t; t.number == 0 {
			e.threads++
			t.number = e.threads
		}
		e.write(binary.AppendUvarint(append(e.scratch, codeThread), uint64(t.number-1)))
	}
	e.spool.Reserve(len(room{}))
}

func (e *Encoder) room() *room { return (*room)(e.spool.data[e.spool.at:]) }

// put stores a varint at b[n], and returns where it ends.
func (b *room) put(n int, x uint64) int {
	for ; x >= 0x80; x >>= 7 {
		b[n] = byte(x) | 0x80
		n++
	}
	b[n] = byte(x)
	return n + 1
}

// advance returns the ticks since the thread's last time, which never steps back.
func (t *Thread) advance(now int64) uint64 {
	passed := max(now-t.at, 0)
	t.at += passed
	return uint64(passed)
}

// An Entry is the beginning of a call.
type Entry struct {
	Time      int64
	Site      int32
	Continued bool // it is a further step of an earlier one
}

// Begin begins a call.
func (e *Encoder) Begin(t *Thread, entry *Entry) {
	if !e.ready(t) {
		e.prepare(t)
	}
	b := e.room()
	e.spool.Commit(b.put(b.begin(t, entry), t.advance(entry.Time)))
}

// begin stores an entry, up to its time.
func (b *room) begin(t *Thread, entry *Entry) int {
	if b[0], t.place = codeBegin, placeAt(entry.Site); entry.Continued {
		b[0] = codeContinue
	}
	return b.put(1, uint64(entry.Site))
}

// End ends a call.
func (e *Encoder) End(t *Thread, now int64) { e.timed(t, codeEnd, now) }

// Step ends one step of a call, and begins the next.
func (e *Encoder) Step(t *Thread, now int64) { e.timed(t, codeStep, now) }

// EndVain ends a poll that found nothing, and so starts a spin.
func (e *Encoder) EndVain(t *Thread, now int64) { e.timed(t, codeVain, now) }

func (e *Encoder) timed(t *Thread, code byte, now int64) {
	if !e.ready(t) {
		e.prepare(t)
	}
	b := e.room()
	b[0] = code
	e.spool.Commit(b.put(1, t.advance(now)))
}

// Spin adds vain polls to the spin that was the thread's last call.
func (e *Encoder) Spin(t *Thread, polls int, until int64) {
	e.prepare(t)
	e.write(binary.AppendUvarint(binary.AppendUvarint(append(e.scratch, codeSpin), uint64(polls)), t.advance(until)))
}

// Resume is the Begin of a poll that ends that spin.
func (e *Encoder) Resume(t *Thread, site int32) {
	e.prepare(t)
	t.place = placeAt(site)
	e.write(binary.AppendUvarint(append(e.scratch, codeResume), uint64(site)))
}

// Do adds a verb to the thread's call, which it first begins if entry is not nil. Unless
// hold is 0, what the verb starts is held in that slot.
func (e *Encoder) Do(t *Thread, entry *Entry, v Verb, subject, peer, tag, bytes, hold int64) {
	if !e.ready(t) {
		e.prepare(t)
	}
	b, n := e.room(), 0
	if entry != nil {
		n = b.put(b.begin(t, entry), t.advance(entry.Time))
	}
	memo, code := t.place.next(&e.memos), n
	if b[n], n = byte(v), n+1; (memo[0]^subject)|(memo[1]^peer)|(memo[2]^tag)|(memo[3]^bytes) != 0 {
		n = b.changes(code, memo, subject, peer, tag, bytes)
	}
	if hold != 0 {
		memo, code = t.place.next(&e.memos), n
		if b[n], n = byte(VerbHold), n+1; (memo[0]^hold)|memo[1]|memo[2]|memo[3] != 0 {
			n = b.changes(code, memo, hold, 0, 0, 0)
		}
	}
	e.spool.Commit(n)
}

// changes adds to the verb at b[code] the operands that are not its memo's, and returns
// where it then ends.
func (b *room) changes(code int, memo *[4]int64, subject, peer, tag, bytes int64) int {
	verb, n := b[code], code+1
	change := func(i int, x int64) {
		if d := x - memo[i]; d != 0 {
			verb |= 0x10 << i
			memo[i], n = x, b.put(n, uint64(d<<1^d>>63))
		}
	}
	change(0, subject)
	change(1, peer)
	change(2, tag)
	change(3, bytes)
	b[code] = verb
	return n
}

// Aside is Do for a verb on a slot that is no call's doing, and so makes no event.
func (e *Encoder) Aside(v Verb, slot, peer, tag, bytes int64) {
	b := append(e.scratch, codeAside, byte(v))
	for _, x := range [...]int64{slot, peer, tag, bytes} {
		b = binary.AppendVarint(b, x)
	}
	e.write(b)
}

// Site defines a site, and returns its number.
func (e *Encoder) Site(s Site) int32 {
	b := appendText(appendText(appendText(append(e.scratch, codeSite), s.Call), s.Function), s.File)
	e.write(binary.AppendUvarint(b, uint64(s.Line)))
	e.sites++
	return e.sites - 1
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// Comm defines a communicator, and returns its number. Its members know it by the same
// context, channel and groups. The remote group is empty unless it has two.
func (e *Encoder) Comm(context, channel uint64, own, remote Group) int32 {
	b := binary.AppendUvarint(binary.AppendUvarint(append(e.scratch, codeComm), context), channel)
	e.write(appendGroup(appendGroup(b, own), remote))
	e.comms++
	return e.comms - 1
}

// appendGroup appends the size, and unless that is 0 the stride. A stride of 0 is
// followed by all the ranks, and any other by the first.
func appendGroup(b []byte, g Group) []byte {
	switch b = binary.AppendUvarint(b, uint64(g.Size)); g.Size {
	case 0:
		return b
	case 1:
		g.Stride = 1
	}
	if g.Ranks == nil {
		return binary.AppendUvarint(binary.AppendVarint(b, int64(g.Stride)), uint64(g.First))
	}
	b = append(b, 0)
	for _, rank := range g.Ranks {
		b = binary.AppendUvarint(b, uint64(rank))
	}
	return b
}

// Shape defines the shape that [AppendShape] has encoded, and returns its number.
func (e *Encoder) Shape(encoded []byte) int32 {
	e.write(append(append(e.scratch, codeShape), encoded...))
	e.shapes++
	return e.shapes - 1
}

// AppendShape appends the operation, unit, width and flags of s, and then each of its
// lists: the length, and each number's difference from the one before.
func AppendShape(b []byte, s *Shape) []byte {
	b = binary.AppendUvarint(binary.AppendUvarint(appendText(b, s.Operation), uint64(s.Unit)), uint64(s.Wide))
	flag := func(set bool, bit byte) byte {
		if set {
			return bit
		}
		return 0
	}
	b = append(b, flag(s.InPlace, flagInPlace)|flag(s.Exact, flagExact)|flag(s.Cartesian, flagCartesian))
	for _, list := range s.lists() {
		b = binary.AppendUvarint(b, uint64(len(*list)))
		last := 0
		for _, x := range *list {
			x = max(x, None)
			b, last = binary.AppendVarint(b, int64(x-last)), x
		}
	}
	return b
}

func (s *Shape) lists() [5]*[]int {
	return [...]*[]int{&s.Offsets, &s.Ins, &s.Outs, &s.Sources, &s.Destinations}
}

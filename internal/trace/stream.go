package trace

// A rank's stream is a sequence of records. Each is a byte and then varints.
//
// If the low half of that byte is not 0, it is a [Verb], which has four operands. The
// site and the verb's place in its call choose a memo of the operands last seen there.
// The high half has a bit for each that has changed, and the differences follow. So a
// call that does what it did before takes a byte for each verb.
//
// Otherwise the high half is one of the codes below. Times are ticks since the
// thread's last. Sites, communicators and shapes are numbered in the order in which
// they are defined, so a writer may forget one, and define it again.
//
// These numbers are the format, and never change.
const (
	codeThread   = 0x00 // number: whose the following records are; the next unused one is new
	codeBegin    = 0x10 // site, time
	codeContinue = 0x20 // site, time: a Begin that is not another call to count
	codeStep     = 0x30 // time: an End and a Continue
	codeEnd      = 0x40 // time; the call's starts that were not held are done
	codeVain     = 0x50 // time: the End of a poll that found nothing
	codeSpin     = 0x60 // polls, time: the spin that ended last went on
	codeResume   = 0x70 // site: and so it does now, with a poll that finds something
	codeSite     = 0x80 // call, function and file, each after its length; line
	codeComm     = 0x90 // context, channel, the rank's own group, the other
	codeShape    = 0xa0 // see AppendShape
	codeAside    = 0xb0 // a verb on a slot, and its operands in full
	codeJoin     = 0xc0 // ticks
	codeLeave    = 0xd0 // ticks
	codeUsed     = 0xe0 // a process, and the nanoseconds for which it has run
)

// A Verb is something that a call does.
//
// A start ends with its call, unless it is held in a slot. A slot is any number but 0
// that no other unfinished operation of the rank has. Slot 0 is the call's last start.
type Verb uint8

// The operands of these are a communicator and an [Event]'s Peer, Tag and Bytes. A
// receive that ends with its call has got what it asked for, unless a verb says otherwise.
const (
	VerbSend       Verb = 1
	VerbSsend      Verb = 2
	VerbBsend      Verb = 3
	VerbReceive    Verb = 4
	VerbCollective Verb = 5
	VerbImplied    Verb = 6
	VerbProbe      Verb = 7
	VerbPut        Verb = 8
	VerbGet        Verb = 9
	VerbFlush      Verb = 10
	VerbFlushLocal Verb = 11
)

// The first operand of these is a slot. One that holds nothing is passed over.
const (
	VerbHold     Verb = 12 // puts the last start there; aside, what the slot of the second operand holds
	VerbDone     Verb = 13
	VerbReceived Verb = 14 // a Done, with the true Peer, Tag and Bytes
	VerbFailed   Verb = 15
)

type memos [128][4]int64

// A place is where a thread stands among the memos.
type place uint32

func placeAt(site int32) place { return place(site) * 4 }

// next returns the memo for a call's next verb.
func (p *place) next(m *memos) *[4]int64 {
	memo := &m[*p%place(len(m))]
	*p = *p&^3 | (*p+1)&3
	return memo
}

// The bits of a shape's flags.
const (
	flagInPlace   = 1
	flagExact     = 2
	flagCartesian = 4
)

// A Group is an ordered set of the job's ranks.
type Group struct {
	Size, First, Stride int
	Ranks               []int32 // nil if they are evenly spaced
}

// Package trace is the record of what a job's ranks did, and its file format.
//
// A trace has two layers. A [Call] is a stretch of time that a rank spent in
// Parley. An [Event] is what a call did, in the few terms that all calls come
// down to: it started a transfer, or saw one end. The time outside every call
// is computation.
package trace

import "time"

// A Trace is a whole job. Its times are on one clock, which starts with the
// first rank, and its ranks are those of the world communicator.
type Trace struct {
	Command   []string
	Date      time.Time
	Network   string // what joined the hosts, if there were several
	Simulated string // the machine, if the times are simulated
	Profile   []byte // of that machine as it was simulated, for package machine to parse
	Cut       bool   // the file lacks its end, so ranks may have done more than it shows

	Hosts  []Host
	Ranks  []Rank
	Sites  []Site
	Comms  []Comm
	Shapes []Shape

	Meetings int // the number of collective operations, counting each once
}

// A Host is a set of ranks that share memory.
type Host struct {
	Name  string
	Cores int           // that its ranks could use
	Whole int           // the cores of its machine, if it divides those with other hosts; otherwise 0
	Doubt time.Duration // how far its clock may be off, after alignment
}

// A Rank is one rank's history.
type Rank struct {
	Host       int
	Start, End time.Duration // from joining the job to leaving it, or to its last record
	Finished   bool          // it left the job; otherwise the job ended first

	// Used is the processor time of the rank's Process from Start to End, or 0 if that is unknown.
	Used    time.Duration
	Process int

	Calls  []Call  // in order of Begin; they overlap only if several goroutines made them
	Events []Event // in the order in which they happened
}

// A Site is a call in the program's source.
type Site struct {
	Call           string // such as "Isend"
	Function, File string // empty if unknown
	Line           int
}

// A Call is one call from the program, or a spin: polls in quick succession, all
// in vain except perhaps the last, whose site and events it has. Sleep between
// polls is part of a spin, and computation is not.
//
// A call that does one thing after another, such as a constructor with several
// collectives, is a Call for each step. One without events is the rank's own work,
// which no network makes longer or shorter: a file's time at the disk, for one.
type Call struct {
	Begin, End time.Duration
	Site       int32  // in Trace.Sites
	Polls      uint32 // those that found nothing
	Thread     int32  // numbers the rank's goroutines or threads; the calls of one never overlap
	Open       bool   // it never returned, and End is the rank's
	Continued  bool   // it is a further step of an earlier Call, and not another call to count
}

// A Kind is what an [Event] is.
type Kind uint8

// Send, Receive and Collective start a transfer when their call begins, and a
// Done ends it when that event's call returns. A blocking call has both.
const (
	Send Kind = iota
	Receive
	Collective
	Done

	Probe // the call returned once the envelope of a message had arrived
	Put   // a one-sided access to Peer's memory starts; Accumulate counts as one
	Get   // likewise, and data comes back; so it does from atomic operations and locks
	Flush // the call returned once the rank's accesses to Peer, or Anyone, had ended
)

// A Mode is a set of variations on an [Event].
type Mode uint8

const (
	Synchronous Mode = 1 << iota // a Send that cannot end before its receive is posted
	Buffered                     // a Send that ends at once, whatever its size; a Flush that awaits only Gets
	Failed                       // a Send, Receive or Collective that was withdrawn or refused, and moved nothing

	// Implied marks a Collective whose data never moved, because the ranks
	// shared memory and only had to meet. Between hosts it would have.
	Implied
)

// Anyone is the Peer or Tag of a wildcard that never matched, and None is the
// Link of an event without a partner.
const (
	Anyone = -1
	None   = -1
)

// An Event is a step of a call.
//
//	Kind        Peer         Bytes             Link
//	Send        destination  length            the Receive, in Peer's Events
//	Receive     true source  true length       the Send, in Peer's Events
//	Probe       true source  true length       the Send, in Peer's Events
//	Collective  root         as for coll.Call  the number of its meeting
//	Done                                       its start, in this rank's Events
//	Put, Get    target       length
//	Flush       target
//
// A root is a rank of the communicator, as for coll.Call. Other peers are ranks
// of the job. A Receive that never ended has the source and tag that it asked for,
// and no length.
type Event struct {
	Bytes int64
	Call  int32 // in Rank.Calls
	Comm  int32 // in Trace.Comms
	Peer  int32
	Tag   int32 // for a Collective, its index in Trace.Shapes
	Link  int32
	Kind  Kind
	Mode  Mode
}

// A Comm is a communicator, as all its members know it.
type Comm struct {
	Ranks  []int32
	Others []int32 // an intercommunicator's second group; Ranks has the lowest rank of both
}

// A Shape is the rest of what decides one rank's schedule in a collective.
type Shape struct {
	Operation  string // how the data moves: the name of a blocking collective of the standard
	Unit, Wide int    // as for coll.Call
	InPlace    bool
	Exact      bool // the operands may be grouped in any way

	Offsets   []int // of each rank's block and then the end, if blocks differ in length
	Ins, Outs []int // the bytes for and from each peer, if each has a piece of its own

	// The rank's neighbours in the communicator, or None, for a neighbourhood collective.
	Sources, Destinations []int
	Cartesian             bool
}

// Time returns when an event of r happened.
func (r *Rank) Time(e *Event) time.Duration {
	if e.Kind == Done || e.Kind == Probe || e.Kind == Flush {
		return r.Calls[e.Call].End
	}
	return r.Calls[e.Call].Begin
}

// Duration returns the time from the first rank's start to the last one's end.
func (t *Trace) Duration() (d time.Duration) {
	for i := range t.Ranks {
		d = max(d, t.Ranks[i].End)
	}
	return d
}

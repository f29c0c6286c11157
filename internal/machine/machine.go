// Package machine describes parallel machines, and says how long their messages
// take. Replay and simulation share it. Times are in seconds.
package machine

// A Machine is a profile: hosts, and the network between them.
type Machine struct {
	Name   string
	Source string // where its figures come from, and which are assumptions

	FlopRate     float64 // of one rank; 0 if unknown
	RanksPerHost int

	Memory  Link // between the ranks of a host
	Network Link // between hosts
}

// A Link is the cost of a message that meets no other.
type Link struct {
	// Pieces give the time from the start of a send to the end of a receive that
	// was waiting for it, as an echo test measures it. They are in order of size.
	Pieces []Piece
	Gamma  float64 // more for each hop after the first

	// Of that time, the sender's processor and the receiver's are each busy for
	// Overhead, and ByteOverhead for each byte.
	Overhead, ByteOverhead float64

	// Eager is the longest message that leaves before its receive is posted.
	Eager int64
}

// A Piece is the time Alpha + Beta*n for messages of From bytes or more.
type Piece struct {
	From        int64
	Alpha, Beta float64
}

// Time returns the time of a message between neighbours.
func (l *Link) Time(bytes int64) float64 {
	p := l.piece(bytes)
	return p.Alpha + p.Beta*float64(bytes)
}

func (l *Link) piece(bytes int64) *Piece {
	i := len(l.Pieces) - 1
	for i > 0 && l.Pieces[i].From > bytes {
		i--
	}
	return &l.Pieces[i]
}

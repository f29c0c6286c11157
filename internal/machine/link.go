package machine

import (
	"math"
	"slices"
)

// Unlimited is the Eager or Buffer of a link that has no such limit.
const Unlimited = math.MaxInt64

// A Link is what a message costs. Only Pieces is required.
type Link struct {
	// Pieces give the time from the start of a send to the end of a receive that
	// was waiting for it, on idle links. They are in order of size, from 0.
	Pieces []Piece
	Gamma  float64 // more for each hop after the first

	// Of that time, the sender's processor and the receiver's are each busy for
	// Overhead, and ByteOverhead for each byte. The two can work at once. Where
	// these are more than a piece's Alpha and Beta, they are cut to fit.
	Overhead, ByteOverhead float64
	// SenderOverhead is what the sender's spends besides, on each byte beyond the
	// Burst: a shaper in its kernel wakes for every packet that it has held back.
	SenderOverhead float64

	// Eager is the longest message that leaves before its receive is posted.
	Eager int64
	// Buffer is how many bytes may still be waiting to leave when a send ends.
	Buffer int64

	// Rate is what a link sustains in one direction, and DuplexRate what a host
	// does in both together. Without a Rate, a message holds each link on its way
	// for its piece's Beta a byte. The Rate of Memory is that of a whole host, and
	// without one its messages do not meet.
	Rate, DuplexRate float64

	// Burst is the size of a token bucket that fills at Rate, and from which each
	// message takes its length and a Header. While it lasts, only the pieces count.
	Burst, Header int64

	// Packet is the most that a link carries of one message before it can turn to
	// another. With 0, a message keeps the link to its end.
	Packet int64

	// Channels is how many links lie side by side, each as fast as the Betas and
	// rates say. Every message is spread over them all. With 0 there is one.
	Channels int
}

// A Piece is the time Alpha + Beta*n for messages of From bytes or more.
type Piece struct {
	From        int64
	Alpha, Beta float64
	Overhead    float64 // of each processor beyond the link's, as when a message needs a second packet
}

// Time returns the time of a message between neighbours, on idle links.
func (l *Link) Time(bytes int64) float64 {
	p, n := l.piece(bytes), float64(bytes)
	return p.Alpha + max(l.perByte(p)*n, (n+float64(l.Header-l.Burst))*l.gap(p))
}

// Latency returns the time of an empty message.
func (l *Link) Latency() float64 { return l.Pieces[0].Alpha }

// Bandwidth returns the rate of the longest messages, which may be infinite.
func (l *Link) Bandwidth() float64 {
	last := l.Pieces[len(l.Pieces)-1]
	return 1 / max(l.perByte(last), l.gap(last))
}

func (l *Link) piece(bytes int64) Piece {
	i := len(l.Pieces) - 1
	for i > 0 && l.Pieces[i].From > bytes {
		i--
	}
	return l.Pieces[i]
}

func (l *Link) channels() float64 { return float64(max(l.Channels, 1)) }

func (l *Link) byteOverhead(p Piece) float64 { return min(l.ByteOverhead, p.Beta) }

// perByte is the pace of the channels or of the processors, whichever is slower.
func (l *Link) perByte(p Piece) float64 { return max(p.Beta/l.channels(), l.byteOverhead(p)) }

// gap returns the time for which each byte holds a link.
func (l *Link) gap(p Piece) float64 {
	if l.Rate > 0 && (l.Burst > 0 || p.Beta*l.Rate > 1) {
		return 1 / l.Rate / l.channels()
	}
	return p.Beta / l.channels()
}

// split returns a copy of the pieces in which none has sizes on both sides of the eager limit.
func (l *Link) split() []Piece {
	pieces := slices.Clone(l.Pieces)
	if l.Eager == Unlimited {
		return pieces
	}
	first := l.piece(l.Eager + 1)
	if first.From > l.Eager {
		return pieces
	}
	i := slices.Index(pieces, first) + 1
	first.From = l.Eager + 1
	return slices.Insert(pieces, i, first)
}

// payHandshake adds a piece for the messages beyond the eager limit, if they have none.
func (l *Link) payHandshake() {
	if last := l.Pieces[len(l.Pieces)-1]; last.From <= l.Eager && l.Eager != Unlimited {
		l.Pieces = append(l.Pieces, Piece{From: l.Eager + 1, Alpha: last.Alpha + (HandshakeTrips-1)*l.Latency(), Beta: last.Beta, Overhead: last.Overhead})
	}
}

// HandshakeTrips is how often a message beyond the eager limit crosses a link:
// as an offer, as the answer, and as itself.
const HandshakeTrips = 3

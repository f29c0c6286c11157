package trace

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"time"
)

// A file is the magic, a version of four bytes, and pieces:
//
//	length of the body   4 bytes
//	checksum             4 bytes, so that a damaged length is not taken for a cut
//	body                 a kind, and what that calls for
//	checksum             4 bytes
//
// Numbers are little-endian. A checksum is the CRC-32C of the version and of all
// lengths and bodies before it, so no piece can go missing unnoticed.
const (
	magic   = "\x89Parley\r\n\x1a\n" // which no conversion of text leaves whole
	version = 1
)

// The kinds of pieces.
const (
	pieceHeader     = 'H' // a Header, in JSON; the first piece
	pieceMark       = 'M' // a mark; a machine has two before any stream of its ranks
	pieceStreams    = 'S' // any number of: a rank and a length as uvarints, and the stream's next bytes
	pieceSimulation = 'V' // a Simulation, in JSON
	pieceEnd        = 'E' // nothing; the last piece, unless some of the trace is missing
)

// MaxRanks is the most ranks that a trace holds.
const MaxRanks = 1 << 16

const (
	maxPiece = 64 << 20 // which any header fits

	// batch is about the length of a piece of streams. A cut loses that much, and a
	// message between hosts may have to wait behind one.
	batch = 64 << 10
)

func checksum(sum uint32, b []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), b)
}

// A Header is what is known of a job when it starts.
type Header struct {
	Command   []string  `json:"command"`
	Date      time.Time `json:"date"`
	Network   string    `json:"network,omitempty"`
	Machines  []Machine `json:"machines"`
	Placement []int32   `json:"placement"`       // each rank's machine
	Hosts     []int32   `json:"hosts,omitempty"` // each rank's host, if a machine has several
}

// A Machine has one clock, and one [Collector].
type Machine struct {
	Name  string `json:"name"`
	Cores int    `json:"cores"`
}

// A Simulation says that the ranks' ticks are nanoseconds on a simulated machine.
type Simulation struct {
	Machine string  `json:"machine"`
	Hosts   []int32 `json:"hosts"` // each rank's, numbered from 0; nil for a host each

	Profile json.RawMessage `json:"profile,omitempty"`
}

// Piece returns s for a [Sink].
func (s Simulation) Piece() []byte { return jsonPiece(pieceSimulation, s) }

func jsonPiece(kind byte, v any) []byte {
	text, _ := json.Marshal(v) // its types cannot fail
	return append([]byte{kind}, text...)
}

// A mark is one moment on three clocks.
type mark struct {
	Machine   int32
	Ticks     int64
	Local     time.Duration // on the machine's monotonic clock
	Job       time.Duration // on the writer's, give or take half the round trip
	RoundTrip time.Duration
}

// maxAge, which is 18 years, keeps sums and differences of times from overflowing.
const maxAge = 1 << 59

func (m mark) isPossible() bool {
	return min(m.Ticks, int64(m.Local), int64(m.RoundTrip)) >= 0 && max(m.Local, m.Job.Abs(), m.RoundTrip) < maxAge
}

func (m mark) piece() []byte {
	piece, _ := binary.Append([]byte{pieceMark}, binary.LittleEndian, m) // its size is fixed
	return piece
}

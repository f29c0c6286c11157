package wireup

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
)

// A rank talks to the server of its machine, and a server to the job's hub:
//
//	rank                  server                   hub
//	hello           ->            hello       ->
//	                <-  admitted
//	                <-  welcome               <-   welcome, once all are known
//	address         ->            address     ->
//	lookup          ->            lookup      ->
//	                <-  address               <-   address
//	leave or abort  ->
//	                <-  release
//
// A server may answer a hello with a refusal, and the hub with an end. Where no
// launcher of ours supervises the job, servers also pass on aborts and say when
// their last rank has left, and an end goes from the hub to all.
//
// In a traced job a rank is given spools before its welcome. A piece from a rank has
// the server drain them, and the server sends the hub pieces until it is collected.
// Each of those gets a receipt.
//
// Every version of the protocol starts a message with its version number.
const protocolVersion = 3

type kind uint32

const (
	kindHello    kind = iota + 1 // Rank and Terms; to the hub also Cores, Leader and the machine's name
	kindAdmitted                 // Leader, and the server's Process
	kindRefusal                  // the text says why
	kindWelcome                  // Key, Crowded and the placement; to a rank also Cores, memory, and a Process from which all its neighbours descend
	kindLookup                   // Rank
	kindAddress                  // Rank; the text has its machine's name and its addresses, one a line
	kindLeave
	kindAbort // Rank and Status; the text is the cause
	kindRelease
	kindEnd    // Status, which is 0 if all have left; the text is the cause
	kindDeputy // the server is to report the loss of the hub, whose Leader and machine's name these are

	kindSpools    // Counter, and the memory or its file's name
	kindPiece     // the text is a piece of the trace, or empty
	kindReceipt   // from the hub, the Time
	kindCollect   // the server is to send the rest of the trace
	kindCollected // it has; to a rank, in place of a receipt
)

const (
	maxCause = 64 << 10
	maxText  = 2 << 20 // which the most irregular placement fits
	cutMark  = "\n[cut short]"
)

// noRank is the Leader of a server that runs in a launcher, and the Rank of a
// failure that is the whole job's.
const noRank = -1

type header struct {
	Kind                kind
	Rank, Cores, Status int32
	Leader              int32 // the rank in whose process the server runs
	Process             int32 // an id
	Crowded             bool
	Traced              bool // in a hello, that the rank asks for it; in a welcome, that the job is, with the Machine's index
	Counter             bool // the clock of the trace is the processor's
	Machine             int32
	Time                time.Duration
	Terms               terms
	Key                 connect.Key
}

type message struct {
	header
	text   string
	memory *os.File // goes along, on a socket that can carry it
}

func abortMessage(rank, status int, cause string) message {
	if len(cause) > maxCause {
		cause = cause[:maxCause-len(cutMark)] + cutMark
	}
	return message{header: header{Kind: kindAbort, Rank: int32(rank), Status: int32(status)}, text: cause}
}

func (m message) encode() []byte {
	b := binary.LittleEndian.AppendUint32(nil, protocolVersion)
	b, _ = binary.Append(b, binary.LittleEndian, m.header) // a header has a fixed size
	b = binary.LittleEndian.AppendUint32(b, uint32(len(m.text)))
	return append(b, m.text...)
}

var errMalformed = errors.New("malformed message")

func decode(r io.Reader) (m message, err error) {
	var version, length uint32
	if err := binary.Read(r, binary.LittleEndian, &version); err != nil {
		return message{}, err
	}
	if version != protocolVersion {
		return message{}, &versionError{version}
	}
	if err := binary.Read(r, binary.LittleEndian, &m.header); err != nil {
		return message{}, err
	}
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return message{}, err
	}
	if length > maxText {
		return message{}, errMalformed
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return message{}, err
	}
	m.text = string(text)
	return m, nil
}

type versionError struct{ theirs uint32 }

func (e *versionError) Error() string {
	return fmt.Sprintf("the other end speaks protocol version %d, and this end %d: "+
		"build the program and parley from the same release", e.theirs, protocolVersion)
}

// failureStatus returns an exit status that a shell will not take for success.
func failureStatus(status int) int {
	return max(status&0xff, 1)
}

func describeAbort(rank int, cause string) string {
	if rank < 0 { // the whole job has failed
		return strings.TrimRight(cause, "\n")
	}
	text := fmt.Sprintf("rank %d aborted the job", rank)
	if cause = strings.TrimRight(cause, "\n"); cause != "" {
		text += ": " + cause
	}
	return text
}

func complain(cause any) { fmt.Fprintln(os.Stderr, "parley:", cause) }

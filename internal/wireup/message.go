package wireup

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// The conversation between a rank and its launcher, one message a packet:
//
//	rank                 launcher
//	hello          ->
//	               <-    welcome, with the shared memory; or refusal
//	leave or abort ->
//	               <-    release
//
// Every version of the protocol starts a message with its version number.
const protocolVersion = 1

type kind uint32

const (
	kindHello   kind = iota + 1 // Rank
	kindWelcome                 // Cores
	kindRefusal                 // the text says why
	kindLeave
	kindAbort // Rank and Status; the text is the cause
	kindRelease
)

const (
	maxText    = 64 << 10
	maxMessage = maxText + 64 // with room for the header
	cutMark    = "\n[cut short]"
)

type header struct {
	Kind                kind
	Rank, Cores, Status int32
}

type message struct {
	header
	text string
}

func (m message) encode() []byte {
	b := binary.LittleEndian.AppendUint32(nil, protocolVersion)
	b, _ = binary.Append(b, binary.LittleEndian, m.header) // a header has a fixed size
	if len(m.text) > maxText {
		m.text = m.text[:maxText-len(cutMark)] + cutMark
	}
	return append(b, m.text...)
}

var errMalformed = errors.New("malformed message")

func decode(b []byte) (message, error) {
	if len(b) < 4 {
		return message{}, errMalformed
	}
	if v := binary.LittleEndian.Uint32(b); v != protocolVersion {
		return message{}, fmt.Errorf("the other end speaks protocol version %d, and this end %d: "+
			"build the program and parley from the same release", v, protocolVersion)
	}
	var m message
	n, err := binary.Decode(b[4:], binary.LittleEndian, &m.header)
	if err != nil || len(b[4+n:]) > maxText {
		return message{}, errMalformed
	}
	m.text = string(b[4+n:])
	return m, nil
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

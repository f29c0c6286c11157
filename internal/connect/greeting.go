package connect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// version changes with the meaning of anything that travels between hosts.
const version = 1

// ErrIncompatible is the error of a party of this job that cannot be talked to.
var ErrIncompatible = errors.New("incompatible ranks")

// A Greeting is what each end says first. Its form never changes, so that any
// version can refuse any other by name.
type Greeting struct {
	Version   uint32
	From, To  int32
	WordSize  uint8 // in bits
	BigEndian bool
}

// GreetingOf returns what this process says as the given rank.
func GreetingOf(rank int) Greeting {
	return Greeting{Version: version, From: int32(rank), WordSize: bits.UintSize, BigEndian: binary.NativeEndian.Uint16([]byte{0, 1}) == 1}
}

func (c *Conn) greet(g Greeting, to int32) error {
	g.To = to
	return binary.Write(c, binary.LittleEndian, g)
}

func (c *Conn) hear() (g Greeting, err error) {
	err = binary.Read(c, binary.LittleEndian, &g)
	c.Rank = int(g.From)
	return g, err
}

// Compare returns an error unless the two parties can exchange raw memory.
func (g Greeting) Compare(other Greeting) error {
	order := map[bool]string{false: "little-endian", true: "big-endian"}
	var ours, theirs string
	switch {
	case g.Version != other.Version:
		ours, theirs = fmt.Sprint("speaks protocol version ", g.Version), fmt.Sprint("version ", other.Version, ": build them from the same release")
	case g.BigEndian != other.BigEndian:
		ours, theirs = "has "+order[g.BigEndian]+" byte order", order[other.BigEndian]
	case g.WordSize != other.WordSize:
		ours, theirs = fmt.Sprint("has a word size of ", g.WordSize, " bits"), fmt.Sprint("of ", other.WordSize)
	default:
		return nil
	}
	return fmt.Errorf("%w: rank %d %s, and rank %d %s", ErrIncompatible, g.From, ours, other.From, theirs)
}

package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// errCut means that a stream ends inside a record, as that of a killed rank may.
var errCut = errors.New("the stream ends inside a record")

// A cursor reads a stream. After its first error it is at the end, and gives zeros.
type cursor struct {
	stream []byte
	at     int
	err    error
}

func (c *cursor) stop(err error) {
	if c.err == nil {
		c.err, c.at = err, len(c.stream)
	}
}

func (c *cursor) refuse(format string, args ...any) {
	c.stop(fmt.Errorf("at byte %d, %s", c.at, fmt.Sprintf(format, args...)))
}

func (c *cursor) uint() uint64 {
	if c.at < len(c.stream) && c.stream[c.at] < 0x80 {
		c.at++
		return uint64(c.stream[c.at-1])
	}
	x, n := binary.Uvarint(c.stream[c.at:])
	if n > 0 {
		c.at += n
	} else if n == 0 {
		c.stop(errCut)
	} else {
		c.refuse("a number is too long")
	}
	return x
}

func (c *cursor) int() int64 {
	x := c.uint()
	return int64(x>>1) ^ -int64(x&1)
}

// below reads a number that must be less than limit.
func (c *cursor) below(limit int, what string) int {
	x := c.uint()
	if x >= uint64(limit) {
		c.refuse("%s is %d, where the limit is %d", what, x, limit-1)
		return 0
	}
	return int(x)
}

// length reads the number of items that follow, each of a byte or more.
func (c *cursor) length() int {
	n := c.uint()
	if n > uint64(len(c.stream)-c.at) {
		c.stop(errCut)
		return 0
	}
	return int(n)
}

// text reads a string, and makes it safe to print.
func (c *cursor) text() string {
	n := c.length()
	c.at += n
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, string(c.stream[c.at-n:c.at]))
}

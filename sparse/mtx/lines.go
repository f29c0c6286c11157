package mtx

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 1 << 20

// lines yields the lines of a file that are not blank, and counts all.
type lines struct {
	scanner *bufio.Scanner
	number  int
	open    bool // the last line had no end
}

func newLines(r io.Reader) (*lines, error) {
	source := bufio.NewReaderSize(r, 1<<16)
	if start, _ := source.Peek(2); string(start) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return nil, fmt.Errorf("the file is cut off or damaged: %w", err)
		}
		source = bufio.NewReaderSize(unzipped, 1<<16)
	}
	start, _ := source.Peek(512)
	if err := refuseContainer(start); err != nil {
		return nil, err
	}
	l := &lines{scanner: bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))}
	l.scanner.Buffer(make([]byte, 1<<16), maxLine)
	l.scanner.Split(l.split)
	return l, nil
}

// refuseContainer names the other forms in which matrices are downloaded.
func refuseContainer(start []byte) error {
	for _, form := range []struct {
		offset        int
		magic, advice string
	}{
		{257, "ustar", "a tar archive; unpack it, and give the .mtx file inside"},
		{0, "PK\x03\x04", "a zip archive; unpack it, and give the .mtx file inside"},
		{0, "BZh", "compressed with bzip2; unpack it, or use gzip"},
		{0, "\xfd7zXZ", "compressed with xz; unpack it, or use gzip"},
		{0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
		{0, "MATLAB ", "a MATLAB file; convert it to Matrix Market"},
	} {
		// Unlike a comment that happens to have the letters, an archive is binary.
		if len(start) > form.offset && bytes.HasPrefix(start[form.offset:], []byte(form.magic)) && (form.offset == 0 || start[form.offset-1] == 0) {
			return errors.New("this is " + form.advice)
		}
	}
	return nil
}

// split ends a line at LF, CRLF or CR.
func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	near := data[:min(len(data), 256)] // in case no line has an LF
	if i := bytes.IndexByte(near, '\n'); i >= 0 && bytes.IndexByte(near[:i], '\r') < 0 {
		return i + 1, data[:i], nil
	}
	for i, c := range data {
		switch {
		case c > '\r' || c != '\n' && c != '\r':
		case c == '\r' && i+1 == len(data) && !atEOF:
			return 0, nil, nil
		case c == '\r' && i+1 < len(data) && data[i+1] == '\n':
			return i + 2, data[:i], nil
		default:
			return i + 1, data[:i], nil
		}
	}
	if !atEOF || len(data) == 0 {
		return 0, nil, nil
	}
	l.open = true
	return len(data), data, nil
}

func (l *lines) next() ([]byte, bool) {
	for l.scanner.Scan() {
		l.number++
		if line := trimLeft(l.scanner.Bytes()); len(line) > 0 {
			return line, true
		}
	}
	return nil, false
}

// nextData skips comments too.
func (l *lines) nextData() ([]byte, bool) {
	for {
		if line, ok := l.next(); !ok || !isComment(line) {
			return line, ok
		}
	}
}

// wrap places an error, if any, at the current line.
func (l *lines) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", l.number, err)
}

// err says why the lines have ended, unless the file is simply over.
func (l *lines) err() error {
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d bytes", l.number+1, maxLine)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is cut off in its compressed data: %w", err)
	default:
		return err
	}
}

func (l *lines) endedBefore(what string) error {
	if err := l.err(); err != nil {
		return err
	}
	if l.number == 0 {
		return errors.New("the file is empty")
	}
	return fmt.Errorf("the file is cut off: it ends at line %d, before %s", l.number, what)
}

// Besides spaces and tabs this takes in the end-of-file mark of DOS, but not NUL,
// with which a crash fills the rest of a file.
func isSpace(c byte) bool { return c <= ' ' && c != 0 }

func isComment(text []byte) bool { return text[0] == '%' || text[0] == '#' }

// isBlank reports whether the rest of a line has at most a comment.
func isBlank(rest []byte) bool { return len(rest) == 0 || isComment(rest) }

func trimLeft(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// cutWord returns the word with which text starts, and the text from the next on.
func cutWord(text []byte) (word, rest []byte) {
	for i, c := range text {
		if isSpace(c) {
			return text[:i], trimLeft(text[i:])
		}
	}
	return text, nil
}

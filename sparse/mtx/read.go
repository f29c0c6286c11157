package mtx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

// Read returns the matrix of a file. To refuse a large one before it takes any
// memory, use a [Reader].
func Read(r io.Reader) (*Matrix, error) {
	reader, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	return reader.Read()
}

// A Reader reads a file in two steps: its header, and its entries.
type Reader struct {
	Header Header

	// Read sets these, for a caller that wants to warn.
	Duplicates   int  // entries at the place of an earlier one
	Unterminated bool // the last entry has no line end, so it may have lost digits

	lines    *lines
	row, col int    // of an array's next value
	sides    [2]int // the first lines with an entry below and above the diagonal
}

// NewReader reads as far as the size line. Its errors and those of Read give the
// line at fault.
func NewReader(r io.Reader) (*Reader, error) {
	l, err := newLines(r)
	if err != nil {
		return nil, err
	}
	reader := &Reader{lines: l}
	if err := reader.readHeader(); err != nil {
		return nil, err
	}
	return reader, nil
}

// Read reads the entries, and may be called once. It mirrors those of a symmetric
// file, which may have either triangle but not both. Entries at the same place add
// up, except in a pattern, and zeros are dropped. NaN and infinity are errors.
func (r *Reader) Read() (*Matrix, error) {
	h := r.Header
	var entries entryList
	r.row = r.firstRow()
	for count := range h.Entries {
		line, ok := r.lines.nextData()
		if !ok {
			return nil, r.lines.endedBefore(fmt.Sprintf("entry %d of %d", count+1, h.Entries))
		}
		e, err := r.parseEntry(line)
		if err != nil && r.lines.open && count+1 < h.Entries {
			return nil, r.lines.endedBefore(fmt.Sprintf("the end of entry %d of %d", count+1, h.Entries))
		} else if err != nil && r.lines.open {
			return nil, r.lines.wrap(fmt.Errorf("%w; the file may be cut off", err))
		} else if err != nil {
			return nil, r.lines.wrap(err)
		}
		if e.value != 0 {
			entries.add(e)
		}
	}
	r.Unterminated = r.lines.open
	if line, ok := r.lines.nextData(); ok {
		return nil, r.lines.wrap(fmt.Errorf("found %.40q after the %d entries that the size line promises", line, h.Entries))
	}
	if err := r.lines.err(); err != nil {
		return nil, err
	}
	m, duplicates, err := compress(h, entries)
	r.Duplicates = duplicates
	return m, err
}

// firstRow returns the row at which an array's current column starts.
func (r *Reader) firstRow() int {
	switch r.Header.Symmetry {
	case Symmetric:
		return r.col
	case SkewSymmetric:
		return r.col + 1
	}
	return 0
}

func (r *Reader) parseEntry(line []byte) (e entry, err error) {
	h, rest := &r.Header, line
	if h.Array {
		e.row, e.col = int32(r.row), int32(r.col)
		if r.row++; r.row == h.Rows {
			r.col++
			r.row = r.firstRow()
		}
	} else {
		if e.row, rest, err = cutIndex(rest, "row", h.Rows); err != nil {
			return e, err
		}
		if e.col, rest, err = cutIndex(rest, "column", h.Cols); err != nil {
			return e, err
		}
	}
	if e.value = 1; !h.Pattern {
		var word []byte
		word, rest = cutWord(rest)
		if e.value, err = parseValue(word); err != nil {
			return e, err
		}
	}
	if !isBlank(rest) {
		return e, fmt.Errorf("%.40q has more on it than the banner allows for an entry", line)
	}
	return e, r.checkSide(e)
}

// checkSide refuses an entry that the symmetry makes ambiguous.
func (r *Reader) checkSide(e entry) error {
	switch symmetry := r.Header.Symmetry; {
	case symmetry == General || e.value == 0:
	case e.row == e.col && symmetry == SkewSymmetric:
		return errors.New("a skew-symmetric matrix has nothing on its diagonal")
	case e.row != e.col:
		side := 0
		if e.row < e.col {
			side = 1
		}
		if other := r.sides[1-side]; other != 0 {
			return fmt.Errorf("this entry and that of line %d lie on opposite sides of the diagonal, but a %s file has one triangle; if it has both, call it general", other, symmetry)
		}
		if r.sides[side] == 0 {
			r.sides[side] = r.lines.number
		}
	}
	return nil
}

// cutIndex parses an index from 1 to limit, and returns one less.
func cutIndex(text []byte, name string, limit int) (index int32, rest []byte, err error) {
	// Nearly always it is a few digits and a space.
	for k, i := 0, 0; k < len(text) && i <= limit; k++ {
		if digit := text[k] - '0'; digit <= 9 {
			i = 10*i + int(digit)
		} else if text[k] == ' ' && i > 0 {
			return int32(i - 1), trimLeft(text[k+1:]), nil
		} else {
			break
		}
	}
	word, rest := cutWord(text)
	i, err := strconv.Atoi(string(word))
	if err != nil { // some programs write every number as a float
		if f, notFloat := parseValue(word); notFloat == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			i, err = int(f), nil
		}
	}
	switch {
	case len(word) == 0:
		return 0, nil, fmt.Errorf("the %s is missing", name)
	case err != nil:
		return 0, nil, fmt.Errorf("the %s is %.40q: want a whole number, with spaces around it", name, word)
	case i == 0:
		return 0, nil, fmt.Errorf("the %s is 0, but Matrix Market counts from 1; add 1 to every index", name)
	case i < 0 || i > limit:
		return 0, nil, fmt.Errorf("the %s is %d, and the size line allows 1 to %d", name, i, limit)
	}
	return int32(i - 1), rest, nil
}

func parseValue(word []byte) (float64, error) {
	value, err := strconv.ParseFloat(string(word), 64)
	if err != nil {
		value, err = strconv.ParseFloat(fromFortran(word), 64)
	}
	switch {
	case len(word) == 0:
		return 0, errors.New("the value is missing")
	case math.IsNaN(value):
		return 0, errors.New("the value is NaN")
	case math.IsInf(value, 0):
		return 0, fmt.Errorf("the value %.40q is infinite, or beyond the range of a float64", word)
	case err != nil && bytes.Contains(bytes.ToLower(word), []byte("nan")): // as C writes it: -nan, nan(ind)
		return 0, errors.New("the value is NaN")
	case err != nil:
		return 0, fmt.Errorf("the value is %.40q: want a number such as -1.5e3", word)
	}
	return value, nil
}

// fromFortran respells the exponents of 1.0D+00 and 1.0-100.
func fromFortran(word []byte) string {
	if i := bytes.IndexAny(word, "dD"); i > 0 {
		return string(word[:i]) + "e" + string(word[i+1:])
	}
	if i := len(word) - 4; i > 0 && (word[i] == '-' || word[i] == '+') && bytes.IndexByte(word, '.') >= 0 && !bytes.ContainsAny(word, "eE") {
		return string(word[:i]) + "e" + string(word[i:])
	}
	return string(word)
}

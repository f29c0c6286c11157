package mtx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Header is what a file says of itself before its entries.
type Header struct {
	Rows, Cols int
	Entries    int  // in the file, and so without their mirror images
	Array      bool // the file lists values, column by column, without indices
	Pattern    bool // the file lists indices without values, which are read as 1
	Symmetry   Symmetry
}

// A Symmetry says how the entries of a file stand for those across the diagonal.
type Symmetry string

// The symmetries. A real file that says "hermitian" is Symmetric.
const (
	General       Symmetry = "general"
	Symmetric     Symmetry = "symmetric"
	SkewSymmetric Symmetry = "skew-symmetric"
)

// mirror returns the factor that gives an entry's image, or 0 if it has none.
func (s Symmetry) mirror() float64 {
	return map[Symmetry]float64{Symmetric: 1, SkewSymmetric: -1}[s]
}

// Bytes returns a bound on the memory that reading the entries takes.
func (h Header) Bytes() float64 {
	return float64(h.Entries)*(16+12*(1+math.Abs(h.Symmetry.mirror()))) + 8*float64(h.Rows) + 16*float64(min(h.Cols, h.Entries))
}

const bannerExample = `"%%MatrixMarket matrix coordinate real general"`

func (r *Reader) readHeader() error {
	var words []string
	for words == nil || words[0] != "matrixmarket" {
		line, ok := r.lines.next()
		if !ok {
			return r.lines.endedBefore("its banner, which is a line like " + bannerExample)
		}
		text, commented := bytes.CutPrefix(line, []byte("%"))
		if !commented {
			return r.otherFormat(line)
		}
		words = append(strings.Fields(strings.ToLower(strings.TrimLeft(string(text), "%"))), "")
	}
	if err := r.Header.parseBanner(words[1 : len(words)-1]); err != nil {
		return r.lines.wrap(err)
	}
	line, ok := r.lines.nextData()
	if !ok {
		return r.lines.endedBefore("its size line")
	}
	return r.lines.wrap(r.Header.parseSize(line))
}

// harwellBoeing matches the third line of such a file, which starts with its type.
var harwellBoeing = regexp.MustCompile(`^(?i)[rcpiq][suhzr][ae]\s+\d+\s+\d+\s+\d+`)

// otherFormat returns the error for a first line that is no banner.
func (r *Reader) otherFormat(first []byte) error {
	err := r.lines.wrap(fmt.Errorf("not a Matrix Market file: found %.40q in place of a banner like %s", first, bannerExample))
	r.lines.next()
	if third, _ := r.lines.next(); harwellBoeing.Match(third) {
		return errors.New("this is a Harwell-Boeing or Rutherford-Boeing file; convert it to Matrix Market")
	}
	return err
}

func (h *Header) parseBanner(words []string) error {
	if len(words) > 0 && words[0] != "matrix" {
		return fmt.Errorf("the file holds a %.40q, and only a matrix can be read; a vector is a matrix of one column", words[0])
	}
	if len(words) < 4 {
		return errors.New("the banner is incomplete: want one like " + bannerExample)
	}
	if h.Array = words[1] == "array"; !h.Array && words[1] != "coordinate" {
		return fmt.Errorf("the format is %.40q: want coordinate or array", words[1])
	}
	switch words[2] {
	case "real", "double", "integer", "unsigned-integer":
	case "pattern":
		if h.Pattern = true; h.Array {
			return errors.New("an array cannot be a pattern")
		}
	case "complex":
		return errors.New("the matrix is complex, and only real ones are supported")
	default:
		return fmt.Errorf("the entries are %.40q: want real, integer or pattern", words[2])
	}
	switch h.Symmetry = Symmetry(words[3]); h.Symmetry {
	case General, Symmetric, SkewSymmetric:
	case "hermitian":
		h.Symmetry = Symmetric
	default:
		return fmt.Errorf("the symmetry is %.40q: want general, symmetric or skew-symmetric", words[3])
	}
	return nil
}

func (h *Header) parseSize(line []byte) error {
	sizes, want := []*int{&h.Rows, &h.Cols, &h.Entries}, "rows, columns and entries"
	if h.Array {
		sizes, want = sizes[:2], "rows and columns"
	}
	rest, fits := line, true
	for _, size := range sizes {
		var word []byte
		word, rest = cutWord(rest)
		n, err := strconv.Atoi(string(word))
		*size, fits = n, fits && n >= 0 && !errors.Is(err, strconv.ErrSyntax)
	}
	switch {
	case !fits || !isBlank(rest):
		return fmt.Errorf("the size line is %.40q: want the numbers of %s", line, want)
	case max(h.Rows, h.Cols) > math.MaxInt32:
		return fmt.Errorf("a matrix of %d by %d is too large for memory: the limit is %d rows and columns", h.Rows, h.Cols, math.MaxInt32)
	case h.Symmetry != General && h.Rows != h.Cols:
		return fmt.Errorf("a %s matrix of %d by %d is not square", h.Symmetry, h.Rows, h.Cols)
	case h.Array && h.Symmetry == General:
		h.Entries = h.Rows * h.Cols
	case h.Array:
		h.Entries = h.Rows * (h.Rows + int(h.Symmetry.mirror())) / 2
	}
	return nil
}

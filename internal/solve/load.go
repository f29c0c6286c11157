package solve

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/sparse/mtx"
)

// A system is A·X = B as the user gave it.
type system struct {
	a       *mtx.Matrix
	n       int
	b       *mat.Dense
	forOnes bool // b is A·ones

	// What analyze finds.
	norm      float64 // of a, the greatest sum of a row's magnitudes
	symmetric bool
	definite  bool  // nothing that is quick to check rules it out
	scaled    *view // a with rows and columns of like size, and symmetric if a is
	matched   *view // the same, with its rows ordered to leave no zero on the diagonal
}

func (s *session) load(task Task) error {
	file, err := task.Next()
	if err != nil {
		return err
	}
	s.system = new(system)
	if s.a, err = s.read(file, "matrix", s.admitMatrix); err != nil {
		return err
	}
	s.n, _ = s.a.Dims()

	file, err = task.Next()
	if s.forOnes = errors.Is(err, io.EOF); s.forOnes {
		s.say("rhs", "A times ones")
		s.b = mat.NewDense(s.n, 1, unscaled(s.a).mul(slices.Repeat([]float64{1}, s.n)))
		return nil
	} else if err != nil {
		return err
	}
	b, err := s.read(file, "rhs", s.admitRHS)
	if err != nil {
		return err
	}
	if rows, cols := b.Dims(); rows == s.n {
		s.b = mat.NewDense(rows, cols, nil)
		b.DoNonZero(s.b.Set)
	} else {
		s.say("note", "the right-hand side is one row, and is taken as a column")
		s.b = mat.NewDense(s.n, 1, mat.Row(nil, 0, b))
	}
	return nil
}

// read returns the matrix of a file whose header admit accepts.
func (s *session) read(file File, label string, admit func(mtx.Header) error) (m *mtx.Matrix, err error) {
	r, err := mtx.NewReader(file)
	if err == nil {
		err = admit(r.Header)
	}
	if err == nil {
		m, err = r.Read()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	s.say(label, "%s by %s, with %s", count(r.Header.Rows), count(r.Header.Cols), plural(m.NonZeros(), "non-zero"))
	if r.Header.Pattern {
		s.say("note", "the file is a pattern, whose entries are taken as 1")
	} else if r.Duplicates > 0 {
		s.say("note", "entries at the same place were added up, %s in all", plural(r.Duplicates, "repeat"))
	}
	if r.Unterminated {
		s.say("note", "the last line has no end; if the file was cut off, its last value has lost digits")
	}
	return m, nil
}

func (s *session) admitMatrix(h mtx.Header) error {
	switch {
	case h.Rows != h.Cols:
		return fmt.Errorf("the matrix is %d by %d, which is not square", h.Rows, h.Cols)
	case h.Rows == 0:
		return errors.New("the matrix is empty")
	}
	n, entries := float64(h.Rows), float64(h.Entries)
	if h.Symmetry != mtx.General {
		entries *= 2
	}
	// The least that any method needs; each checks its own needs later.
	s.room.held = 12*entries + 150*n
	return s.room.admit(fmt.Sprintf("a matrix of %s rows and %s entries", count(h.Rows), count(h.Entries)), math.Max(h.Bytes()-s.room.held, 0), 0)
}

func (s *session) admitRHS(h mtx.Header) error {
	if (h.Rows != s.n || h.Cols == 0) && (h.Rows != 1 || h.Cols != s.n) {
		return fmt.Errorf("the right-hand side is %d by %d, and the matrix has %d rows", h.Rows, h.Cols, s.n)
	}
	s.room.held += (8 + 8 + 25) * float64(h.Rows) * float64(h.Cols) // B, X and the text of X
	return s.room.admit("the right-hand side", h.Bytes(), 0)
}

func count(n int) string { return humanize.Comma(int64(n)) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

package trace

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

// A Writer is the [Sink] that writes a job's file. It is safe for concurrent use.
//
// Unlike other output, a trace is worth having in part, so the file has its name
// from the job's start. A write that fails ends the file, and Close reports it.
type Writer struct {
	name, path string // as the user gave it, and absolute with no links
	device     bool   // such as /dev/null, which is not to be replaced
	start      time.Time

	mu    sync.Mutex
	file  *os.File // nil until Begin, and after Close
	frame []byte
	sum   uint32
	err   error
}

// NewWriter checks that the named file can be written, and leaves it as it is.
func NewWriter(name string) (*Writer, error) {
	w := &Writer{name: name, start: time.Now()}
	if err := w.check(); err != nil {
		return nil, w.explain(err)
	}
	return w, nil
}

func (w *Writer) check() (err error) {
	if w.path, err = filepath.Abs(w.name); err != nil {
		return err
	}
	switch info, err := os.Stat(w.name); {
	case errors.Is(err, fs.ErrNotExist) && !os.IsPathSeparator(w.name[len(w.name)-1]):
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder")
	case info.Mode().Type()&^(fs.ModeDevice|fs.ModeCharDevice) != 0 || info.Mode().Type() == fs.ModeDevice:
		return errors.New("it is not a file")
	default:
		earlier, err := os.OpenFile(w.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		earlier.Close()
		if w.device = !info.Mode().IsRegular(); w.device {
			return nil
		}
		if w.path, err = filepath.EvalSymlinks(w.path); err != nil {
			return err
		}
	}
	draft, err := w.draft()
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

func (w *Writer) draft() (*os.File, error) {
	return os.OpenFile(filepath.Join(filepath.Dir(w.path), ".trace-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (w *Writer) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the trace %s: %w", w.name, cmp.Or(errors.Unwrap(err), err))
}

// Begin starts the file, in place of any earlier one. That is replaced and not
// overwritten, so two jobs that are given one name do not mix their pieces.
func (w *Writer) Begin(h Header) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	opening := w.appendPiece(w.appendOpening(nil), jsonPiece(pieceHeader, h))
	if w.device {
		w.file, w.err = os.OpenFile(w.path, os.O_WRONLY, 0)
		w.write(opening)
	} else {
		w.err = w.replace(opening)
	}
	if w.err != nil && w.file != nil {
		w.file.Close()
	}
	return w.explain(w.err)
}

func (w *Writer) replace(opening []byte) error {
	draft, err := w.draft()
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(opening)
	if err == nil && runtime.GOOS != "windows" {
		if err = os.Rename(draft.Name(), w.path); err == nil {
			w.file = draft
			return nil
		}
	}
	if err := cmp.Or(err, draft.Close()); err != nil {
		return err
	}
	// Windows renames no file that is open.
	if err := os.Rename(draft.Name(), w.path); err != nil {
		return err
	}
	w.file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (w *Writer) appendOpening(b []byte) []byte {
	b = binary.LittleEndian.AppendUint32(append(b, magic...), version)
	w.sum = checksum(0, b[len(b)-4:])
	return b
}

func (w *Writer) appendPiece(b, piece []byte) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(len(piece)))
	w.sum = checksum(w.sum, b[len(b)-4:])
	b = append(binary.LittleEndian.AppendUint32(b, w.sum), piece...)
	w.sum = checksum(w.sum, piece)
	return binary.LittleEndian.AppendUint32(b, w.sum)
}

func (w *Writer) write(b []byte) {
	if w.file != nil && w.err == nil {
		_, w.err = w.file.Write(b)
	}
}

// Put adds a piece to the file.
func (w *Writer) Put(piece []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.frame = w.appendPiece(w.frame[:0], piece)
	w.write(w.frame)
}

// Now returns the time on the job's clock.
func (w *Writer) Now() (time.Duration, bool) { return time.Since(w.start), true }

// Close ends the file, and returns the first error since Begin. Whole says that
// every machine's collector has been closed.
func (w *Writer) Close(whole bool) error {
	if whole {
		w.Put([]byte{pieceEnd})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file != nil {
		w.err, w.file = cmp.Or(w.err, w.file.Close()), nil
	}
	return w.explain(w.err)
}

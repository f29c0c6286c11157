package launch

import (
	"bytes"
	"io"
	"sync"
	"time"
)

// maxLine is the longest line that is sure to arrive whole. It bounds the
// memory that one stream takes.
const maxLine = 4 << 20

// maxKept is the most memory that a stream keeps once a long line has ended.
const maxKept = 128 << 10

const forever time.Duration = -1

// A lineWriter passes one stream of one rank to a sink in whole lines.
type lineWriter struct {
	sink     *sink
	label    string
	patience time.Duration // how long half a line is held back

	mu    sync.Mutex
	held  bytes.Buffer // the start of a line
	timer *time.Timer  // runs while held is not empty, unless patience is forever
}

// Write never fails: the sink reports its own errors.
func (l *lineWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	end := bytes.LastIndexByte(p, '\n') + 1
	if l.patience == 0 || l.held.Len()+len(p) > maxLine && end == 0 {
		end = len(p)
	}
	if end > 0 {
		l.emitLocked(p[:end])
	}
	l.held.Write(p[end:])
	if l.held.Len() > 0 && l.timer == nil && l.patience != forever {
		var timer *time.Timer
		timer = time.AfterFunc(l.patience, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			if l.timer == timer { // else that line has ended since
				l.emitLocked(nil)
			}
		})
		l.timer = timer
	}
	return len(p), nil
}

// Close passes on half a line.
func (l *lineWriter) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.emitLocked(nil)
	return nil
}

// emitLocked passes on what is held, followed by more.
func (l *lineWriter) emitLocked(more []byte) {
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	if l.held.Len() > 0 {
		l.held.Write(more)
		more = l.held.Bytes()
	}
	if len(more) == 0 {
		return
	}
	l.sink.write(l, more)
	if l.held.Reset(); l.held.Cap() > maxKept && more[len(more)-1] == '\n' {
		l.held = bytes.Buffer{}
	}
}

// A sink is a destination that streams share. It never lets two of them share a
// line.
type sink struct {
	w    io.Writer
	errs chan<- error // gets the first error, after which output is discarded

	mu       sync.Mutex
	open     *lineWriter // whose line is unfinished, if anyone's
	broken   bool
	labelled []byte // is used again for each write
}

func newSink(w io.Writer, errs chan<- error) *sink {
	if w == nil {
		w = io.Discard
	}
	return &sink{w: w, errs: errs}
}

func (s *sink) write(from *lineWriter, text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open != from {
		s.endLineLocked()
	}
	if from.label != "" {
		s.labelled = appendLabelled(s.labelled[:0], text, from.label, s.open == from)
		text = s.labelled
	}
	s.putLocked(text)
	s.open = nil
	if text[len(text)-1] != '\n' {
		s.open = from
	}
}

// appendLabelled starts each line with label, except one that is continued.
func appendLabelled(labelled, text []byte, label string, continued bool) []byte {
	for line := range bytes.Lines(text) {
		if !continued {
			labelled = append(labelled, label...)
		}
		labelled = append(labelled, line...)
		continued = false
	}
	return labelled
}

// endLine makes sure that whatever is written next starts a line.
func (s *sink) endLine() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLineLocked()
}

func (s *sink) endLineLocked() {
	if s.open != nil {
		s.putLocked([]byte("\n"))
		s.open = nil
	}
}

func (s *sink) putLocked(text []byte) {
	if s.broken {
		return
	}
	if _, err := s.w.Write(text); err != nil {
		s.broken = true
		s.errs <- err
	}
}

// busy reports whether a write is under way.
func (s *sink) busy() bool {
	if !s.mu.TryLock() {
		return true
	}
	s.mu.Unlock()
	return false
}

package launch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// twoStreams returns two labelled streams that share a destination.
func twoStreams(patience time.Duration) (a, b *lineWriter, out *bytes.Buffer) {
	out = new(bytes.Buffer)
	shared := newSink(out, nil)
	return &lineWriter{sink: shared, label: "a:", patience: patience}, &lineWriter{sink: shared, label: "b:", patience: patience}, out
}

func FuzzLinesStayWhole(f *testing.F) {
	f.Add("one\ntwo\nhalf", "\n\nthree\n", []byte{2, 5, 4, 9, 12})
	f.Add("half", "other half", []byte{})
	f.Fuzz(func(t *testing.T, textA, textB string, schedule []byte) {
		a, b, out := twoStreams(forever)
		streams, texts := []*lineWriter{a, b}, []string{textA, textB}
		rest := slices.Clone(texts)
		for _, step := range schedule {
			i := step % 2
			n := min(int(step/2), len(rest[i]))
			fmt.Fprint(streams[i], rest[i][:n])
			rest[i] = rest[i][n:]
		}
		for i, stream := range streams {
			fmt.Fprint(stream, rest[i])
			stream.Close()
		}
		a.sink.endLine()

		for i, stream := range streams {
			var got, want []string
			for line := range strings.Lines(out.String()) {
				if text, ok := strings.CutPrefix(line, stream.label); ok {
					got = append(got, text)
				}
			}
			for line := range strings.Lines(texts[i]) {
				want = append(want, strings.TrimSuffix(line, "\n")+"\n")
			}
			if !slices.Equal(got, want) {
				t.Errorf("stream %s delivered %q, want %q", stream.label, got, want)
			}
		}
	})
}

func TestAnEndlessLineIsNotHeldWithoutBound(t *testing.T) {
	a, _, out := twoStreams(forever)
	piece := strings.Repeat("x", 32<<10)
	for written := len(piece); written <= 3*maxLine; written += len(piece) {
		fmt.Fprint(a, piece)
		if held := written - out.Len(); held > maxLine {
			t.Fatalf("%d bytes are held back", held)
		}
		if written <= maxLine && out.Len() > 0 {
			t.Fatalf("a line was split after %d bytes", written)
		}
	}
	if n := strings.Count(out.String(), "a:"); n != 1 {
		t.Errorf("the line has %d labels", n)
	}
}

func TestAPromptAppearsAfterAShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, out := twoStreams(promptDelay)
		fmt.Fprint(a, "quick ")
		time.Sleep(promptDelay / 2)
		fmt.Fprint(b, "first\n")
		fmt.Fprint(a, "line\nname? ")
		time.Sleep(2 * promptDelay)
		fmt.Fprint(b, "second\n")
		fmt.Fprint(a, "hello\n")
		if want := "b:first\na:quick line\na:name? \nb:second\na:hello\n"; out.String() != want {
			t.Errorf("got %q, want %q", out, want)
		}
	})
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

func TestASinkReportsOnlyItsFirstError(t *testing.T) {
	errs := make(chan error, 2)
	stream := &lineWriter{sink: newSink(failingWriter{}, errs)}
	fmt.Fprintln(stream, "one")
	fmt.Fprintln(stream, "two")
	if len(errs) != 1 {
		t.Errorf("%d errors were reported", len(errs))
	}
}

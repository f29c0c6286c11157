package report

import (
	"io"
	"os"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// barSteps is the resolution of the progress bar.
const barSteps = 1000

// A Viewer follows a measurement to its end.
type Viewer interface {
	// Progress receives the fraction of the work that is done.
	Progress(done float64)
	// Show receives the results, once.
	Show(*Report) error
}

// A Display is the Viewer that a user sees: a progress bar on a terminal, then tables and files.
type Display struct {
	stdout, stderr *os.File
	files          Files

	screen *mpb.Progress // nil without a terminal, and after Close
	bar    *mpb.Bar
}

// NewDisplay returns a Display that also saves the results in files. One that cannot be written is
// refused now, before any time is spent on measuring.
func NewDisplay(stdout, stderr *os.File, files Files) (*Display, error) {
	if err := files.Check(); err != nil {
		return nil, err
	}
	d := &Display{stdout: stdout, stderr: stderr, files: files}
	if term.IsTerminal(int(stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		d.screen = mpb.New(mpb.WithOutput(stderr), mpb.WithWidth(40))
		d.bar = d.screen.AddBar(barSteps+1, // never complete, so that only Close removes it
			mpb.PrependDecorators(decor.Name("measuring ")),
			mpb.AppendDecorators(decor.Percentage()))
	}
	return d, nil
}

// Progress moves the bar.
func (d *Display) Progress(done float64) {
	if d.screen != nil {
		d.bar.SetCurrent(int64(done * barSteps))
	}
}

// Messages returns a writer to stderr that keeps clear of the bar. It is valid until Show or Close.
func (d *Display) Messages() io.Writer {
	if d.screen != nil {
		return d.screen
	}
	return d.stderr
}

// Show closes the display and writes the results. If one form fails, it still writes the others.
func (d *Display) Show(r *Report) error {
	d.Close()
	return d.files.Show(d.stdout, d.stderr, r, r.Page())
}

// Close removes the bar. Later calls do nothing.
func (d *Display) Close() {
	if d.screen != nil {
		d.bar.Abort(true)
		d.screen.Wait()
		d.screen = nil
	}
}

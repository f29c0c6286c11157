package report

import (
	"errors"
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

// A Display is the Viewer that a user sees: a progress bar on a terminal, then tables and JSON.
type Display struct {
	stdout, stderr *os.File
	jsonPath       string

	screen *mpb.Progress // nil without a terminal, and after Close
	bar    *mpb.Bar
}

// NewDisplay returns a Display that also saves the results at jsonPath, unless that is empty. If it
// is "-", the JSON goes to stdout and the tables to stderr. A path that cannot be written is refused
// now, before any time is spent on measuring.
func NewDisplay(stdout, stderr *os.File, jsonPath string) (*Display, error) {
	if jsonPath != "" && jsonPath != "-" {
		if err := canSave(jsonPath); err != nil {
			return nil, err
		}
	}
	d := &Display{stdout: stdout, stderr: stderr, jsonPath: jsonPath}
	if term.IsTerminal(int(stderr.Fd())) {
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

// Show closes the display and writes the results. If one form fails, it still writes the other.
func (d *Display) Show(r *Report) error {
	d.Close()
	switch d.jsonPath {
	case "":
		return r.writeTables(d.stdout)
	case "-":
		return errors.Join(r.writeTables(d.stderr), r.writeJSON(d.stdout))
	default:
		// The file comes first, since writing to a closed pipe ends the process.
		return errors.Join(r.save(d.jsonPath), r.writeTables(d.stdout))
	}
}

// Close removes the bar. Later calls do nothing.
func (d *Display) Close() {
	if d.screen != nil {
		d.bar.Abort(true)
		d.screen.Wait()
		d.screen = nil
	}
}

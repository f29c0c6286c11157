package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// An event is one line from a Relay to a Follower.
type event struct {
	Done   float64 `json:"done"`
	Report *Report `json:"report,omitempty"`
}

// A Relay is the Viewer of a rank whose output is piped to a Follower, in the process that has
// the user's terminal.
type Relay struct {
	events *json.Encoder
}

// NewRelay returns a Relay that writes to w.
func NewRelay(w io.Writer) Relay { return Relay{json.NewEncoder(w)} }

// Progress passes on the progress. If it cannot, Show will fail too, and say why.
func (r Relay) Progress(done float64) { _ = r.events.Encode(event{Done: done}) }

// Show passes on the results.
func (r Relay) Show(results *Report) error { return r.events.Encode(event{1, results}) }

// A Follower is a writer that understands what a Relay writes.
type Follower struct {
	progress func(done float64)
	partial  []byte // the start of a line
	report   *Report
}

// NewFollower returns a Follower that passes progress to the given function.
func NewFollower(progress func(done float64)) *Follower { return &Follower{progress: progress} }

// Write acts on each line that p completes.
func (f *Follower) Write(p []byte) (int, error) {
	f.partial = append(f.partial, p...)
	for {
		line, rest, whole := bytes.Cut(f.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		f.partial = rest
		var e event
		// The launcher may have labelled the line with its rank.
		if err := json.Unmarshal(bytes.TrimPrefix(line, []byte("[0] ")), &e); err != nil {
			return 0, fmt.Errorf("unexpected output from a rank: %q", line)
		}
		f.progress(e.Done)
		if e.Report != nil {
			f.report = e.Report
		}
	}
}

// Report returns the results, once everything has been written.
func (f *Follower) Report() (*Report, error) {
	if f.report == nil {
		return nil, errors.New("the job ended without results")
	}
	return f.report, nil
}

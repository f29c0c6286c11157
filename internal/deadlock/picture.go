package deadlock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/engine"
)

// A report stays readable, and a note short, whatever the size of the job.
const (
	maxLinesPerRank = 6
	maxGroups       = 40
)

// A Picture is what one rank is doing.
type Picture struct {
	Rank        int
	Lines       []string
	Waiting     bool // the program waits in Parley, other than for the end of the job
	Cancellable bool
	Selecting   bool // a select may have a Done channel among its cases
}

// Pictures returns what the ranks of this process are doing.
func (w *Watchdog) Pictures() []Picture { return w.pictures(dump()) }

func (w *Watchdog) pictures(all []Goroutine) []Picture {
	goroutines := make(map[int]Goroutine)
	selects := false
	for _, g := range all {
		goroutines[g.ID], selects = g, selects || g.selects()
	}
	pictures := make([]Picture, len(w.Ranks))
	for i, r := range w.Ranks {
		pictures[i] = r.picture(goroutines[r.Goroutine()], selects)
	}
	return pictures
}

func (r *Rank) picture(main Goroutine, selects bool) Picture {
	p := Picture{Rank: r.Rank}
	finished := false
	for _, wait := range r.Engine.Waits() {
		frames := Frames(wait.Stack)
		call, line := r.Site(frames)
		in := func(function string) bool {
			return slices.ContainsFunc(frames, func(f Frame) bool { return f.Function == module+function })
		}
		switch p.Cancellable = p.Cancellable || wait.Cancellable; {
		case in("mpi.(*member).quiesce"):
			finished = true
		case line != "" || !in("mpi.serve"):
			p.Waiting, p.Selecting = true, p.Selecting || selects && call == "Done"
			p.Lines = append(p.Lines, r.describe(call, line, wait))
		}
	}
	slices.Sort(p.Lines)
	switch call, line := r.Site(main.Frames); {
	case finished:
		p.Lines = append(p.Lines, "has finished, and waits for the others")
	case main.ID == 0:
	case call == "" && main.Blocked():
		p.Lines = append(p.Lines, fmt.Sprintf("is blocked outside Parley (%s)%s", main.State, at(line)))
	case call == "":
		p.Lines = append(p.Lines, fmt.Sprintf("is busy outside Parley (%s)%s", main.State, at(line)))
	case !p.Waiting:
		p.Lines = append(p.Lines, fmt.Sprintf("is in %s%s", call, at(line)))
	}
	p.Lines = Abridge(p.Lines, maxLinesPerRank)
	early, more := r.Engine.Earliest(maxLinesPerRank/2, r.Farewells)
	for _, op := range early {
		p.Lines = append(p.Lines, "holds, unreceived, "+r.Describe(op, true))
	}
	if more > 0 {
		p.Lines = append(p.Lines, fmt.Sprintf("holds %d more", more))
	}
	return p
}

func at(line string) string {
	if line == "" {
		return ""
	}
	return " at " + line
}

func (r *Rank) describe(call, line string, wait engine.Wait) string {
	text := "waits in " + call + at(line)
	if call == "Done" {
		text = "has a Done channel open" + at(line)
	}
	operations := make([]string, len(wait.Operations))
	for i, op := range wait.Operations {
		operations[i] = r.Describe(op, false)
	}
	if len(operations) > 0 {
		text += " " + strings.Join(operations, ", and ")
	}
	return text
}

// Abridge counts repeated lines, which are adjacent, and cuts the rest short.
func Abridge(lines []string, most int) (short []string) {
	for len(lines) > 0 && len(short) < most {
		n := 1
		for n < len(lines) && lines[n] == lines[0] {
			n++
		}
		if short = append(short, lines[0]); n > 1 {
			short[len(short)-1] += fmt.Sprintf(" (%d times)", n)
		}
		lines = lines[n:]
	}
	if len(lines) > 0 {
		short = append(short, fmt.Sprintf("and %d more", len(lines)))
	}
	return short
}

func deadlockReport(replies []reply) string {
	var pictures []Picture
	for _, r := range replies {
		pictures = append(pictures, r.Pictures...)
	}
	return "no rank can go on, and no message is in flight\n" + Report(pictures)
}

// Report words pictures. Neighbouring ranks with the same one share an entry.
func Report(pictures []Picture) string {
	var lines []string
	for groups := 0; len(pictures) > 0; groups++ {
		if groups == maxGroups {
			lines = append(lines, fmt.Sprintf("  and %d more ranks", len(pictures)))
			break
		}
		first, n := pictures[0], 1
		for n < len(pictures) && slices.Equal(pictures[n].Lines, first.Lines) {
			n++
		}
		who := fmt.Sprintf("rank %d", first.Rank)
		if n > 1 {
			who = fmt.Sprintf("each of ranks %d to %d", first.Rank, pictures[n-1].Rank)
		}
		for _, line := range first.Lines {
			lines = append(lines, "  "+who+" "+line)
		}
		pictures = pictures[n:]
	}
	return strings.Join(lines, "\n")
}

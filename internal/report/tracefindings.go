package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// communicationRatio returns the ratio of communication to computation, if there was any of that.
func communicationRatio(t *analysis.Times) (float64, bool) {
	return t.Communication().Seconds() / t[analysis.Computing].Seconds(), t[analysis.Computing] > 0
}

func (v traceView) figures() page.Figures {
	all, moved := v.Times.Total(), v.Traffic.Total()
	of := func(name string, d time.Duration, meaning string) page.Figure {
		return page.Figure{Name: name, Value: share(d, all), Meaning: meaning}
	}
	return page.Figures{
		{Name: "Time", Value: span(v.Duration), Meaning: "from the first rank's start"},
		of("Computing", v.Times[analysis.Computing], "of the ranks' time"),
		of("Waiting", v.Times.Waiting(), "for other ranks"),
		of("Transferring", v.Times[analysis.Transferring], "with every partner present"),
		{Name: "Sent", Value: volume(moved.Bytes), Meaning: "in " + counted(moved.Messages, "message")},
	}
}

// findings say in a few sentences where the time went.
func (v traceView) findings() []page.Block {
	all := v.Times.Total()
	if all == 0 {
		return []page.Block{page.Text("No time passed in this trace.")}
	}
	uses := []string{
		share(v.Times[analysis.Computing], all) + " of their time computing",
		share(v.Times.Waiting()-v.Times[analysis.Stuck], all) + " waiting",
		share(v.Times[analysis.Transferring], all) + " transferring",
	}
	if local := v.Times[analysis.Local]; local > all/negligible {
		uses = append(uses, share(local, all)+" in other calls")
	}
	if stuck := v.Times[analysis.Stuck]; stuck > 0 {
		uses = append(uses, share(stuck, all)+" in calls that never returned")
	}
	spent := "The ranks spent " + english.WordSeries(uses, "and") + "."
	if x, ok := communicationRatio(&v.Times); ok {
		spent += " The ratio of communication to computation is " + page.Quantity(x, "") + "."
	}
	return []page.Block{page.Findings{spent, v.costliestTransfer(), v.costliestWait(), v.criticalPath()}}
}

// costliestTransfer names the line that transfers longest, if transfers matter more than waits.
func (v traceView) costliestTransfer() string {
	if v.Times[analysis.Transferring] <= max(v.Times.Waiting(), v.Times.Total()/20) {
		return ""
	}
	u := slices.MaxFunc(v.Sites, func(x, y analysis.Usage) int {
		return cmp.Compare(x.Times[analysis.Transferring], y.Times[analysis.Transferring])
	})
	d := u.Times[analysis.Transferring]
	return fmt.Sprintf("The costliest transfer is %s, with %s of the time: %s, or %s a call.",
		v.site(u.Site), share(d, v.Times.Total()), span(d), span(d/time.Duration(max(u.Count, 1))))
}

// mostly says how much of a whole a part is, in words that go before "for" or "on".
func mostly(part, whole time.Duration) string {
	if part == whole {
		return "all"
	}
	return share(part, whole) + " of it"
}

func (v traceView) costliestWait() string {
	if len(v.Waits) == 0 || v.Waits[0].Time < v.Times.Total()/negligible {
		return ""
	}
	w := v.Waits[0]
	kind, late := w.Activity.String(), w.For[0]
	if w.Activity != analysis.Imbalance {
		kind = "a " + kind
	}
	goal := "it"
	if late.Site != w.Site {
		goal = v.site(late.Site)
	}
	text := fmt.Sprintf("The costliest wait is %s, with %s of the time: %s waited %s in %s",
		kind, share(w.Time, v.Times.Total()), placement.Describe(w.Ranks), span(w.Time), v.site(w.Site))
	// One rank is to blame only if it has clearly more than an even part, and a large one.
	if len(w.For) > 1 && late.Time < max(w.Time*3/2/time.Duration(len(w.For)), w.Time/20) {
		return text + ", with no one rank to blame."
	}
	text += fmt.Sprintf(", %s for rank %d to reach %s.", mostly(late.Time, w.Time), late.Rank, goal)
	// The late rank may only have passed a delay on.
	if own := v.WaitsOf(int(late.Rank)); own != nil && own[0].For[0].Time > late.Time/time.Duration(2*len(w.Ranks)) {
		text += fmt.Sprintf(" Rank %d itself waited %s in %s for rank %d.", late.Rank, span(own[0].For[0].Time), v.site(own[0].Site), own[0].For[0].Rank)
	}
	return text
}

func (v traceView) criticalPath() string {
	p, leg := &v.Path, v.Path.Legs[0]
	text := fmt.Sprintf("The critical path is %s computation, %s latency and %s bandwidth. Its longest part, with %s, is %s",
		share(p.Computation, v.Duration), share(p.Latency, v.Duration), share(p.Bandwidth, v.Duration),
		share(leg.Total(), v.Duration), v.place(leg.Place))
	if leg.RankTime < leg.Total()*2/3 {
		return text + "."
	}
	return text + fmt.Sprintf(", %s on rank %d.", mostly(leg.RankTime, leg.Total()), leg.Rank)
}

// cautions say what limits the meaning of the figures.
func (v traceView) cautions() (notes []page.Block) {
	for _, text := range traceNotes(v.Analysis) {
		notes = append(notes, page.Note(text))
	}
	return notes
}

func traceNotes(a *analysis.Analysis) (notes []string) {
	t := a.Trace
	if t.Simulated != "" {
		notes = append(notes, "These times are simulated.")
	}
	if t.Cut {
		notes = append(notes, "The file lacks its end, so the ranks may have done more than it shows.")
	}
	if len(a.Crowded) > 0 {
		host, where := a.Crowded[0], ""
		if len(host.Ranks) < len(t.Ranks) {
			where = " on " + shorten(host.Name)
		}
		if len(a.Crowded) > 1 {
			where += ", and likewise on " + counted(len(a.Crowded)-1, "other host")
		}
		notes = append(notes, fmt.Sprintf("%s shared %s%s, so computation and latency include waiting for a core.",
			counted(len(host.Ranks), "rank"), counted(host.Cores, "core"), where))
	}
	if a.Assumed && a.Path.Bandwidth > a.Duration/20 {
		notes = append(notes, "The trace shows too few lengths of message to tell latency from bandwidth, so their division is an estimate.")
	}
	if len(a.Concurrent) > 0 {
		notes = append(notes, fmt.Sprintf("Calls overlap on %s. Each moment counts once, for the next call to begin or return, so a wait may hide other work.",
			placement.Describe(a.Concurrent)))
	}
	if len(t.Hosts) > 1 {
		// Each hop of the path, and each wait, may be off by this much.
		doubt := slices.MaxFunc(t.Hosts, func(x, y trace.Host) int { return cmp.Compare(x.Doubt, y.Doubt) }).Doubt
		if float64(doubt)*float64(a.Path.Hops) > float64(a.Duration)/20 {
			notes = append(notes, fmt.Sprintf("A host's clock may be off by %s, which can move that much of each message between waiting and transferring.", span(doubt)))
		}
	}
	return notes
}

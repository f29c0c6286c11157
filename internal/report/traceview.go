package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

const (
	// briefRows is the most rows of a table, unless the reader asks for a number.
	briefRows = 4
	// What is less than this part of the whole is left out of a brief page.
	negligible = 200
)

// A traceView lays out an analysis, with at most top rows in each table.
type traceView struct {
	*analysis.Analysis
	sources []string // of each site
	top     int
	brief   bool
}

// TracePage lays out an analysis: the findings first, and then tables of at most top rows.
// With a top of 0 it is brief enough for one screen.
func TracePage(a *analysis.Analysis, top int) *page.Page {
	v := traceView{a, sourcesOf(a.Trace.Sites), cmp.Or(top, briefRows), top == 0}
	p := &page.Page{Title: shorten(commandOf(a.Trace)), Subtitle: v.job()}
	if a.Standings != nil {
		p.Add("The job did not finish", v.ending()...)
	}
	p.Add("", slices.Concat([]page.Block{page.OnlyHTML{Block: v.figures()}}, v.findings(), v.cautions())...)
	p.Add("Timeline", v.timelines()...)
	for _, add := range []func() (string, []page.Block){v.waits, v.path, v.calls, v.lines, v.ranks, v.traffic} {
		title, blocks := add()
		p.Add(title, blocks...)
	}
	return p
}

func (v traceView) job() string {
	t := v.Trace
	job := english.Plural(len(t.Ranks), "rank", "")
	switch {
	case t.Simulated != "":
		job += " simulated on " + shorten(t.Simulated)
	case len(t.Hosts) == 1:
		job += " on " + shorten(t.Hosts[0].Name)
	default:
		job += fmt.Sprintf(" on %d hosts", len(t.Hosts))
		if t.Network != "" {
			job += " over " + shorten(t.Network)
		}
	}
	return job + ", " + span(v.Duration)
}

func span(d time.Duration) string { return page.Quantity(d.Seconds(), "s") }

func volume(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	return page.Quantity(float64(bytes), "B")
}

// share formats a part of a whole, with a decimal only where that tells.
func share[T time.Duration | int64](part, whole T) string {
	switch x := 100 * float64(part) / float64(max(whole, 1)); {
	case part == 0:
		return "0%"
	case x < 0.05:
		return "<0.1%"
	case x < 9.95 || 99.5 <= x && x < 99.95:
		return fmt.Sprintf("%.1f%%", x)
	default:
		return fmt.Sprintf("%.0f%%", x)
	}
}

// first returns the rows that fit, and a heading that says if some did not.
// They are in order of length.
func first[T any](v traceView, title string, rows []T, length func(T) time.Duration, whole time.Duration) ([]T, string) {
	n := min(v.top, len(rows))
	for v.brief && n > 1 && length(rows[n-1]) < whole/negligible {
		n--
	}
	switch all := humanize.Comma(int64(len(rows))); n {
	case len(rows):
	case 1:
		title += ": the longest of " + all
	default:
		title += fmt.Sprintf(": the %d longest of %s", n, all)
	}
	return rows[:n], title
}

func timeOf(u analysis.Usage) time.Duration { return u.Times.Total() }

// legend explains a table in a browser. On a terminal that would cost too many lines.
func legend(text string) page.Block { return page.OnlyHTML{Block: page.Text(text)} }

func (v traceView) waits() (string, []page.Block) {
	waits, title := first(v, "Waits", v.Waits, func(w analysis.Wait) time.Duration { return w.Time }, v.Times.Total())
	if waits == nil {
		return "", nil
	}
	t := page.Table{Header: []string{"kind", "in", "time", "share", "longest for"}}
	if !v.brief {
		t.Header = append(t.Header, "who waited")
	}
	for _, w := range waits {
		by := placement.Describe(w.Ranks)
		if len(by) > len("ranks 100-199") {
			by = humanize.Comma(int64(len(w.Ranks))) + " ranks"
		}
		t.Rows = append(t.Rows, []string{
			w.Activity.String(), v.site(w.Site), span(w.Time), share(w.Time, v.Times.Total()), v.longestFor(w), by,
		}[:len(t.Header)])
	}
	return title, []page.Block{legend("A late sender keeps a receive waiting, and a late receiver a long or synchronous send. " +
		"Imbalance is waiting in a collective for a rank to reach it, and a held lock is a window's. Times are summed over ranks, and shares are of all their time."), t}
}

func (v traceView) longestFor(w analysis.Wait) string {
	late := w.For[0]
	text := fmt.Sprint("rank ", late.Rank)
	if late.Site != w.Site {
		text += " at " + cmp.Or(v.sources[late.Site], v.site(late.Site))
	}
	if late.Time < w.Time/20 {
		return "no one rank"
	}
	if len(w.For) > 1 {
		text += " (" + share(late.Time, w.Time) + ")"
	}
	return text
}

func (v traceView) path() (string, []page.Block) {
	legs, title := first(v, "Critical path", v.Path.Legs, analysis.Leg.Total, v.Duration)
	if legs == nil {
		return "", nil
	}
	t := page.Table{Header: []string{"where", "time", "share", "latency", "bandwidth", "longest on"}}
	for _, leg := range legs {
		row := []string{v.place(leg.Place), span(leg.Total()), share(leg.Total(), v.Duration), "", "", fmt.Sprint("rank ", leg.Rank)}
		if leg.Computation < leg.Total() {
			row[3], row[4] = span(leg.Latency), span(leg.Bandwidth)
		}
		if leg.RankTime < leg.Total() {
			row[5] += " (" + share(leg.RankTime, leg.Total()) + ")"
		}
		t.Rows = append(t.Rows, row)
	}
	return title, []page.Block{legend(fmt.Sprintf("The chain of computation and transfers that decided the time of the run. "+
		"Only shortening it can make the job faster. It has %s between ranks.", counted(v.Path.Hops, "hop"))), t}
}

func counted[T int | int64](n T, thing string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), thing, "")
}

func (v traceView) calls() (string, []page.Block) {
	if v.brief || len(v.Calls) == len(analysis.Longest(v.Sites)) {
		return "", nil // the section on lines says the same
	}
	calls, title := first(v, "Calls", v.Calls, timeOf, v.Times.Total())
	return title, []page.Block{v.usage(calls, func(site int32) string { return shorten(v.Trace.Sites[site].Call) })}
}

func (v traceView) lines() (string, []page.Block) {
	sites, title := first(v, "Source lines", analysis.Longest(v.Sites), timeOf, v.Times.Total())
	blocks := []page.Block{v.usage(sites, v.site)}
	if v.brief && len(v.Calls) < len(analysis.Longest(v.Sites)) {
		var shares []string
		calls, _ := first(v, "", v.Calls, timeOf, v.Times.Total())
		for _, u := range calls {
			shares = append(shares, shorten(v.Trace.Sites[u.Site].Call)+" "+share(timeOf(u), v.Times.Total()))
		}
		blocks = append(blocks, page.Code("By call: "+strings.Join(shares, ", ")))
	}
	return title, blocks
}

func (v traceView) usage(usages []analysis.Usage, name func(site int32) string) page.Table {
	t := page.Table{Header: []string{"call", "count", "time", "share", "waiting", "sent"}}
	for _, u := range usages {
		row := []string{name(u.Site), humanize.Comma(u.Count), span(u.Times.Total()), share(u.Times.Total(), v.Times.Total()), "", ""}
		if u.Times.Waiting() > 0 {
			row[4] = span(u.Times.Waiting())
		}
		if u.Bytes > 0 {
			row[5] = volume(u.Bytes)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// activities returns those that are worth a column.
func (v traceView) activities() (shown []analysis.Activity) {
	for activity := range analysis.Activity(analysis.Activities) {
		if activity == analysis.Computing || v.Times[activity] > 0 && !v.brief || v.Times[activity] > v.Times.Total()/negligible {
			shown = append(shown, activity)
		}
	}
	return shown
}

func (v traceView) ranks() (string, []page.Block) {
	title, ranks := "Ranks", placement.Select(len(v.Ranks), func(int) bool { return true })
	if each := (v.top-1)/2 + 1; len(ranks) > 2*each+2 {
		slices.SortStableFunc(ranks, func(x, y int) int {
			return cmp.Compare(v.Ranks[y][analysis.Computing], v.Ranks[x][analysis.Computing])
		})
		title = fmt.Sprintf("Ranks: the %d of %s that compute most, and least", each, humanize.Comma(int64(len(ranks))))
		ranks = slices.Concat(ranks[:each], ranks[len(ranks)-each:])
	}
	t := page.Table{Header: []string{"rank"}}
	named := slices.ContainsFunc(v.Trace.Hosts, func(h trace.Host) bool { return h.Name != v.Trace.Hosts[0].Name })
	if named {
		t.Header = append(t.Header, "host")
	}
	activities := v.activities()
	for _, activity := range activities {
		t.Header = append(t.Header, activity.String())
	}
	t.Header = append(t.Header, "of path")
	for _, rank := range ranks {
		row := []string{strconv.Itoa(rank)}
		if named {
			row = append(row, shorten(v.Trace.Hosts[v.Trace.Ranks[rank].Host].Name))
		}
		for _, activity := range activities {
			row = append(row, span(v.Ranks[rank][activity]))
		}
		t.Rows = append(t.Rows, append(row, share(v.Path.Ranks[rank].Total(), v.Duration)))
	}
	return title, []page.Block{t}
}

func (v traceView) traffic() (string, []page.Block) {
	all := v.Traffic.Total()
	if all.Messages == 0 {
		return "", nil
	}
	pairs, title := v.Traffic.Pairs, "Traffic"
	if v.brief {
		pairs = pairs[:min(briefRows-1, len(pairs))] // the last row is the total
	}
	if pairs = pairs[:min(v.top, len(pairs))]; len(pairs) < v.Traffic.AllPairs {
		title = fmt.Sprintf("Traffic: the %d heaviest of %s", len(pairs), counted(v.Traffic.AllPairs, "pair"))
	}
	var routes []analysis.Route
	for route, flow := range v.Traffic.Flow {
		if 0 < flow.Messages && flow.Messages < all.Messages {
			routes = append(routes, analysis.Route(route))
		}
	}
	t := page.Table{Header: []string{"from", "to", "messages", "bytes"}}
	for _, route := range routes {
		t.Header = append(t.Header, route.String())
	}
	add := func(from, to string, flow *analysis.Flow) {
		row := []string{from, to, humanize.Comma(flow.Total().Messages), volume(flow.Total().Bytes)}
		for _, route := range routes {
			row = append(row, volume(flow[route].Bytes))
		}
		t.Rows = append(t.Rows, row)
	}
	for _, pair := range pairs {
		add(fmt.Sprint(pair.From), fmt.Sprint(pair.To), &pair.Flow)
	}
	if v.Traffic.AllPairs > 1 {
		add("all", "all", &v.Traffic.Flow)
	}
	blocks := []page.Block{v.matrix(), t}
	if far := v.Traffic.BetweenHosts; 0 < far.Messages && far.Messages < all.Messages {
		blocks = append(blocks, page.Text(fmt.Sprintf("Of the bytes, %s went between hosts, and of the messages %s.",
			share(far.Bytes, all.Bytes), share(far.Messages, all.Messages))))
	}
	return title, blocks
}

// shorten bounds text that comes from the user.
func shorten(s string) string {
	const most = 60
	if letters := []rune(s); len(letters) > most {
		return string(letters[:most/2]) + "…" + string(letters[len(letters)-most/2+1:])
	}
	return strings.TrimSpace(s)
}

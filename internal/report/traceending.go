package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// ending says where each rank stood when a job crashed, hung or was stopped.
func (v traceView) ending() []page.Block {
	type place struct {
		finished, inCall bool
		site             int32
	}
	everyone := placement.Select(len(v.Ranks), func(int) bool { return true })
	places := groups(everyone, func(rank int) place {
		s := &v.Standings[rank]
		return place{s.Finished, s.InCall, s.Site}
	})
	// The ranks that stand apart are the likely cause, and so must not be cut off.
	slices.SortStableFunc(places, func(x, y []int) int { return cmp.Compare(len(x), len(y)) })

	var lines page.List
	absences, shown := map[int32]string{}, 0
	most := 2 * min(v.top, len(v.Ranks))
	for i, ranks := range places[:min(len(places), most)] {
		room := max(1, most-len(lines)-(len(places)-i-1))
		alike := groups(ranks, func(rank int) string { return v.standing(&v.Standings[rank], absences) })
		if len(alike) > room {
			alike = append(alike[:room-1:room-1], slices.Sorted(slices.Values(slices.Concat(alike[room-1:]...))))
		}
		for _, ranks := range alike {
			text := v.standing(&v.Standings[ranks[0]], absences)
			if slices.ContainsFunc(ranks, func(rank int) bool { return v.standing(&v.Standings[rank], absences) != text }) {
				text = fmt.Sprintf("%s (that is rank %d; the others differ)", text, ranks[0])
			}
			lines, shown = append(lines, placement.Describe(ranks)+": "+text), shown+len(ranks)
		}
	}
	if shown < len(v.Ranks) {
		lines = append(lines, counted(len(v.Ranks)-shown, "other rank")+": elsewhere")
	}
	for _, stray := range v.Strays[:min(len(v.Strays), v.top)] {
		lines = append(lines, v.stray(stray))
	}
	if len(v.Strays) > v.top {
		lines = append(lines, "other messages, with "+counted(len(v.Strays)-v.top, "envelope")+", were not received either")
	}
	return []page.Block{page.Findings{v.verdict()}, lines, page.Text("The figures below end with the last thing that any rank did.")}
}

func (v traceView) verdict() string {
	switch {
	case v.Trace.Cut:
		return "The trace stops before the job's end."
	case slices.ContainsFunc(v.Standings, func(s analysis.Standing) bool { return !s.Finished && !s.InCall }):
		return "It failed or was stopped while some ranks were in their own code."
	}
	return "Every rank that had not finished was in a call, as in a deadlock."
}

// standing describes a rank's end. It keeps in absences who missed each meeting.
func (v traceView) standing(s *analysis.Standing, absences map[int32]string) string {
	switch {
	case s.Finished:
		return "finished"
	case s.Site == trace.None:
		return "made no call"
	case !s.InCall:
		return "in the program, after " + v.site(s.Site)
	}
	const most = 2
	var awaited []string
	for _, e := range s.Pending[:min(len(s.Pending), most)] {
		awaited = append(awaited, v.awaited(e, absences))
	}
	if len(s.Pending) > most {
		awaited = append(awaited, fmt.Sprint(len(s.Pending)-most, " more"))
	}
	text := "in " + v.site(s.Site)
	if awaited != nil {
		text += ", for " + strings.Join(awaited, ", and for ")
	}
	for _, site := range s.Also[:min(len(s.Also), most)] {
		text += "; also in " + v.site(site)
	}
	if len(s.Also) > most {
		text += ", and elsewhere"
	}
	return text
}

func (v traceView) awaited(e *trace.Event, absences map[int32]string) string {
	if e.Kind == trace.Collective {
		if _, known := absences[e.Link]; !known {
			absences[e.Link] = "a collective that all had begun"
			if absent := v.Absent(e); absent != nil {
				absences[e.Link] = placement.Describe(absent) + ", which never came"
			}
		}
		return absences[e.Link]
	}
	peer, tag := fmt.Sprint("rank ", e.Peer), fmt.Sprint("tag ", e.Tag)
	if e.Peer == trace.Anyone {
		peer = "any rank"
	}
	if e.Tag == trace.Anyone {
		tag = "any tag"
	}
	if e.Kind == trace.Send {
		return fmt.Sprintf("%s to receive %s with %s", peer, volume(e.Bytes), tag)
	}
	return fmt.Sprintf("a message from %s with %s", peer, tag)
}

func (v traceView) stray(s analysis.Stray) string {
	what := volume(s.First.Bytes)
	if s.Count > 1 {
		what = counted(s.Count, "message")
	}
	return fmt.Sprintf("rank %d never received %s with tag %d, from rank %d's %s", s.First.Peer, what, s.First.Tag, s.Rank, v.site(s.Site))
}

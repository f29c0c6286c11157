package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/report/page"
)

var activityColors = [analysis.Activities]int{
	analysis.Computing: 1, analysis.Local: page.Grey, analysis.Transferring: 3,
	analysis.LateSender: 2, analysis.LateReceiver: 4, analysis.Imbalance: 5, analysis.HeldLock: 6, analysis.Stuck: 8,
}

// bins names the rows that have so many ranks each.
func (v traceView) bins(each int) (names []string) {
	for low := 0; low < len(v.Ranks); low += each {
		name := strconv.Itoa(low)
		if high := min(low+each, len(v.Ranks)) - 1; high > low {
			name += "-" + strconv.Itoa(high)
		}
		names = append(names, name)
	}
	return names
}

func (v traceView) timelines() []page.Block {
	if v.Timeline == nil {
		return nil
	}
	whole := v.timeline(v.Timeline)
	whole.Caption = "Each row is a rank."
	if n := v.Timeline.RanksPerRow; n > 1 {
		whole.Caption = fmt.Sprintf("Each row is %d ranks.", n)
	}
	whole.Caption += " Activities that alternate too fast to be drawn are stacked in proportion, and the line follows the row with the most of the critical path."
	if v.CloseUp == nil {
		return []page.Block{whole}
	}
	near := v.timeline(v.CloseUp)
	near.Title = fmt.Sprintf("A closer look: %s, from %s into the run", span(v.CloseUp.End-v.CloseUp.Begin), span(v.CloseUp.Begin))
	return []page.Block{whole, near}
}

func (v traceView) timeline(t *analysis.Timeline) page.Timeline {
	drawn := page.Timeline{
		Begin: t.Begin.Seconds(), End: t.End.Seconds(), Lanes: v.bins(t.RanksPerRow), Path: t.Path(), PathName: "critical path",
	}
	for activity := range analysis.Activity(analysis.Activities) {
		drawn.States = append(drawn.States, page.State{Name: activity.String(), Color: activityColors[activity], Pale: activity == analysis.Computing})
	}
	for row, cells := range t.Cells {
		ranks := min(t.RanksPerRow, len(v.Ranks)-row*t.RanksPerRow)
		full := float64(ranks) * float64((t.End-t.Begin)/time.Duration(len(cells)))
		shares := make([][]float64, len(cells))
		for column, times := range cells {
			for _, d := range times {
				shares[column] = append(shares[column], float64(d)/full)
			}
		}
		drawn.Shares = append(drawn.Shares, shares)
	}
	return drawn
}

func (v traceView) matrix() page.HeatMap {
	names := v.bins(v.Traffic.RanksPerBin)
	h := page.HeatMap{
		Rows: names, Columns: names, Unit: "B",
		Caption: "Bytes from the ranks of each row to those of each column. Collectives count by the messages of their algorithms.",
	}
	for _, row := range v.Traffic.Matrix {
		values := make([]float64, len(row))
		for to, bytes := range row {
			if values[to] = float64(bytes); bytes == 0 {
				values[to] = math.NaN()
			}
		}
		h.Values = append(h.Values, values)
	}
	return h
}

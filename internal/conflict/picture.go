package conflict

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/conflict/xmp"
	"github.com/parley-mpi/parley/internal/report/page"
)

// A picture shows the clocks around the issue of one access, and no more than so many banks.
const (
	pictureBefore = xmp.MaxLength / 2
	pictureClocks = 3 * xmp.MaxLength
	pictureBanks  = 256
)

// What a cell of the picture shows.
const (
	otherAccess = iota
	waitingPort
	chosenAccess
)

// picture draws which access has which bank in which clock, as the report's Figure 4 does. It is
// centred on an access of processor 0, with a backward stride if there is one.
func (s Study) picture(title string, b baseline, processors, banks int) (page.HeatMap, error) {
	setup := s.trial(b, processors, banks, 0)
	var chosen xmp.Request
	setup.Watch = func(r xmp.Request) {
		if r.Processor == 0 && r.Issued >= setup.Stagger && (chosen.Instruction == nil || r.Stride < 0 && chosen.Stride >= 0) {
			chosen = r
		}
	}
	if _, err := xmp.Run(setup); err != nil || chosen.Instruction == nil {
		return page.HeatMap{}, err
	}

	// The same seed gives the same run.
	c := newCanvas(chosen, banks, s.Machine.BankBusy)
	setup.Watch = c.draw
	_, err := xmp.Run(setup)
	c.Title = title
	c.Caption = fmt.Sprintf("Clocks run to the right, and banks downwards. Line %d of %s, %s, issues on processor 0 at clock %d. It waits %s, and holds up %s.",
		chosen.Instruction.Line, setup.Program.Name, chosen.Instruction.Text, chosen.Issued,
		english.Plural(c.waits, "clock", ""), english.Plural(len(c.victims), "other access", "other accesses"))
	return c.HeatMap, err
}

type accessID struct{ processor, issued int }

type canvas struct {
	page.HeatMap
	chosen          accessID
	start, bankBusy int

	holders []accessID // by bank, the last access that had it
	victims map[accessID]bool
	waits   int
}

func newCanvas(chosen xmp.Request, banks, bankBusy int) *canvas {
	c := &canvas{
		chosen: accessID{chosen.Processor, chosen.Issued}, start: max(chosen.Issued-pictureBefore, 0), bankBusy: bankBusy,
		holders: make([]accessID, banks), victims: make(map[accessID]bool),
	}
	c.Categories = []string{otherAccess: "busy for another access", waitingPort: "an access waits for it", chosenAccess: "busy for this access"}
	for bank := range min(banks, pictureBanks) {
		c.Rows = append(c.Rows, strconv.Itoa(bank))
		c.Values = append(c.Values, slices.Repeat([]float64{math.NaN()}, pictureClocks))
	}
	for clock := range pictureClocks {
		c.Columns = append(c.Columns, strconv.Itoa(c.start+clock))
	}
	return c
}

func (c *canvas) draw(r xmp.Request) {
	id := accessID{r.Processor, r.Issued}
	what, clocks := waitingPort, 1
	switch {
	case r.Outcome == xmp.Granted && id == c.chosen:
		c.holders[r.Bank], what, clocks = id, chosenAccess, c.bankBusy
	case r.Outcome == xmp.Granted:
		c.holders[r.Bank], what, clocks = id, otherAccess, c.bankBusy
	case id == c.chosen:
		c.waits++
	case c.holders[r.Bank] == c.chosen && (r.Outcome == xmp.BankBusy || r.Outcome == xmp.Simultaneous):
		c.victims[id] = true
	}
	for column := max(r.Clock-c.start, 0); column < min(r.Clock+clocks-c.start, pictureClocks) && r.Bank < len(c.Values); column++ {
		c.Values[r.Bank][column] = float64(what)
	}
}

package report

import (
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
)

// A Simulation says what a report's figures were simulated on.
type Simulation struct {
	Machine      string  `json:"machine"`
	FlopRate     float64 `json:"flop_rate"` // of each rank
	NetworkSpeed float64 `json:"network_speed"`
}

// dropSpreads is for a page of simulated figures, which never vary.
func dropSpreads(p *page.Page) {
	for _, s := range p.Sections {
		for i, block := range s.Blocks {
			s.Blocks[i] = withoutSpreads(block)
		}
	}
}

func withoutSpreads(block page.Block) page.Block {
	switch b := block.(type) {
	case page.OnlyHTML:
		return page.OnlyHTML{Block: withoutSpreads(b.Block)}
	case page.OnlyText:
		return page.OnlyText{Block: withoutSpreads(b.Block)}
	case page.Figures:
		for i := range b {
			b[i].Spread = ""
		}
	case page.Table:
		for column := slices.Index(b.Header, page.Spread); column >= 0; column = slices.Index(b.Header, page.Spread) {
			b.Header = slices.Delete(b.Header, column, column+1)
			for i, row := range b.Rows {
				b.Rows[i] = slices.Delete(row, column, column+1)
			}
		}
		return b
	}
	return block
}

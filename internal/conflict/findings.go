package conflict

import (
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
)

// A finding is a claim of the paper, put as a bound on some figures.
type finding struct {
	claim   string
	figures []float64
	holds   func(float64) bool
}

// held returns how many of the figures are within the bound.
func (f finding) held() (n int) {
	for _, x := range f.figures {
		if f.holds(x) {
			n++
		}
	}
	return n
}

func below(bound float64) func(float64) bool { return func(x float64) bool { return x < bound } }

// findings checks the paper's claims. The last is no claim of his, but how close the replica aims to be.
func (r replica) findings() []finding {
	const processors, few, many = 16, 128, 256
	at16 := func(kernel string, banks int) outcome { return r.outcomes[cell{kernel, processors, banks}] }

	var sensitivities, drifts, halvings, resistances, strides, likenesses []float64
	for _, o := range r.outcomes {
		sensitivities = append(sensitivities, o.sensitivity())
	}
	for _, kernel := range compiled {
		drifts = append(drifts, r.responses[kernel].drift())
	}
	for _, t := range targets {
		halvings = append(halvings, at16(t.kernel, few).accessDelay.value/at16(t.kernel, many).accessDelay.value)
	}
	for _, banks := range []int{few, many} {
		resistances = append(resistances, at16("mul3", banks).sensitivity()/at16("mul2", banks).sensitivity())
	}
	for _, row := range table3 {
		if row.kernel == "mul3-forward" {
			backward := r.outcomes[cell{"mul3-backward", row.processors, row.banks}]
			strides = append(strides, r.outcomes[row.cell()].algorithmDelay.value/backward.algorithmDelay.value)
		}
	}
	for _, row := range table2 {
		if row.processors == processors && row.kernel != averageRow {
			likenesses = append(likenesses, 100*r.outcomes[row.cell()].algorithmDelay.value/row.algorithmDelay)
		}
	}
	return []finding{
		{"S_al is below 1", sensitivities, below(1)},
		{"up to 100% delay, S_u moves by under 0.2 of itself, but for mul3", drifts, below(0.2)},
		{"16 CPUs: half the banks multiply D_ac by 1.8 or more", halvings, func(x float64) bool { return x >= 1.8 }},
		{"16 CPUs: mul3's S_al is under 1/3 of mul2's", resistances, below(1.0 / 3)},
		{"the forward stride's D_al is under 1/2 of the backward's", strides, below(0.5)},
		{"16 CPUs: D_al is 0.65 to 1.35 of the paper's", likenesses, func(x float64) bool { return math.Abs(x-1) <= 0.35 }},
	}
}

func findingsTable(findings []finding) page.Table {
	t := page.Table{Header: []string{"claim", "holds in", "figures"}}
	for _, f := range findings {
		t.Rows = append(t.Rows, []string{
			f.claim, fmt.Sprintf("%d of %d", f.held(), len(f.figures)), fmt.Sprintf("%.3f to %.3f", slices.Min(f.figures), slices.Max(f.figures)),
		})
	}
	t.Tone = func(row, column int) page.Tone {
		switch f := findings[row]; {
		case column != 1:
			return ""
		case f.held() == len(f.figures):
			return page.Good
		}
		return page.Bad
	}
	return t
}

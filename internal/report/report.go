// Package report holds the results of measurements, and presents them as JSON and as tables.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Format is the version of the JSON shape. Adding a field does not change it.
const Format = 1

// A Report is all that one command measured.
type Report struct {
	Format    int      `json:"format"`
	Machine   Machine  `json:"machine"`
	Transport string   `json:"transport"`
	Network   *Network `json:"network,omitempty"` // nil if the job is on one host
	Ranks     int      `json:"ranks"`
	Notes     []string `json:"notes,omitempty"` // what a reader must know to judge the figures
	Results   []Result `json:"results"`
}

// A Machine is the host of rank 0.
type Machine struct {
	Host  string `json:"host"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"` // those that the job could use
	OS    string `json:"os"`
	Arch  string `json:"arch"`
}

// A Network is what joined the hosts.
type Network struct {
	Protocol  string `json:"protocol"`
	Interface string `json:"interface"` // of rank 0
	Encrypted bool   `json:"encrypted"`
}

// A Result is one figure, in SI units.
type Result struct {
	Test   string  `json:"test"`
	Params Params  `json:"params"`
	Metric string  `json:"metric"`
	Value  float64 `json:"value"`
	Unit   string  `json:"unit"`
	Spread
}

// Params tell apart the results that share a test and a metric.
type Params map[string]int

// String lists the parameters by name.
func (p Params) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pairs = append(pairs, fmt.Sprintf("%s %d", name, p[name]))
	}
	return strings.Join(pairs, ", ")
}

// A Spread describes the samples behind a value, in the value's unit.
type Spread struct {
	Min     float64 `json:"min,omitzero"`
	Median  float64 `json:"median,omitzero"`
	P99     float64 `json:"p99,omitzero"`
	Samples int     `json:"samples,omitzero"`
}

// Notef adds a note, which should be a sentence.
func (r *Report) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Select returns the results of a test that have the given metric, in order.
func (r *Report) Select(test, metric string) []Result {
	var selected []Result
	for _, result := range r.Results {
		if result.Test == test && result.Metric == metric {
			selected = append(selected, result)
		}
	}
	return selected
}

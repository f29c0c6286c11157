// Package report holds the results of measurements. It saves them as JSON and CSV, reads them back
// or from OSU's output, compares them, and lays them out as a [page.Page].
//
// Any result gets a table, and a chart if its parameters vary. A test need only add results.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/internal/report/page"
)

// Format is the version of the JSON shape. Adding a field does not change it.
const Format = 1

// A Report is all that one command measured.
type Report struct {
	Format    int         `json:"format"`
	Machine   Machine     `json:"machine"`
	Transport string      `json:"transport"`
	Network   *Network    `json:"network,omitempty"`   // nil if the job is on one host
	Simulated *Simulation `json:"simulated,omitempty"` // nil if the figures are measured
	Ranks     int         `json:"ranks"`
	Notes     []string    `json:"notes,omitempty"` // what a reader must know to judge the figures
	Results   []Result    `json:"results"`

	About map[string]string `json:"about,omitempty"` // what each test measures, in a phrase
	Check json.RawMessage   `json:"check,omitempty"` // the verdict of parley check, which defines it
}

// A Machine is the host of rank 0.
type Machine struct {
	Host  string `json:"host"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"`          // those that the job could use
	Ranks int    `json:"ranks,omitzero"` // those of the job that it held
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
	Transport string `json:"transport,omitempty"` // what carried the data, if not the report's transport
	Ranks     int    `json:"ranks,omitzero"`      // that took part, if the test leaves any others idle
	Host      string `json:"host,omitempty"`      // whose figure it is, if not the report's machine's
}

// Params tell apart the results that share a test and a metric.
type Params map[string]int

// String lists the parameters by name.
func (p Params) String() string {
	pairs := p.names()
	for i, name := range pairs {
		pairs[i] = p.describe(name)
	}
	return strings.Join(pairs, ", ")
}

// names returns those of the parameters, sorted.
func (p Params) names() []string {
	names := make([]string, 0, len(p))
	for name := range p {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// describe formats one parameter with its name, which a plain size does not need.
func (p Params) describe(name string) string {
	switch name {
	case "bytes":
		return p.format(name)
	case "ranks":
		return english.Plural(p[name], "rank", "")
	}
	return strings.TrimSuffix(name, "_bytes") + "=" + p.format(name)
}

func (p Params) format(name string) string {
	if strings.HasSuffix(name, "bytes") {
		return page.Size(p[name])
	}
	return strconv.Itoa(p[name])
}

// without returns a copy that lacks the named parameters.
func (p Params) without(names ...string) Params {
	rest := maps.Clone(p)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// only returns a copy that has just the named parameters.
func (p Params) only(names []string) Params {
	kept := Params{}
	for _, name := range names {
		kept[name] = p[name]
	}
	return kept
}

func (p Params) has(name string) bool {
	_, ok := p[name]
	return ok
}

// A Spread describes the samples behind a value, in the value's unit.
type Spread struct {
	Min     float64 `json:"min,omitzero"`
	Median  float64 `json:"median,omitzero"`
	P99     float64 `json:"p99,omitzero"`
	Samples int     `json:"samples,omitzero"`
}

// SpreadOf returns the spread of one sample or more.
func SpreadOf(samples []float64) Spread {
	sorted := slices.Sorted(slices.Values(samples))
	return Spread{
		Min:     sorted[0],
		Median:  stat.Quantile(0.5, stat.Empirical, sorted, nil),
		P99:     stat.Quantile(0.99, stat.Empirical, sorted, nil),
		Samples: len(sorted),
	}
}

// Notef adds a note, which should be a sentence.
func (r *Report) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Select returns the results of a test that have the given metric, in order.
func (r *Report) Select(test, metric string) []Result {
	return filter(r.Results, func(x Result) bool { return x.Test == test && x.Metric == metric })
}

// unknownPath is that of OSU's output, which does not tell, and of work that sends no messages.
const unknownPath = "an unknown transport"

// path says what carried the job's messages.
func (r *Report) path() string { return r.Network.Describe(cmp.Or(r.Transport, unknownPath)) }

// Describe adds the interface and the encryption to the name of a path, unless n is nil.
func (n *Network) Describe(path string) string {
	if n == nil {
		return path
	}
	if n.Interface != "" {
		path += " on " + n.Interface
	}
	if n.Encrypted {
		return path + ", encrypted"
	}
	return path + ", not encrypted"
}

// pathOf says what carried the data of one result.
func (r *Report) pathOf(x Result) string { return cmp.Or(x.Transport, r.path()) }

// groups divides items by their keys, and keeps the order in which the keys first appear.
func groups[T any, K comparable](items []T, key func(T) K) [][]T {
	var all [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i, index[k], all = len(all), len(all), append(all, nil)
		}
		all[i] = append(all[i], item)
	}
	return all
}

// filter returns the results that keep accepts.
func filter(results []Result, keep func(Result) bool) []Result {
	var kept []Result
	for _, x := range results {
		if keep(x) {
			kept = append(kept, x)
		}
	}
	return kept
}

func withMetric(results []Result, metric string) []Result {
	return filter(results, func(x Result) bool { return x.Metric == metric })
}

func byTest(results []Result) [][]Result {
	return groups(results, func(x Result) string { return x.Test })
}

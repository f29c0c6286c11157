package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/internal/analysis"
)

// traceData is an analysis as results. Those about a place in the source have
// the parameter site, or peer_site for the call that was waited for.
type traceData struct {
	*Report
	Command  []string    `json:"command"`
	Finished bool        `json:"finished"`
	Sites    []traceSite `json:"sites"`
}

type traceSite struct {
	Call     string `json:"call"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitzero"`
}

// TraceData returns an analysis for [Files.Save].
func TraceData(a *analysis.Analysis) Data {
	t := a.Trace
	host := t.Hosts[t.Ranks[0].Host]
	d := &traceData{
		Report: &Report{
			Format: Format, Machine: Machine{Host: host.Name, Cores: host.Cores},
			Transport: cmp.Or(t.Network, "shared memory"), Ranks: len(t.Ranks), Notes: traceNotes(a),
		},
		Command: t.Command, Finished: a.Standings == nil, Sites: []traceSite{},
	}
	for _, s := range t.Sites {
		d.Sites = append(d.Sites, traceSite{s.Call, s.Function, s.File, s.Line})
	}

	d.add("trace", nil, "time", a.Duration.Seconds(), "s")
	d.addTimes("trace", nil, &a.Times, true)
	if x, ok := communicationRatio(&a.Times); ok {
		d.add("trace", nil, "communication_ratio", x, "")
	}
	d.addFlow("trace", nil, &a.Traffic.Flow)
	d.addParts("trace", nil, a.Path.Parts)
	for rank := range a.Ranks {
		d.addTimes("trace-rank", Params{"rank": rank}, &a.Ranks[rank], true)
		d.addParts("trace-rank", Params{"rank": rank}, a.Path.Ranks[rank])
	}
	for _, u := range analysis.Longest(a.Sites) {
		params := Params{"site": int(u.Site)}
		d.add("trace-site", params, "calls", float64(u.Count), "")
		d.add("trace-site", params, "time", u.Times.Total().Seconds(), "s")
		d.add("trace-site", params, "bytes", float64(u.Bytes), "B")
		d.addTimes("trace-site", params, &u.Times, false)
	}
	for _, w := range a.Waits {
		for _, late := range w.For {
			params := Params{"site": int(w.Site), "peer": int(late.Rank), "peer_site": int(late.Site)}
			d.add("trace-wait", params, identifier(w.Activity.String()), late.Time.Seconds(), "s")
		}
	}
	for _, leg := range a.Path.Legs {
		switch params := (Params{"site": int(leg.Site)}); {
		case leg.Site == analysis.Start:
			d.add("trace-path", nil, "start", leg.Total().Seconds(), "s")
		case leg.Site == analysis.End:
			d.add("trace-path", nil, "after_last_call", leg.Total().Seconds(), "s")
		case leg.Before:
			d.add("trace-path", params, "before", leg.Total().Seconds(), "s")
		default:
			d.addParts("trace-path", params, leg.Parts)
		}
	}
	for _, pair := range a.Traffic.Pairs {
		d.addFlow("trace-pair", Params{"rank": int(pair.From), "peer": int(pair.To)}, &pair.Flow)
	}
	if kept := len(a.Traffic.Pairs); kept < a.Traffic.AllPairs {
		d.Notef("Only the %d heaviest of %d pairs are listed.", kept, a.Traffic.AllPairs)
	}
	for rank, s := range a.Standings {
		if params := (Params{"rank": rank}); !s.Finished {
			if s.Site >= 0 {
				params["site"] = int(s.Site)
			}
			metric := "in_program_since"
			if s.InCall {
				metric = "in_call_since"
			}
			d.add("trace-end", params, metric, s.Since.Seconds(), "s")
		}
	}
	return d
}

func identifier(words string) string { return strings.NewReplacer(" ", "_", "-", "_").Replace(words) }

func (d *traceData) add(test string, params Params, metric string, value float64, unit string) {
	if params == nil {
		params = Params{}
	}
	d.Results = append(d.Results, Result{Test: test, Params: params, Metric: metric, Value: value, Unit: unit})
}

func (d *traceData) addTimes(test string, params Params, times *analysis.Times, zeros bool) {
	for activity, spent := range times {
		if zeros || spent > 0 {
			d.add(test, params, identifier(analysis.Activity(activity).String()), spent.Seconds(), "s")
		}
	}
}

func (d *traceData) addParts(test string, params Params, p analysis.Parts) {
	d.add(test, params, "path_computation", p.Computation.Seconds(), "s")
	d.add(test, params, "path_latency", p.Latency.Seconds(), "s")
	d.add(test, params, "path_bandwidth", p.Bandwidth.Seconds(), "s")
}

func (d *traceData) addFlow(test string, params Params, flow *analysis.Flow) {
	for route, v := range flow {
		if v.Messages > 0 {
			name := identifier(analysis.Route(route).String())
			d.add(test, params, name+"_messages", float64(v.Messages), "")
			d.add(test, params, name+"_bytes", float64(v.Bytes), "B")
		}
	}
}

// writeCSV spells out each row's sites, since a spreadsheet has no list of them.
func (d *traceData) writeCSV(w io.Writer) error {
	params := paramNames(d.Results)
	rows := [][]string{append(csvHeader(params), "call", "source", "peer_call", "peer_source")}
	for _, x := range d.Results {
		row := d.csvRow(x, params)
		for _, name := range []string{"site", "peer_site"} {
			var call, source string
			if x.Params.has(name) {
				s := d.Sites[x.Params[name]]
				if call, source = s.Call, s.Function; s.File != "" {
					source = s.File + ":" + strconv.Itoa(s.Line)
				}
			}
			row = append(row, csvText(call), csvText(source))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

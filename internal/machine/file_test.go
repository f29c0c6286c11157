package machine

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func TestProfilesSurviveTheirFiles(t *testing.T) {
	names := map[string]bool{}
	for _, m := range append(Builtin(), shapedMachine()) {
		if names[bare(m.Name)] || m.Source == "" && m.Name != "shaped" {
			t.Errorf("%s is there twice, or has no source", m.Name)
		}
		names[bare(m.Name)] = true
		text, err := json.Marshal(m)
		if err != nil {
			t.Fatal(err)
		}
		read, err := Parse(text)
		if err != nil || !IsProfile(text) {
			t.Fatalf("%s: %v", text, err)
		}
		if got, want := jumble(t, read, 1).At, jumble(t, m, 1).At; !near(got, want, 1e-9) || read.FlopRate != m.FlopRate && !near(read.FlopRate, m.FlopRate, 1e-12) {
			t.Errorf("%s: a job takes %g s, and took %g", m.Name, got, want)
		}
	}
}

const byHand = `{"profile": 1, "flop_rate": "2.9 Mflop/s", "ranks_per_host": 2.0, "topology": {"kind": "Torus", "sides": [2, "3"]},
	"network": {"latency": "50us", "bandwidth": "8 Gbit/s", "eager_bytes": "1KiB"}}`

func TestAProfileByHand(t *testing.T) {
	m, err := Parse([]byte(byHand))
	if err != nil {
		t.Fatal(err)
	}
	if short, long := m.Network.Time(1000), m.Network.Time(2000); !near(short, 51e-6, 1e-12) || !near(long, 152e-6, 1e-12) || m.FlopRate != 2.9e6 {
		t.Errorf("got %g s, %g s and %+v", short, long, m)
	}
	if _, err := m.Place(12); err != nil {
		t.Error(err)
	}
	if _, err := m.Place(13); err == nil || !strings.Contains(err.Error(), "need 7 hosts") {
		t.Errorf("got %v", err)
	}
}

func TestImpossibleProfiles(t *testing.T) {
	const link = `"latency": 1e-6, "bandwidth": 1e9`
	network := func(fields string) string { return `{"profile": 1, "network": {` + fields + `}}` }
	beside := func(fields string) string { return `{"profile": 1, "network": {` + link + `}, ` + fields + `}` }
	for text, want := range map[string]string{
		`{"network": {}}`:                                                       "with its version",
		`{"profile": 2, "network": 7}`:                                          "use a newer parley",
		`{"profile": 1}`:                                                        `lacks a "network"`,
		network(`"latency": 1e-6`):                                              `network: give either`,
		network(`"latency": -1, "bandwidth": 1`):                                `network: latency: "-1" is not a time`,
		network(`"latency": "NaN", "bandwidth": 1`):                             `latency: "NaN"`,
		network(`"latency": null, "bandwidth": 1`):                              `latency: "null"`,
		network(`"latency": 1e300, "bandwidth": 1`):                             "want a time from 0",
		network(`"latency": 1, "bandwidth": 0`):                                 "not a rate above zero",
		network(`"latency": 1, "bandwidth": "1gb/s"`):                           "bits or bytes",
		network(link + `, "latancy": 1`):                                        `unknown field "latancy"`,
		network(link + `, "overhead": "2us"`):                                   "more than the whole latency",
		network(link + `, "burst_bytes": 9`):                                    "needs the rate",
		network(link + `, "eager_bytes": 0.5`):                                  "whole number of bytes",
		network(link + `, "channels": -1`):                                      "channels is -1",
		network(`"pieces": []`):                                                 "0 pieces",
		network(`"pieces": [{"alpha": 1}]`):                                     `piece 1: it needs both`,
		network(`"pieces": [{"from_bytes": 1, "alpha": 1, "beta": 1}]`):         "must start at 0",
		network(`"pieces": [{"alpha": 1, "beta": 1}, {"alpha": 1, "beta": 1}]`): "piece 2: from_bytes is 0, after 0",
		beside(`"memory": {"latency": 1, "bandwidth": -1}`):                     "memory: bandwidth",
		beside(`"ranks_per_host": 0`):                                           "ranks_per_host is 0",
		beside(`"hosts": "many"`):                                               "hosts cannot be the \"many\"",
		beside(`"topology": {"kind": "star"}`):                                  `"star" is none of`,
		beside(`"topology": {"kind": "bus", "sides": [2]}`):                     "only a mesh",
		beside(`"topology": {"kind": "mesh", "sides": [0]}`):                    "a side is 0",
		beside(`"topology": {"kind": "mesh", "sides": [9999, 9999]}`):           "more than 1048576 hosts",
		beside(`"topology": {"kind": "fat tree", "arity": 1}`):                  "arity is 1",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	m := lookup(t, "hlan")
	if m.Network.Gamma = math.NaN(); m.Validate() == nil {
		t.Error("NaN is valid")
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]float64{"10Gbit/s": 1.25e9, "100 Mbps": 12.5e6, "1gbit": 125e6, "1Gb/s": 125e6, "1.2MB/s": 1.2e6, "2 KiB/s": 2048, "1e9": 1e9, "3MBps": 3e6} {
		if got, err := ParseRate(text); err != nil || got != want {
			t.Errorf("%s: got %g, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "10G", "10 furlongs", "-1MB/s", "1,5MB/s", "Inf", "5us"} {
		if got, err := ParseRate(text); err == nil {
			t.Errorf("%q is a rate of %g", text, got)
		}
	}
	for text, want := range map[string]float64{"50us": 50e-6, "50 µs": 50e-6, "1.5MS": 1.5e-3, "0": 0, "2e-6": 2e-6} {
		if got, err := ParseTime(text); err != nil || got != want {
			t.Errorf("%s: got %g, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(byHand))
	for _, m := range []*Machine{shapedMachine(), lookup(f, "hlan"), lookup(f, "infiniband")} {
		text, _ := json.Marshal(m)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		if _, err := m.Place(12); err == nil && !finite(jumble(t, m, 1).At) {
			t.Error("a job has no time")
		}
	})
}

package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/machine"
)

// linkTests are those that measure the link between ranks 0 and 1.
var linkTests = []string{"echo", "exchange", "streaming", "overhead", "overlap"}

// link derives a link from results that were all measured on it, and says from
// which tests. Without an echo or a distance test, it has no pieces.
func (r *Report) link(memory bool) (machine.Link, string) {
	x := machine.Measurements{
		Echo: r.curve("echo", "time"), Lone: r.curve("overhead", "time"), Exchange: r.curve("exchange", "time"),
		Streaming: timesOf(r.curve("streaming", "bandwidth"), 1), Busy: r.busyTimes(),
	}
	if x.Exchange == nil { // OSU gives only the rate
		x.Exchange = timesOf(r.curve("exchange", "bandwidth"), 2)
		x.Exchange = slices.DeleteFunc(x.Exchange, func(s machine.Sample) bool { return s.Bytes < machine.Bulk }) // shorter ones came in windows
	}
	if overlap := r.Select("overlap", "overlap"); overlap != nil {
		x.Overlap = &overlap[0].Value
	}
	if x.Echo == nil {
		x.Echo = r.sketchEcho()
	}
	if x.Echo == nil {
		return machine.Link{}, ""
	}
	protocol := machine.Link{}.ParleyTCP()
	switch {
	case memory:
		protocol = machine.SharedMemory()
	case r.Transport == "": // another MPI
		protocol.Eager, protocol.Buffer = 16<<10, 16<<10
	default:
		protocol.Eager = int64(engine.FarEagerLimit(max(r.Ranks, 2)))
	}
	var tests []string
	for _, results := range byTest(r.Results) {
		tests = append(tests, results[0].Test)
	}
	return x.Link(protocol, memory), "from " + strings.Join(tests, ", ")
}

// curve returns a metric's positive values in order of size, one for each.
func (r *Report) curve(test, metric string) (samples []machine.Sample) {
	for _, x := range r.Select(test, metric) {
		if x.Params.has("bytes") && x.Value > 0 {
			s := machine.Sample{Bytes: int64(x.Params["bytes"]), Time: x.Value}
			if test == "exchange" && metric == "time" && s.Bytes >= machine.Bulk && x.Min > 0 {
				s.Time = x.Min // a slow link gives so few batches that one stall of the machine moves the typical one
			}
			samples = append(samples, s)
		}
	}
	slices.SortStableFunc(samples, func(a, b machine.Sample) int { return cmp.Compare(a.Bytes, b.Bytes) })
	return slices.CompactFunc(samples, func(a, b machine.Sample) bool { return a.Bytes == b.Bytes })
}

// timesOf turns the rates of so many messages at once into their times.
func timesOf(rates []machine.Sample, messages float64) []machine.Sample {
	rates = slices.DeleteFunc(rates, func(s machine.Sample) bool { return s.Bytes == 0 })
	for i, s := range rates {
		rates[i].Time = messages * float64(s.Bytes) / s.Time
	}
	return rates
}

// busyTimes returns what a processor spends on sending one message and receiving another.
func (r *Report) busyTimes() []machine.Sample {
	busy := r.curve("overhead", "send_time")
	for _, s := range slices.Concat(r.curve("overhead", "interrupted_time"), r.curve("overhead", "receive_time")) {
		if i := slices.IndexFunc(busy, func(b machine.Sample) bool { return b.Bytes == s.Bytes }); i >= 0 {
			busy[i].Time += s.Time
		}
	}
	return busy
}

// sketchEcho stands in for the times of an echo: with the ends of its fitted
// pieces, with its headlines, or with the two sizes of the distance test.
func (r *Report) sketchEcho() (samples []machine.Sample) {
	for _, p := range fitOf(filter(r.Results, func(x Result) bool { return x.Test == "echo" })) {
		for _, n := range []float64{p.From, p.To} {
			if p.Time(n) > 0 && n < math.MaxInt32 && (samples == nil && n >= 0 || samples != nil && int64(n) > samples[len(samples)-1].Bytes) {
				samples = append(samples, machine.Sample{Bytes: int64(n), Time: p.Time(n)})
			}
		}
	}
	if samples != nil {
		return samples
	}
	for _, test := range []string{"echo", "distance"} {
		latency, bandwidth := r.Select(test, "latency"), r.Select(test, "bandwidth")
		if latency == nil || bandwidth == nil || latency[0].Value == 0 || bandwidth[0].Value == 0 {
			continue
		}
		n := cmp.Or(bandwidth[0].Params["bytes"], 1<<20)
		time := float64(n) / bandwidth[0].Value
		if test == "echo" { // whose bandwidth is asymptotic
			time += latency[0].Value
		}
		return []machine.Sample{{Time: latency[0].Value}, {Bytes: int64(n), Time: time}}
	}
	return nil
}

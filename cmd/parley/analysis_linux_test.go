package main

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const plantedDelay = 100 * time.Millisecond

// plantedWaits makes rank 1 a late sender, rank 2 a late receiver, and rank 0
// late for a collective. Each dawdles only once it knows that its partner has begun.
func plantedWaits(world *mpi.Comm, _ []string) (err error) {
	const tag = 0
	must := func(_ mpi.Status, e error) { err = errors.Join(err, e) }
	send := func(buf []byte, to int) { must(mpi.Status{}, mpi.Send(world, buf, to, tag)) }
	long := make([]byte, 1<<20)
	switch world.Rank() {
	case 0:
		must(mpi.Sendrecv(world, long[:0], 1, tag, long[:8], 1, tag))
		send(long, 2)
		must(mpi.Recv(world, long[:0], 1, tag))
		must(mpi.Recv(world, long[:0], 2, tag))
		time.Sleep(2 * plantedDelay)
	case 1:
		must(mpi.Recv(world, long[:0], 0, tag))
		time.Sleep(plantedDelay)
		send(long[:8], 0)
	case 2:
		must(world.Probe(0, tag))
		time.Sleep(plantedDelay)
		must(mpi.Recv(world, long, 0, tag))
	}
	barrier := world.Ibarrier()
	if world.Rank() > 0 {
		send(nil, 0)
	}
	must(barrier.Wait())
	return err
}

func parleyTrace(t *testing.T, args ...string) *launched {
	return prepare(t, append([]string{self(), "trace"}, args...))
}

func TestTraceFindsPlantedWaits(t *testing.T) {
	dir := t.TempDir()
	file, html, perfetto := filepath.Join(dir, "job.trace"), filepath.Join(dir, "job.html"), filepath.Join(dir, "job.json")
	parleyRun(t, "-n 3 --trace "+file, rankArgs("planted")...).succeeds()
	l := parleyTrace(t, file, "--json", "-", "--html", html, "--perfetto", perfetto).exits(0).complains("The critical path is")
	var got struct {
		report.Report
		Sites []struct{ Call, File string }
	}
	if err := json.Unmarshal([]byte(l.stdout.String()), &got); err != nil {
		t.Fatal(err)
	}
	for _, want := range []struct {
		metric, call string
		late         int
		least        time.Duration
	}{{"late_sender", "Sendrecv", 1, plantedDelay}, {"late_receiver", "Send", 2, plantedDelay}, {"imbalance", "Wait", 0, 0}} {
		if !slices.ContainsFunc(got.Select("trace-wait", want.metric), func(x report.Result) bool {
			site := got.Sites[x.Params["site"]]
			return site.Call == want.call && strings.HasSuffix(site.File, "analysis_linux_test.go") &&
				x.Params["peer"] == want.late && x.Value > 0.9*want.least.Seconds()
		}) {
			t.Errorf("no wait is %+v", want)
		}
	}
	total := func(metric string) float64 { return got.Select("trace", metric)[0].Value }
	if path := total("path_computation") + total("path_latency") + total("path_bandwidth"); math.Abs(path-total("time")) > 1e-9 {
		t.Errorf("the path takes %g s of %g", path, total("time"))
	}
	if text, err := os.ReadFile(perfetto); err != nil || !json.Valid(text) || strings.Count(string(text), `"name":"message"`) != 2*5 {
		t.Errorf("%v; want both ends of five messages in\n%s", err, text)
	}
	if text, err := os.ReadFile(html); err != nil || !strings.Contains(string(text), `class="timeline"`) {
		t.Errorf("%v; the page lacks a timeline", err)
	}

	parleyTrace(t).exits(1).complains("name one trace")
	parleyTrace(t, file, "--top", "0").exits(1).complains("--top is 0")
	parleyTrace(t, file, "--perfetto", file).exits(1).complains("would overwrite the input")
	parleyTrace(t, html).exits(1).complains("not a Parley trace")
}

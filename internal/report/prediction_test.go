package report

import (
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

func TestPredictionSaysWhoHadTheCores(t *testing.T) {
	for _, c := range []struct {
		cores int
		used  time.Duration // by each of two ranks, in a second
		on    replay.Case
		want  string
	}{
		{2, time.Second, replay.Case{}, ""},
		{2, time.Second / 4, replay.Case{}, "a core for at most 25%"},
		{1, time.Second / 2, replay.Case{}, "they still do"},
		{1, time.Second / 2, replay.Case{RanksPerHost: 2}, "In the prediction each rank has a core"},
	} {
		job := tracetest.Make(2, 2, func(rank int, s tracetest.Script) {
			s.Compute(time.Second)
			s.Used, s.Process = c.used, rank
		})
		job.Hosts[0].Cores = c.cores
		recording, err := replay.New(job)
		if err != nil {
			t.Fatal(err)
		}
		p := Prediction{Trace: job}
		if p.Study, err = recording.Study([]replay.Case{c.on}); err != nil {
			t.Fatal(err)
		}
		if notes := strings.Join(p.notes(), " "); !strings.Contains(notes, c.want) || strings.Contains(notes, "core") != (c.want != "") {
			t.Errorf("%+v: the notes are %q", c, notes)
		}
	}
}

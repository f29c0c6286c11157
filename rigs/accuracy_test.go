//go:build rigs && linux

package rigs

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/rig"
)

var (
	accuracyDir    = flag.String("accuracy", "", "the `folder` that bench/accuracy has prepared")
	accuracyRounds = flag.Int("accuracy.rounds", 3, "how often to make each run on the slow link")
)

// The links. A job over shared memory needs no rate.
const memory, slow, fast = "memory", "100mbit", "1gbit"

// A study runs programs on two ranks and predicts their times. It keeps what it
// measures in a folder, whose bin has parley and the programs.
type study struct {
	cluster
	dir string
}

func newStudy(t testing.TB, dir string) study {
	return study{cluster{rig.New(t, rig.Config{Hosts: 2, SSH: true}), t}, dir}
}

// parley returns the output of a command.
func (s study) parley(args string) string {
	cmd := s.Hosts[0].Command(s.dir+"/bin/parley", strings.Fields(args)...)
	cmd.Dir = s.dir
	return cmd.Exits(0).Stdout()
}

// measure returns what a command printed for a job over the link, and runs it
// only if the file of that name does not hold that yet.
func (s study) measure(file, link, command, args string) string {
	path := filepath.Join(s.dir, file)
	if out, err := os.ReadFile(path); err == nil {
		return string(out)
	}
	ranks := " -n 2 "
	if link != memory {
		ranks = " -H h1,h2 "
		for _, h := range s.Hosts {
			h.Shape(link)
		}
	}
	out := s.parley(command + ranks + args)
	if err := os.WriteFile(path, []byte(out), 0o644); err != nil {
		s.t.Fatal(err)
	}
	return out
}

// profile returns the name of the link's results.
func (s study) profile(link, tests string) string {
	s.measure(link+".json", link, "bench", tests+" --json -")
	return link + ".json"
}

// A trial is a run of a program, which prints its own seconds.
type trial struct {
	seconds float64
	trace   string
}

func (s study) try(program, link string, traced bool, round int) (x trial) {
	name, args := fmt.Sprintf("%s-%s-%d", filepath.Base(strings.ReplaceAll(program, " ", "/")), link, round), s.dir+"/bin/"+program
	if traced {
		x.trace = name + ".trace"
		name, args = x.trace, "--trace "+x.trace+" "+args
	}
	var err error
	if x.seconds, err = strconv.ParseFloat(strings.TrimSpace(s.measure(name+".time", link, "run", args)), 64); err != nil {
		s.t.Fatal(err)
	}
	return x
}

// predict returns a figure of parley predict.
func (s study) predict(args, metric string) float64 {
	var r report.Report
	if err := json.Unmarshal([]byte(s.parley("predict --json - "+args)), &r); err != nil {
		s.t.Fatal(err)
	}
	return r.Select("predict", metric)[0].Value
}

func TestPredictionOfAJobThatALinkHoldsBack(t *testing.T) {
	programs := []string{parley(t), build(t, "../bench/programs", runtime.GOARCH)}
	s := newStudy(t, "")
	s.dir = s.Dir
	mustRun(t, "install", append([]string{"-D", "-t", s.dir + "/bin"}, programs...)...)
	// A busy machine can slow the run or the measurement of the link, so a miss is tried again.
	var ratio float64
	for round := 0; round < 5 && math.Abs(ratio-1) > 0.3; round++ {
		os.Remove(filepath.Join(s.dir, slow+".json"))
		profile := s.profile(slow, "echo --quick --size 256KiB")
		ratio = s.predict(s.try("programs fft", memory, true, round).trace+" --machine "+profile, "time") / s.try("programs fft", slow, false, round).seconds
	}
	if t.Logf("the prediction is %.2f of the real time", ratio); math.Abs(ratio-1) > 0.3 {
		t.Error("that is too far off")
	}
}

// BenchmarkAccuracy prints a table of errors, and fails if they are beyond what the
// docs promise. Other work can only slow a run, so the fastest of each kind counts.
func BenchmarkAccuracy(b *testing.B) {
	const quickRuns = 3 // for each on the slow link, whose time varies least
	const tests = "echo exchange streaming overhead"
	const medianLimit, worstLimit, replayLimit = 5, 10, 3 // per cent
	if *accuracyDir == "" {
		b.Skip("run bench/accuracy")
	}
	var rows []string
	var errors, replays []float64
	for _, program := range []string{"programs lu", "programs fft", "programs cg", "histogram", "heat"} {
		name := strings.TrimPrefix(program, "programs ")
		b.Run(name, func(b *testing.B) {
			s := newStudy(b, *accuracyDir)
			type kind struct {
				link   string
				traced bool
			}
			best := map[kind]trial{}
			var fastRuns []float64
			for round := range quickRuns * *accuracyRounds {
				for _, k := range []kind{{memory, true}, {slow, false}, {slow, true}, {fast, false}, {fast, true}} {
					if k.link == slow && round%quickRuns != 0 {
						continue
					}
					x := s.try(program, k.link, k.traced, round)
					if round == 0 || x.seconds < best[k].seconds {
						best[k] = x
					}
					if k == (kind{fast, false}) {
						fastRuns = append(fastRuns, x.seconds)
					}
				}
			}
			slices.Sort(fastRuns)
			row := fmt.Sprintf("| `%s` | %.3f | %.3f | %.3f | %.0f%% |", name, best[kind{memory, true}].seconds, best[kind{slow, false}].seconds,
				fastRuns[0], 100*(fastRuns[len(fastRuns)/2]/fastRuns[0]-1))
			for _, way := range [][2]string{{memory, slow}, {memory, fast}, {slow, fast}} {
				predicted := s.predict(best[kind{way[0], true}].trace+" --machine "+s.profile(way[1], tests), "time")
				miss := 100 * (predicted/best[kind{way[1], false}].seconds - 1)
				row, errors = row+fmt.Sprintf(" %+.1f%% |", miss), append(errors, math.Abs(miss))
			}
			for _, link := range []string{memory, slow, fast} {
				trace := best[kind{link, true}].trace
				miss := 100 * (s.predict(trace, "replayed_time")/s.predict(trace, "recorded_time") - 1)
				row, replays = row+fmt.Sprintf(" %+.1f%% |", miss), append(replays, math.Abs(miss))
			}
			rows = append(rows, row)
		})
	}
	if rows == nil {
		return
	}
	slices.Sort(errors)
	median, worst, replay := errors[len(errors)/2], slices.Max(errors), slices.Max(replays)
	fmt.Printf("| Program | Memory, s | 100M, s | 1G, s | Noise | Memory to 100M | Memory to 1G | 100M to 1G | Replay: memory | 100M | 1G |\n"+
		"|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n%s\n\nPredictions: median error %.1f%%, worst %.1f%%. Replay: worst %.1f%%.\n",
		strings.Join(rows, "\n"), median, worst, replay)
	if median >= medianLimit || worst > worstLimit || replay > replayLimit {
		b.Errorf("want a median under %d%%, none over %d%%, and replay within %d%%", medianLimit, worstLimit, replayLimit)
	}
}

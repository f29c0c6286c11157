//go:build rigs && linux

package rigs

import (
	"runtime"
	"testing"

	"github.com/parley-mpi/parley/internal/rig"
)

func TestTheExamplesAreTracedAndPredictedOnThreeHosts(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Config{Hosts: 3})
	example := func(name string) string { return build(t, "../examples/"+name, runtime.GOARCH) }
	tool := func(args ...string) *rig.Cmd { return c.Hosts[0].Command("/tmp/parley", args...).Exits(0) }

	// The three hosts resume from a checkpoint of two ranks.
	heat := "-side 24 -checkpoint " + c.Dir + "/cube -steps "
	c.run("-n 2 " + example("heat") + " " + heat + "10").Exits(0)

	for _, job := range []struct{ name, args, result, call string }{
		{"train", "-hidden 256 -steps 10", "10 steps on 65536 weights took the loss", "Allreduce at main.go"},
		{"heat", heat + "30", "steps 10 to 30 on 24³ points are within", "Waitall at block.go"},
		{"sort", "-keys 100000", "100000 keys are in order", "Alltoallv at main.go"},
	} {
		c.run("-H h[1-3] --trace job.trace "+example(job.name)+" "+job.args).Exits(0).AwaitStdout(job.result, "(ranks: 3)")
		tool("trace", "job.trace", "--top", "100").AwaitStdout("3 ranks on 3 hosts", "Critical path", job.call)
		tool("predict", "job.trace", "--machine", "ethernet").AwaitStdout("Replay error", "Prediction: ethernet")
	}
}

//go:build rigs && linux

package rigs

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/rig"
)

func TestBenchOnAKnownLink(t *testing.T) {
	c := newCluster(t, rig.Config{Hosts: 2})
	bench := func(args string) *rig.Cmd {
		return c.Hosts[0].Command("/tmp/parley", strings.Fields("bench -H h1,h2 --plaintext --json - "+args)...)
	}
	measure := func(args string) *report.Report {
		var r report.Report
		if err := json.Unmarshal([]byte(bench(args).Exits(0).Stdout()), &r); err != nil {
			t.Fatal(err)
		}
		return &r
	}
	// filter has h2 apply one rule, and no earlier one, to the packets that reach it.
	filter := func(rule string) {
		c.Hosts[1].Command("nft", "flush ruleset; add table inet link; add chain inet link in { type filter hook input priority 0; }; add rule inet link in "+rule).Exits(0)
	}

	// The shared file has a name only where the hosts share a folder, and then not for long.
	folder := c.Dir + "/disk"
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if r := measure("disk --size 2MiB --dir " + folder); r.Select("disk", "read") == nil || r.Select("disk-shared", "read") == nil {
		t.Errorf("got %+v", r)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}

	filter("meta l4proto udp numgen inc mod 4 == 1 drop")
	bench("udp --quick").Exits(0).AwaitStdout(`"latency"`, "were lost", "bare UDP on eth0")
	filter("meta l4proto udp drop")
	bench("udp --quick").Exits(1).AwaitStderr("does not answer by UDP")

	// A virtual link checks no sums, so the damage reaches the program. It spares ssh, and the
	// short packets of handshakes.
	filter("tcp sport != 22 tcp dport != 22 meta length > 8000 @th,56000,8 set 0x55")
	for _, test := range []string{"echo", "exchange"} {
		bench(test + " --quick --size 128KiB").Exits(1).AwaitStderr("arrived damaged")
	}

	// The link is slow enough for the busiest machine to fill it. Of each frame's 1514 bytes, 1448 are data.
	filter("accept")
	for _, h := range c.Hosts {
		h.Command("tc", strings.Fields("qdisc replace dev eth0 root tbf rate 16mbit burst 3000 latency 200ms")...).Exits(0)
	}
	const want = 16e6 / 8 * 1448 / 1514
	for _, test := range []string{"echo", "tcp"} {
		// A machine that stands still can only lower a figure, so a low one is measured again.
		var got float64
		for tries := 0; tries < 5 && got < 0.85*want; tries++ {
			got = measure(test+" --quick --size 128KiB").Select(test, "bandwidth")[0].Value
		}
		if t.Logf("%s: %.0f B/s on a link of %.0f", test, got, want); got < 0.85*want || got > 1.25*want {
			t.Errorf("%s does not match the link", test)
		}
	}
}

//go:build rigs && linux

package rigs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/rig"
)

// BenchmarkLongMessages compares them with a bare TCP stream, on a link that is
// limited as a whole, and on one that limits each connection.
func BenchmarkLongMessages(b *testing.B) {
	whole := func(h *rig.Host) { h.Shape("100mbit") }
	for _, link := range []struct {
		name, flags string
		shape       func(*rig.Host)
		messages    int
	}{
		{"100Mbit", "--plaintext", whole, 16},
		{"100Mbit,encrypted", "", whole, 16},
		{"500MbitEachFlow", "--plaintext", limitFlows, 100},
	} {
		b.Run(link.name, func(b *testing.B) {
			c := newCluster(b, rig.Config{Hosts: 2})
			link.shape(c.Hosts[0])
			var parley, bare float64
			for b.Loop() {
				out := c.run(fmt.Sprint(link.flags, " -H h1,h2 /tmp/probe stream ", link.messages)).Exits(0).Stdout()
				_, rates, _ := strings.Cut(out, "\n")
				if _, err := fmt.Sscanf(rates, "parley %g bare %g", &parley, &bare); err != nil {
					b.Fatal(err, out)
				}
			}
			b.ReportMetric(parley, "Mbit/s")
			b.ReportMetric(bare, "bare-Mbit/s")
		})
	}
}

// limitFlows shapes what leaves the host, in classes that go by the source port.
func limitFlows(h *rig.Host) {
	batch := "qdisc add dev eth0 root handle 1: htb\n"
	for class := range 128 {
		batch += fmt.Sprintf("class add dev eth0 parent 1: classid 1:%x htb rate 500mbit burst 128k cburst 128k quantum 60000\n", class+1)
		batch += fmt.Sprintf("filter add dev eth0 parent 1: prio 1 u32 match ip sport %d 0xfe flowid 1:%x\n", 2*class, class+1)
	}
	tc := h.Command("tc", "-batch", "-")
	tc.Stdin = strings.NewReader(batch)
	tc.Exits(0)
}

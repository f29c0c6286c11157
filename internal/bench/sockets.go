package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/bench/bare"
	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/wireup"
	"github.com/parley-mpi/parley/mpi"
)

const udpTime, tcpTime = 800 * time.Millisecond, 2 * time.Second

func init() {
	register("udp", test{
		group: communication, minRanks: 2, uses: 2, standard: udpTime,
		summary: "the latency of bare UDP, to another host if there is one",
		size:    "the datagram (default 8)",
		prepare: socketTest{"udp", udpTime, bare.MinDatagram, bare.MinDatagram, bare.MaxDatagram, measureUDP}.prepare,
	})
	register("tcp", test{
		group: communication, minRanks: 2, uses: 2, standard: tcpTime,
		summary: "the bandwidth of a bare TCP stream, to another host if there is one",
		size:    "each write (default 128KiB)",
		prepare: socketTest{"tcp", tcpTime, 128 << 10, minMessage, maxMessage, measureTCP}.prepare,
	})
}

func measureUDP(link *bare.Link, size int, duration time.Duration, results row) error {
	echoes, err := link.Echo(size, duration)
	if err != nil || echoes.Seconds == nil {
		return err
	}
	oneWay := halved(echoes.Seconds)
	results.addValue("latency", slices.Min(oneWay), oneWay, "s")
	results.add("time", oneWay, "s")
	if echoes.Lost > 0 {
		results.report.Notef("Of %d UDP datagrams, %d were lost or came back late.", len(oneWay)+echoes.Lost, echoes.Lost)
	}
	return nil
}

func measureTCP(link *bare.Link, size int, duration time.Duration, results row) error {
	flow, err := link.Stream(size, duration)
	if err == nil && flow.Rates != nil {
		results.addValue("bandwidth", float64(flow.Bytes)/flow.Seconds, flow.Rates, "B/s")
	}
	return err
}

// A socketTest measures between rank 0 and the first rank on another host, or else rank 1.
type socketTest struct {
	name               string
	duration           time.Duration
	usual, least, most int // sizes
	measure            func(link *bare.Link, size int, duration time.Duration, results row) error
}

func (t socketTest) prepare(config Config, _ int) (measurement, error) {
	size, err := config.bytes(t.usual, t.least, t.most)
	return config.holding(2, size, func(world *mpi.Comm, r *report.Report) error {
		hosts, err := hostNames(world)
		if err != nil {
			return err
		}
		remote := slices.IndexFunc(hosts, func(host string) bool { return host != hosts[0] })
		var hindrance string
		err = between(world, max(remote, server), func(pair *mpi.Comm) error {
			err := t.run(pair, remote > 0, size, config, r)
			if errors.Is(err, bare.ErrUnreachable) {
				hindrance, err = err.Error(), nil
			}
			return err
		})
		if err != nil {
			return err
		}
		if hindrance, err = mpi.BcastValue(world, hindrance, 0); err != nil || hindrance == "" {
			return err
		}
		return obstacle{fmt.Errorf("%s; a firewall may be in the way, or --iface may choose a better network", hindrance)}
	}), err
}

func (t socketTest) run(pair *mpi.Comm, remote bool, size int, config Config, r *report.Report) error {
	settings, err := wireup.ReadSettings()
	if err != nil {
		return err
	}
	iface := "127.0.0.1/32"
	if remote {
		iface = cmp.Or(settings.Interface, pair.Network().Interface)
	}
	addresses, err := connect.Addresses(iface)
	if err != nil {
		return err
	}
	link, err := bare.Connect(pair, addresses[0].IP, settings.SilenceTimeout)
	if err != nil {
		return err
	}
	defer link.Close()
	path := fmt.Sprintf("bare %s on %s", strings.ToUpper(t.name), addresses[0].Interface)
	return t.measure(link, size, config.duration(t.duration), row{r, t.name, report.Params{"bytes": size}, path})
}

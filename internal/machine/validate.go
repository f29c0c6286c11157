package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// These limits are far beyond any machine, and keep sums and products finite.
const (
	maxSeconds       = 1e6
	minRate, maxRate = 1 / maxSeconds, 1e30
	maxPieces        = 256
	maxDimensions    = 8
)

// Validate says what makes the profile impossible, in the terms of its file.
func (m *Machine) Validate() error {
	err := cmp.Or(rate("flop_rate", m.FlopRate), count("ranks_per_host", m.RanksPerHost, 1, maxHosts), count("hosts", m.Hosts, 0, maxHosts))
	return cmp.Or(err, within("topology", m.Topology.validate()), within("network", m.Network.validate()), within("memory", m.Memory.validate()))
}

func (l *Link) validate() error {
	if len(l.Pieces) == 0 || len(l.Pieces) > maxPieces {
		return fmt.Errorf("there are %d pieces: want 1 to %d", len(l.Pieces), maxPieces)
	}
	for i, p := range l.Pieces {
		err := cmp.Or(duration("alpha", p.Alpha), duration("beta", p.Beta), duration("overhead", p.Overhead))
		if i == 0 && p.From != 0 {
			err = fmt.Errorf("from_bytes is %d: the first piece must start at 0", p.From)
		} else if i > 0 && p.From <= l.Pieces[i-1].From {
			err = fmt.Errorf("from_bytes is %d, after %d: pieces must be in order of size", p.From, l.Pieces[i-1].From)
		}
		if err != nil {
			return within(fmt.Sprint("piece ", i+1), err)
		}
	}
	switch err := cmp.Or(
		duration("gamma", l.Gamma), duration("overhead", l.Overhead), duration("byte_overhead", l.ByteOverhead),
		duration("sender_overhead", l.SenderOverhead), rate("rate", l.Rate), rate("duplex_rate", l.DuplexRate), count("channels", l.Channels, 0, 1<<16),
		count("eager_bytes", l.Eager, 0, Unlimited), count("buffer_bytes", l.Buffer, 0, Unlimited), count("packet_bytes", l.Packet, 0, Unlimited),
		count("burst_bytes", l.Burst, 0, Unlimited), count("header_bytes", l.Header, 0, Unlimited),
	); {
	case err != nil:
		return err
	case l.Overhead > l.Latency():
		return fmt.Errorf("overhead is %g s, which is more than the whole latency of %g s", l.Overhead, l.Latency())
	case l.Burst > 0 && l.Rate == 0:
		return errors.New("burst_bytes needs the rate at which its bucket fills")
	case l.Header > l.Burst:
		return errors.New("header_bytes must fit in burst_bytes")
	case l.DuplexRate > 0 && l.DuplexRate < l.Rate:
		return errors.New("duplex_rate is that of both directions together, and cannot be less than rate")
	}
	return nil
}

func (t Topology) validate() error {
	kinds := []Kind{Switch, Hypercube, Mesh, Torus, FatTree, Bus, TokenRing, HLAN}
	switch {
	case t.Kind != "" && !slices.Contains(kinds, t.Kind):
		return fmt.Errorf("the kind %q is none of %v", t.Kind, kinds)
	case t.Kind != Mesh && t.Kind != Torus && (len(t.Sides) > 0 || t.Dimensions != 0):
		return errors.New("only a mesh or a torus has sides and dimensions")
	case t.Kind != FatTree && (t.Arity != 0 || t.Taper != 0):
		return errors.New("only a fat-tree has an arity and a taper")
	case len(t.Sides) > 0 && t.Dimensions != 0 && t.Dimensions != len(t.Sides):
		return fmt.Errorf("there are %d sides for %d dimensions", len(t.Sides), t.Dimensions)
	case t.Arity != 0 && t.Arity < 2:
		return fmt.Errorf("arity is %d: want 2 or more", t.Arity)
	}
	for _, side := range t.Sides {
		if err := count("a side", side, 1, maxHosts); err != nil {
			return err
		}
	}
	if t.room() > maxHosts {
		return fmt.Errorf("the sides make more than %d hosts", maxHosts)
	}
	return cmp.Or(count("the number of sides", len(t.Sides), 0, maxDimensions), count("dimensions", t.Dimensions, 0, maxDimensions),
		count("arity", t.Arity, 0, maxHosts), count("taper", t.Taper, 0, maxHosts))
}

func duration(name string, x float64) error {
	if x >= 0 && x <= maxSeconds {
		return nil
	}
	return fmt.Errorf("%s is %g: want a time from 0 to %g s", name, x, maxSeconds)
}

// rate lets 0 pass, which means that there is none.
func rate(name string, x float64) error {
	if x == 0 || x >= minRate && x <= maxRate {
		return nil
	}
	return fmt.Errorf("%s is %g: want a rate from %g to %g a second", name, x, minRate, maxRate)
}

func count[T int | int64](name string, n, least, most T) error {
	switch {
	case n < least:
		return fmt.Errorf("%s is %d: want %d or more", name, n, least)
	case n > most:
		return fmt.Errorf("%s is %d: want at most %d", name, n, most)
	}
	return nil
}

func within(part string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", part, err)
}

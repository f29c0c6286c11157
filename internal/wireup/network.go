package wireup

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/parley-mpi/parley/internal/connect"
)

// A Network is what a rank needs to reach those on other hosts.
type Network struct {
	Party *connect.Party
	// Listener is where peers call this rank. The transport takes it over.
	Listener *connect.Listener
	// Lookup returns the name of a rank's host, and the addresses at which the
	// rank listens. It is safe for concurrent use.
	Lookup func(ctx context.Context, rank int) (host string, addresses []string, err error)
	// Plaintext says that messages go unencrypted. It is the same on every rank.
	Plaintext bool
	// Interface names the interface that peers try first.
	Interface string
}

// openNetwork starts to listen for the rank's peers, and tells them where.
func (l *link) openNetwork(rank int, key connect.Key, settings Settings, oneMachine bool) (*Network, error) {
	iface := settings.Interface
	if iface == "" && oneMachine {
		iface = "127.0.0.1/32"
	}
	port, err := openPort(iface)
	if err != nil {
		return nil, err
	}
	l.publish(port.addresses)
	party := connect.NewParty(key, rank, settings.SilenceTimeout)
	return &Network{
		Party: party, Listener: party.Listen(port), Lookup: l.lookup,
		Plaintext: settings.Plaintext, Interface: port.iface,
	}, nil
}

// A port is a TCP listener, with the addresses at which others can call it.
type port struct {
	net.Listener
	addresses []string // the best first
	iface     string   // of the first
}

// OpenPort listens as a rank does, and returns the addresses at which others can call.
func OpenPort(iface string) (net.Listener, []string, error) {
	p, err := openPort(iface)
	if err != nil {
		return nil, nil, err
	}
	return p, p.addresses, nil
}

// openPort listens on the given interface or network alone, or else on all.
func openPort(iface string) (*port, error) {
	addresses, err := connect.Addresses(iface)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", hostName(), err)
	}
	bind := ""
	if iface != "" {
		addresses, bind = addresses[:1], addresses[0].IP.String()
	} else if !addresses[0].IP.IsLoopback() { // which on another machine leads elsewhere
		addresses = slices.DeleteFunc(addresses, func(a connect.Address) bool { return a.IP.IsLoopback() })
	}
	listener, err := listenTCP(net.JoinHostPort(bind, "0"))
	if err != nil {
		return nil, err
	}
	p := &port{Listener: listener, iface: addresses[0].Interface}
	for _, a := range addresses {
		p.addresses = append(p.addresses, netip.AddrPortFrom(a.IP, uint16(listener.Addr().(*net.TCPAddr).Port)).String())
	}
	return p, nil
}

// listenTCP listens without Multipath TCP, which is Go's default. Its sockets
// refuse the option that bounds the wait for a silent host.
func listenTCP(address string) (net.Listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	return config.Listen(context.Background(), "tcp", address)
}

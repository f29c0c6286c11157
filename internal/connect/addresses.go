package connect

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// An Address is one at which this host can be called.
type Address struct {
	Interface string
	IP        netip.Addr
}

// Addresses returns those of the interface or network that iface names, such as
// "eth0" or "10.1.0.0/16". For an empty iface it returns all: those of the
// fastest links first, and the loopback's last.
func Addresses(iface string) ([]Address, error) {
	network, err := netip.ParsePrefix(iface)
	if err != nil && strings.Contains(iface, "/") {
		return nil, fmt.Errorf("%q is no interface's name, and no network such as 10.1.0.0/16", iface)
	}
	all, err := allAddresses()
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(a Address) bool {
		return iface != "" && a.Interface != iface && !network.Contains(a.IP)
	})
	if len(chosen) == 0 {
		var choices []string
		for _, a := range all {
			choices = append(choices, fmt.Sprintf("%s (%s)", a.Interface, a.IP))
		}
		return nil, fmt.Errorf("this host has no address on %s, only %s", cmp.Or(iface, "any interface"), cmp.Or(strings.Join(choices, ", "), "none"))
	}
	return chosen, nil
}

func allAddresses() ([]Address, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var all []Address
	merits := make(map[string]int)
	for _, i := range interfaces {
		if i.Flags&net.FlagUp == 0 {
			continue
		}
		networks, err := i.Addrs()
		if err != nil {
			return nil, err
		}
		merits[i.Name] = merit(i)
		for _, n := range networks {
			// A link-local IPv6 address means nothing without the caller's name for the link.
			if prefix, err := netip.ParsePrefix(n.String()); err == nil && (prefix.Addr().Is4() || !prefix.Addr().IsLinkLocalUnicast()) {
				all = append(all, Address{i.Name, prefix.Addr()})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Address) int {
		return cmp.Or(merits[b.Interface]-merits[a.Interface], a.IP.BitLen()-b.IP.BitLen())
	})
	return all, nil
}

// merit orders interfaces. Hardware goes by its speed, where Linux tells it;
// virtual links, such as a container's bridge, claim speeds that mean nothing.
func merit(i net.Interface) int {
	if i.Flags&net.FlagLoopback != 0 {
		return -1
	}
	if megabits, hardware := LinkSpeed(i.Name); hardware {
		return max(megabits, 1)
	}
	return 0
}

// LinkSpeed returns an interface's speed in Mbit/s, or 0 where Linux does not tell
// it, and whether hardware has negotiated it.
func LinkSpeed(iface string) (megabits int, hardware bool) {
	folder := "/sys/class/net/" + iface
	_, device := os.Stat(folder + "/device")
	_, bond := os.Stat(folder + "/bonding")
	text, _ := os.ReadFile(folder + "/speed")
	megabits, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	return max(megabits, 0), device == nil || bond == nil
}

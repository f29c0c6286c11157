package rig

import "fmt"

// Cut silently drops all packets between the two hosts, until heal is called.
func (r *Rig) Cut(a, b *Host) (heal func()) {
	r.t.Helper()
	Need(r.t, "nft")
	drop := func(at, from *Host) {
		at.inside.configure(fmt.Sprintf(`nft 'add table inet %[1]s
			add chain inet %[1]s input { type filter hook input priority 0; }
			add rule inet %[1]s input ip saddr %[2]s drop'`, from.Name, from.Address))
	}
	drop(a, b)
	drop(b, a)
	return func() {
		a.inside.configure("nft delete table inet " + b.Name)
		b.inside.configure("nft delete table inet " + a.Name)
	}
}

// Unplug makes the host silent to all others, until plugIn is called.
func (h *Host) Unplug() (plugIn func()) {
	h.rig.t.Helper()
	h.rig.bridge.configure("ip link set " + h.Name + " nomaster")
	return func() { h.rig.bridge.configure("ip link set " + h.Name + " master br0") }
}

const shape = "tc qdisc replace dev %s root tbf rate %s burst 32kb latency 50ms"

// Shape limits the host's link to a rate such as "100mbit", in each direction.
func (h *Host) Shape(rate string) {
	h.rig.t.Helper()
	h.inside.configure(fmt.Sprintf(shape, "eth0", rate))
	h.rig.bridge.configure(fmt.Sprintf(shape, h.Name, rate))
}

// ShapeTo limits only what the host sends to one other.
func (h *Host) ShapeTo(other *Host, rate string) {
	h.rig.t.Helper()
	h.inside.configure("tc qdisc replace dev eth0 root handle 1: htb",
		"tc class add dev eth0 parent 1: classid 1:1 htb quantum 60000 rate "+rate,
		"tc filter add dev eth0 parent 1: prio 1 u32 match ip dst "+other.Address+" flowid 1:1")
}

// AddRack moves the hosts to a second bridge, whose uplink to the first has the
// given rate in each direction.
func (r *Rig) AddRack(rate string, hosts ...*Host) {
	r.t.Helper()
	r.bridge.configure("ip link add br1 up type bridge", "ip link add up0 up master br0 type veth peer name up1",
		"ip link set up1 up master br1", fmt.Sprintf(shape, "up0", rate), fmt.Sprintf(shape, "up1", rate))
	for _, h := range hosts {
		r.bridge.configure("ip link set " + h.Name + " master br1")
	}
}

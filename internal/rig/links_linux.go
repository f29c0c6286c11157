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

// Shape limits the host's link to a rate such as "100mbit", in each direction.
func (h *Host) Shape(rate string) {
	h.rig.t.Helper()
	const shape = "tc qdisc replace dev %s root tbf rate %s burst 32kb latency 50ms"
	h.inside.configure(fmt.Sprintf(shape, "eth0", rate))
	h.rig.bridge.configure(fmt.Sprintf(shape, h.Name, rate))
}

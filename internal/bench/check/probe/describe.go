package probe

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/cpu"
	gopsdisk "github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/wireup"
)

// describe returns what the system tells of this host. What it does not tell stays empty.
func describe(dir string) *judge.Host {
	h := &judge.Host{CPU: node.CPUName(), Cores: wireup.UsableCores()}
	h.Name, _ = os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	h.Machine = strings.TrimSpace(string(boot))
	h.CPUs, _ = cpu.Counts(true)
	if memory, err := mem.VirtualMemory(); err == nil {
		h.Memory = int64(memory.Total)
	}
	if usage, err := gopsdisk.Usage(dir); err == nil {
		// Disks of one kind and size are most likely of one model.
		h.Disk = fmt.Sprint(usage.Fstype, ", ", humanize.Bytes(usage.Total))
		h.Diskless = usage.Fstype == "tmpfs" || usage.Fstype == "ramfs"
	}
	return h
}

// nicOf returns the interface that has the address.
func nicOf(ip net.IP) judge.NIC {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		if slices.ContainsFunc(addresses, func(a net.Addr) bool { network, ok := a.(*net.IPNet); return ok && network.IP.Equal(ip) }) {
			megabits, hardware := connect.LinkSpeed(i.Name)
			return judge.NIC{Name: i.Name, MTU: i.MTU, Speed: float64(megabits) * 1e6 / 8, Virtual: !hardware}
		}
	}
	return judge.NIC{}
}

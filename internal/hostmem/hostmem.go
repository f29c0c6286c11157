// Package hostmem says how much memory a job can take on this host.
package hostmem

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
)

// Available returns the bytes that can be allocated without swapping, or the limit
// of this process's control group if that is less.
func Available() (int, error) {
	host, err := mem.VirtualMemory()
	if err != nil {
		return 0, err
	}
	if limit, err := memlimit.FromCgroup(); err == nil { // otherwise there is none
		return int(min(host.Available, limit)), nil
	}
	return int(host.Available), nil
}

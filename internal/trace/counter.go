//go:build (amd64 || arm64) && linux

package trace

import (
	"bytes"
	"os"
)

// counter reads the time-stamp counter on amd64, and the virtual counter on arm64.
func counter() int64

// counterIsSteady reports whether the kernel keeps its own time by the counter,
// which it does only if that runs at one rate and agrees among the cores.
func counterIsSteady() bool {
	source, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	name := string(bytes.TrimSpace(source))
	return name == "tsc" || name == "arch_sys_counter"
}

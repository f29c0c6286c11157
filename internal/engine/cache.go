package engine

import (
	"fmt"
	"os"
)

// usualCache stands in for a cache whose size is unknown.
const usualCache = 1 << 20

// CoreCache returns the size of a core's second-level cache, or 0 if that is unknown.
func CoreCache() int {
	var kib int
	text, _ := os.ReadFile("/sys/devices/system/cpu/cpu0/cache/index2/size")
	_, _ = fmt.Sscanf(string(text), "%dK", &kib)
	return kib << 10
}

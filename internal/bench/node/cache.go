package node

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// AssumedCache stands for a last-level cache whose size the system does not tell.
const AssumedCache = 64 << 20

// A Cache describes a host's last-level caches.
type Cache struct {
	Bytes int // of one
	Count int
	Known bool // otherwise one of AssumedCache bytes is assumed
}

// LastCache returns what Linux says of this host's last-level caches.
func LastCache() Cache { return readCache(os.DirFS("/sys/devices/system/cpu")) }

func readCache(cpus fs.FS) Cache {
	read := func(dir, name string) string {
		text, _ := fs.ReadFile(cpus, path.Join(dir, name)) // an absent file gives no size
		return strings.TrimSpace(string(text))
	}
	dirs, _ := fs.Glob(cpus, "cpu[0-9]*/cache/index[0-9]*") // the pattern is sound
	largest, sharers := 0, map[string]bool{}
	for _, dir := range dirs {
		kibibytes, _ := strconv.Atoi(strings.TrimSuffix(read(dir, "size"), "K"))
		if kibibytes > largest {
			largest = kibibytes
			clear(sharers)
		}
		if kibibytes == largest {
			sharers[read(dir, "shared_cpu_list")] = true
		}
	}
	if largest == 0 {
		return Cache{Bytes: AssumedCache, Count: 1}
	}
	return Cache{Bytes: largest << 10, Count: len(sharers), Known: true}
}

// Beyond returns the bytes that each of so many ranks on the host must go through, if together
// they are to use four times the caches that they can reach.
func (c Cache) Beyond(ranks int) int { return (4*c.Bytes*min(ranks, c.Count) + ranks - 1) / ranks }

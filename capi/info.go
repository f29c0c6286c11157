package capi

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

// An info is a list of keys and values. A nil one can be read, and is empty.
type info struct {
	object
	mu     sync.Mutex
	keys   []string // in the order of their arrival
	values map[string]string
}

var infos = table[info, *info]{kind: kind{abi.INFO_NULL, abi.ERR_INFO}}

func init() { infos.define(abi.INFO_ENV, environmentInfo()) }

// newInfo takes keys and values in turn.
func newInfo(pairs ...string) *info {
	i := new(info)
	for pair := range slices.Chunk(pairs, 2) {
		i.set(pair[0], pair[1])
	}
	return i
}

func (i *info) get(key string) (value string, found bool) {
	if i == nil {
		return "", false
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	value, found = i.values[key]
	return value, found
}

func (i *info) is(key, value string) bool {
	actual, _ := i.get(key)
	return actual == value
}

// number returns the value of a key, or 0 if that is no number.
func (i *info) number(key string) int {
	value, _ := i.get(key)
	n, _ := strconv.Atoi(strings.TrimSpace(value))
	return n
}

func (i *info) set(key, value string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if _, found := i.values[key]; !found {
		i.keys = append(i.keys, key)
	}
	if i.values == nil {
		i.values = make(map[string]string)
	}
	i.values[key] = value
}

func (i *info) list() []string {
	if i == nil {
		return nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.keys)
}

func (i *info) clone() *info {
	clone := new(info)
	for _, key := range i.list() {
		value, _ := i.get(key)
		clone.set(key, value)
	}
	return clone
}

// inUse returns what the program is told of an object with these hints.
func (i *info) inUse() *info {
	hints := i.clone()
	hints.set("mpi_memory_alloc_kinds", "mpi,system")
	return hints
}

// update takes from hints the values of the keys that i has.
func (i *info) update(hints *info) {
	for _, key := range i.list() {
		if value, found := hints.get(key); found {
			i.set(key, value)
		}
	}
}

func environmentInfo() *info {
	i := newInfo("arch", runtime.GOARCH)
	if len(os.Args) > 0 {
		i.set("command", os.Args[0])
		i.set("argv", strings.Join(os.Args[1:], " "))
	}
	return i
}

func checkKey(key string) error {
	if key == "" || len(key) >= abi.MAX_INFO_KEY {
		return errorf(abi.ERR_INFO_KEY, "it has %d characters, not 1 to %d", len(key), abi.MAX_INFO_KEY-1)
	}
	return nil
}

func mpiInfoCreate() (*info, error)       { return new(info), nil }
func mpiInfoCreateEnv(int) (*info, error) { return environmentInfo(), nil }
func mpiInfoDup(i *info) (*info, error)   { return i.clone(), nil }
func mpiInfoGetNkeys(i *info) (int, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return len(i.keys), nil
}

func mpiInfoFree(i *info) (*info, error) {
	if i.handle == abi.INFO_ENV {
		return i, errorf(abi.ERR_INFO, "MPI_INFO_ENV cannot be freed")
	}
	infos.free(i)
	return nil, nil
}

func mpiInfoSet(i *info, key, value string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	if len(value) > abi.MAX_INFO_VAL {
		return errorf(abi.ERR_INFO_VALUE, "it has %d characters, and the limit is %d", len(value), abi.MAX_INFO_VAL)
	}
	i.set(key, value)
	return nil
}

func mpiInfoDelete(i *info, key string) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	n := slices.Index(i.keys, key)
	if n < 0 {
		return errorf(abi.ERR_INFO_NOKEY, "%q", key)
	}
	i.keys = slices.Delete(i.keys, n, n+1)
	delete(i.values, key)
	return nil
}

func mpiInfoGet(i *info, key string, length int, out text) (bool, error) {
	_, found, err := mpiInfoGetString(i, key, length+1, out)
	return found, err
}

func mpiInfoGetString(i *info, key string, room int, out text) (needed int, found bool, err error) {
	if room < 0 {
		return room, false, errorf(abi.ERR_ARG, "the length is negative")
	}
	value, found := i.get(key)
	if !found {
		return room, false, checkKey(key)
	}
	out.put(value, room)
	return len(value) + 1, true, nil
}

func mpiInfoGetValuelen(i *info, key string, length int) (int, bool, error) {
	value, found := i.get(key)
	if !found {
		return length, false, checkKey(key)
	}
	return len(value), true, nil
}

func mpiInfoGetNthkey(i *info, n int, out text) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if uint(n) >= uint(len(i.keys)) {
		return errorf(abi.ERR_ARG, "there is no key %d among %d", n, len(i.keys))
	}
	out.put(i.keys[n], abi.MAX_INFO_KEY)
	return nil
}

//go:build !portable

package wireup

import (
	"errors"
	"os"
)

// spoolMemory holds the spools of a machine's ranks, and outlives those.
type spoolMemory struct {
	file  *os.File
	bytes []byte
}

func newSpoolMemory(size int) (m *spoolMemory, err error) {
	m = new(spoolMemory)
	if m.file, err = newMemory(); err != nil {
		return nil, err
	}
	if err = m.file.Truncate(int64(size)); err == nil {
		m.bytes, err = mapFile(m.file, size)
	}
	if err != nil {
		m.file.Close()
	}
	return m, err
}

func (m *spoolMemory) offer() message { return message{memory: m.file} }

func (m *spoolMemory) release() {
	unmapFile(m.bytes)
	m.file.Close()
}

// mapSpools maps what has been offered, for the rest of the process's life.
func mapSpools(offer message, size int) ([]byte, error) {
	if offer.memory == nil {
		return nil, errors.New("it did not arrive: is the limit on open files too low?")
	}
	defer offer.memory.Close()
	return mapFile(offer.memory, size)
}

//go:build !linux || portable

package wireup

import "os"

// spoolMemory holds the spools of a machine's ranks, and outlives those. Here it
// is a temporary file.
type spoolMemory struct {
	path  string
	bytes []byte
}

func newSpoolMemory(size int) (*spoolMemory, error) {
	file, err := os.CreateTemp("", "parley-spools")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m := &spoolMemory{path: file.Name()}
	if err = file.Truncate(int64(size)); err == nil {
		m.bytes, err = mapFile(file, size)
	}
	if err != nil {
		os.Remove(m.path)
	}
	return m, err
}

func (m *spoolMemory) offer() message { return message{text: m.path} }

func (m *spoolMemory) release() {
	unmapFile(m.bytes)
	os.Remove(m.path)
}

// mapSpools maps what has been offered, for the rest of the process's life.
func mapSpools(offer message, size int) ([]byte, error) {
	file, err := os.OpenFile(offer.text, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return mapFile(file, size)
}

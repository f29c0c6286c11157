// Package hostfile reads a launcher's files. It is apart from package hostlist so
// that ranks, which read none, do not carry the text decoders.
package hostfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parley-mpi/parley/internal/hostlist"
)

const maxBytes = 4 << 20

// Read returns the hosts in a file, in the order of their first mention.
func Read(path string) ([]hostlist.Host, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return hostlist.ParseFile(path, text)
}

// ReadText returns what a file of a few lines says, decoded as its byte order mark asks.
func ReadText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if len(text) > maxBytes {
		return "", fmt.Errorf("%s is too long: it can have at most %d MiB", path, maxBytes>>20)
	}
	return string(text), err
}

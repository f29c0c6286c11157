package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parley-mpi/parley/internal/machine"
)

// maxFileSize leaves room for every pair of a thousand hosts.
const maxFileSize = 256 << 20

// readRuns reads a file of Parley's JSON or of OSU's output. The path "-" is standard input.
func readRuns(path, name string) ([]*Report, error) {
	file := os.Stdin
	if path != stdio {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	runs, err := read(file, name)
	if p, ok := errors.AsType[profileError](err); ok {
		err = profileError{path, p.text}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return runs, nil
}

// read returns one run or more. The name stands for a host that the input does not give.
func read(input io.Reader, name string) ([]*Report, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	switch start := bytes.TrimSpace(text); {
	case err != nil:
		return nil, err
	case len(text) > maxFileSize:
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case start[0] == '{':
		r, err := parseJSON(text)
		if err != nil && machine.IsProfile(text) {
			return nil, profileError{text: text}
		} else if err != nil {
			return nil, err
		}
		if r.Machine.Host == "" {
			r.Machine.Host = name
		}
		return []*Report{r}, nil
	}
	return parseOSU(string(text), name)
}

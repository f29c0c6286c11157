package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/moby/sys/atomicwriter"
)

const fileMode = 0o644

// writeJSON writes the report as one JSON object.
func (r *Report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// save writes the report to a JSON file, whole or not at all.
func (r *Report) save(path string) error {
	var text bytes.Buffer
	if err := r.writeJSON(&text); err != nil {
		return err
	}
	return saveError(path, atomicwriter.WriteFile(path, text.Bytes(), fileMode))
}

// canSave returns the error that save would meet in creating path, and leaves the path as it is.
func canSave(path string) error {
	file, err := atomicwriter.New(path, fileMode)
	if err == nil {
		err = file.Close() // with nothing written, this discards the temporary file
	}
	return saveError(path, err)
}

func saveError(path string, err error) error {
	if err != nil {
		return fmt.Errorf("cannot save results as %q: %w", path, err)
	}
	return nil
}

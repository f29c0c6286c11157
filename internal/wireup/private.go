package wireup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// makePrivateFolder makes a folder that only the user can enter, or checks that
// an existing one is such.
func makePrivateFolder(path string) error {
	if err := os.Mkdir(path, 0o700); err != nil && !os.IsExist(err) {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && !isPrivate(info) {
		err = fmt.Errorf("%s must belong to you and be closed to others, as after chmod 700", path)
	}
	return err
}

func readPrivateFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case !isPrivate(info):
		return nil, fmt.Errorf("%s must belong to you and be closed to others, as after chmod 600", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxText))
}

// writePrivateFile writes a file under another name, and has publish give it its own.
func writePrivateFile(path string, content []byte, publish func(from, to string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), path)
}

package main

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"io"
	"maps"
	"path"
	"slices"
	"time"
)

// An archive unpacks into one folder. Its files are in order, have one date and no owner,
// so that nothing in it depends on who packed it, or when.
type archive struct {
	folder string
	date   time.Time
	files  contents
}

func (a archive) writeTar(out io.Writer) error {
	compressor := gzip.NewWriter(out)
	w := tar.NewWriter(compressor)
	err := a.writeFiles(func(name string, f file) (io.Writer, error) {
		return w, w.WriteHeader(&tar.Header{Name: name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: a.date})
	})
	return cmp.Or(err, w.Close(), compressor.Close())
}

func (a archive) writeZip(out io.Writer) error {
	w := zip.NewWriter(out)
	err := a.writeFiles(func(name string, f file) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: a.date}
		header.SetMode(f.mode)
		return w.CreateHeader(header)
	})
	return cmp.Or(err, w.Close())
}

func (a archive) writeFiles(create func(name string, f file) (io.Writer, error)) error {
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		w, err := create(path.Join(a.folder, name), a.files[name])
		if err != nil {
			return err
		}
		if _, err := w.Write(a.files[name].data); err != nil {
			return err
		}
	}
	return nil
}

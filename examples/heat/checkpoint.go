package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/parley-mpi/parley/mpi"
)

// A checkpoint is this header and then the cube by rows, so it shows nothing of the ranks that wrote it.
type header struct{ Side, Step int64 }

const headerBytes = 16

// save writes a checkpoint. The file takes its name only when all of it is on the disk, so a job that
// dies meanwhile leaves the last one as it was. It is collective.
func (b *block) save(name string) error {
	partial := name + ".partial"
	f, err := b.grid.OpenFile(partial, mpi.ModeWriteOnly|mpi.ModeCreate)
	if err != nil {
		return err
	}
	err = errors.Join(b.write(f), f.Close())
	if b.grid.Rank() == 0 {
		if err == nil {
			err = os.Rename(partial, name)
		}
		if err != nil {
			err = errors.Join(err, os.Remove(partial))
		}
	}
	// All learn the outcome, and none opens the next partial file before this one has gone.
	saved, bcastErr := mpi.BcastValue(b.grid, err == nil, 0)
	if !saved {
		return cmp.Or(err, bcastErr, fmt.Errorf("rank 0 could not save %s", name))
	}
	return nil
}

func (b *block) write(f *mpi.File) error {
	if err := f.SetSize(b.fileBytes()); err != nil {
		return err
	}
	var head []header
	if b.grid.Rank() == 0 {
		head = []header{{int64(b.side), int64(b.step)}}
	}
	if _, err := mpi.WriteAtAll(f, 0, head); err != nil {
		return err
	}
	if err := b.transfer(f, f.WriteAll); err != nil {
		return err
	}
	return f.Sync()
}

// load reads a checkpoint. It is collective.
func (b *block) load(name string) (err error) {
	f, err := b.grid.OpenFile(name, mpi.ModeReadOnly)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	head := make([]header, 1)
	if _, err := mpi.ReadAtAll(f, 0, head); err != nil {
		return err
	}
	bytes, err := f.Size()
	if err != nil {
		return err
	}
	if head[0].Side != int64(b.side) || bytes != b.fileBytes() {
		return fmt.Errorf("%s is not a checkpoint of %d³ points", name, b.side)
	}
	b.step = int(head[0].Step)
	return b.transfer(f, f.ReadAll)
}

// transfer reads or writes the block, without its halo, at its place in the file's cube.
func (b *block) transfer(f *mpi.File, access func(mpi.Buffer) (mpi.Status, error)) error {
	place := mpi.Subarray([]int{b.side, b.side, b.side}, b.size[:], b.start[:], mpi.RowMajor)
	if err := f.SetView(headerBytes, mpi.TypeOf[float64](), place, mpi.Native); err != nil {
		return err
	}
	_, err := access(mpi.View(b.u, b.box(point{1, 1, 1}, b.size)))
	return err
}

func (b *block) fileBytes() int { return headerBytes + 8*b.side*b.side*b.side }

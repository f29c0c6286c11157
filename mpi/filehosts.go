package mpi

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/parley-mpi/parley/internal/fileio"
)

// explainAbsence adds the likely cause to the error of a rank that cannot find
// the file which rank 0 has opened.
func (f *File) explainAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) && f.peers.apart(0, f.peers.rank) {
		return fmt.Errorf("%w, though rank 0 has it on another host: the hosts must share the file system", err)
	}
	return err
}

// checkSameFile fails on all ranks if their hosts each have a file of their own
// by that name, since each would get only some of what is written. Copies of one
// length may be read.
func (f *File) checkSameFile(name string) error {
	size, err := f.io.Size()
	if err := f.peers.vote(fileio.Identity(f.os), ioError(err)); err != nil {
		return err
	}
	votes := f.peers.votes
	first := slices.IndexFunc(votes, func(v fileVote) bool { return v.value != 0 })
	other := slices.IndexFunc(votes, func(v fileVote) bool { return v.value != 0 && v.value != votes[first].value })
	switch {
	case other < 0:
		return nil
	case f.mode&ModeReadOnly == 0 || f.mode&ModeDeleteOnClose != 0:
		return fmt.Errorf("%w: %s is one local file on rank %d and another on rank %d: the hosts must share the file system", ErrIO, name, first, other)
	}
	return f.peers.agreeOn("size of its host's copy of the file as", size, nil)
}

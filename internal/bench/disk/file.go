package disk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

// errNeedsName is the error of a file system that cannot create a file without a name, as NFS.
var errNeedsName = errors.New("a file needs a name here")

// An Unfit says why a folder cannot be measured. If one rank gets it, all do.
type Unfit string

func (u Unfit) Error() string { return string(u) }

// agree gives every rank the first of the ranks' errors, as an Unfit.
func agree(comm *mpi.Comm, own error) error {
	first, reason := comm.Size(), ""
	if own != nil {
		if path, ok := errors.AsType[*fs.PathError](own); ok {
			own = path.Err // the file has no name worth telling
		}
		host, _ := comm.ProcessorName()
		first, reason = comm.Rank(), fmt.Sprintf("%v (rank %d, on %s)", own, comm.Rank(), host)
	}
	first, err := mpi.AllreduceValue(comm, first, mpi.Min)
	if err != nil || first == comm.Size() {
		return err
	}
	reason, err = mpi.BcastValue(comm, reason, first)
	return cmp.Or[error](err, Unfit(reason))
}

// A File is a rank's handle on a file that has no name.
type File struct {
	Direct bool // it bypasses the page cache; otherwise the cache is emptied before reads
	Free   int  // bytes, on its file system
	Local  bool // that file system is known to serve this host alone

	comm   *mpi.Comm
	os     *os.File
	shared bool
}

// Separate gives each rank a file of its own, in the folder. It is collective.
func Separate(comm *mpi.Comm, dir string) (*File, error) {
	file, err := createNameless(dir)
	if errors.Is(err, errNeedsName) {
		if file, err = create(dir); err == nil {
			err = os.Remove(file.Name())
		}
	}
	return newFile(comm, file, false, err)
}

// Shared gives the ranks one file, in the folder. It is collective.
func Shared(comm *mpi.Comm, dir string) (*File, error) {
	file, err := shareNameless(comm, dir)
	if _, unfit := errors.AsType[Unfit](err); unfit {
		file, err = shareByName(comm, dir)
	}
	if err != nil {
		return nil, err
	}
	return newFile(comm, file, true, nil)
}

// shareNameless works among processes that can see each other.
func shareNameless(comm *mpi.Comm, dir string) (file *os.File, err error) {
	space, err := processSpace()
	spaces, failure := mpi.AllgatherValue(comm, space)
	switch {
	case failure != nil:
		return nil, failure
	case len(slices.Compact(spaces)) > 1:
		return nil, Unfit("the ranks cannot see each other")
	}
	var path string
	if comm.Rank() == 0 && err == nil {
		if file, err = createNameless(dir); err == nil {
			path = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
		}
	}
	return join(comm, file, path, err)
}

// shareByName gives the file a name, but only until all have opened it, while it is still empty.
func shareByName(comm *mpi.Comm, dir string) (*os.File, error) {
	if comm.Rank() != 0 {
		return join(comm, nil, "", nil)
	}
	created, err := create(dir)
	if err != nil {
		return join(comm, nil, "", err)
	}
	file, err := join(comm, created, created.Name(), nil)
	return file, cmp.Or(os.Remove(created.Name()), err)
}

func create(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, ".parley-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// join has the other ranks open the file that rank 0 has at the path, unless any rank has an error.
func join(comm *mpi.Comm, file *os.File, path string, err error) (*os.File, error) {
	if err = agree(comm, err); err == nil {
		path, err = mpi.BcastValue(comm, path, 0)
	}
	if err == nil {
		if comm.Rank() != 0 {
			if file, err = os.OpenFile(path, os.O_RDWR, 0); errors.Is(err, fs.ErrNotExist) {
				err = errors.New("the hosts do not share the folder")
			}
		}
		err = agree(comm, err)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func newFile(comm *mpi.Comm, file *os.File, shared bool, err error) (*File, error) {
	f := &File{comm: comm, os: file, shared: shared}
	if err == nil {
		err = f.examine()
	}
	if err := agree(comm, err); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

// Close gives the file's space back.
func (f *File) Close() error { return f.os.Close() }

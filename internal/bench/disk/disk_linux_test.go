package disk

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/mpi"
)

type opener func(*mpi.Comm, string) (*File, error)

func sharedByName(comm *mpi.Comm, dir string) (*File, error) {
	file, err := shareByName(comm, dir)
	return newFile(comm, file, true, err)
}

// withFile calls use on three ranks, and sees that the folder stays empty.
func withFile(t *testing.T, open opener, use func(*File) error) error {
	t.Helper()
	dir := t.TempDir()
	err := mpi.Run(3, func(world *mpi.Comm) error {
		f, err := open(world, dir)
		if err != nil {
			return err
		}
		defer f.Close()
		if names, _ := os.ReadDir(dir); len(names) > 0 {
			t.Errorf("the folder holds %v", names)
		}
		return use(f)
	})
	if err != nil && strings.Contains(err.Error(), "in memory") && os.Getenv("CI") == "" {
		t.Skip("the temporary folder is not on a disk")
	}
	return err
}

func TestEveryKindOfFile(t *testing.T) {
	for name, open := range map[string]opener{"separate": Separate, "shared": Shared, "shared by name": sharedByName} {
		err := withFile(t, open, func(f *File) error {
			rates, err := f.Measure(2, 0)
			if err != nil {
				return err
			}
			want := 2 * BlockSize
			if f.shared {
				want *= 3
			}
			info, err := f.os.Stat()
			if err == nil && (int(info.Size()) != want || len(rates.Write) != 2 || len(rates.Read) != 2 || rates.Bytes != 2*BlockSize) {
				return fmt.Errorf("got %d bytes and %+v", info.Size(), rates)
			}
			return err
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestReadsComeFromTheDevice(t *testing.T) {
	for _, flags := range []int{unix.O_DIRECT, 0} {
		err := withFile(t, Separate, func(f *File) error {
			// The kernel counts what each thread fetches from storage.
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			var before, after unix.Rusage
			_, err := unix.FcntlInt(f.os.Fd(), unix.F_SETFL, flags)
			err = errors.Join(err, unix.Getrusage(unix.RUSAGE_THREAD, &before))
			_, failure := f.Measure(2, 0)
			err = errors.Join(err, failure, unix.Getrusage(unix.RUSAGE_THREAD, &after))
			if fetched := 512 * (after.Inblock - before.Inblock); err == nil && f.Local && fetched < 2*BlockSize {
				return fmt.Errorf("only %d bytes came from the device", fetched)
			}
			return err
		})
		if err != nil {
			t.Errorf("flags %#x: %v", flags, err)
		}
	}
}

func TestDataInTheWrongPlaceIsSeen(t *testing.T) {
	err := withFile(t, Separate, func(f *File) error {
		f.shared = true // so a rank reads where nobody has written
		if err := f.os.Truncate(6 * BlockSize); err != nil {
			return err
		}
		_, err := f.Measure(2, 0)
		return err
	})
	if _, unfit := errors.AsType[Unfit](err); err == nil || unfit || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got error %v", err)
	}
}

func TestOneRanksFailureReachesAll(t *testing.T) {
	err := withFile(t, Separate, func(f *File) error {
		if f.comm.Rank() == 1 {
			f.os.Close()
		}
		if _, err := f.Measure(1, 0); !errors.As(err, new(Unfit)) || !strings.Contains(err.Error(), "rank 1") {
			return fmt.Errorf("got error %w", err)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestMemoryIsNoDisk(t *testing.T) {
	fd, err := unix.MemfdCreate("test", 0)
	if err != nil {
		t.Fatal(err)
	}
	f := File{os: os.NewFile(uintptr(fd), "test")}
	defer f.Close()
	if err := f.examine(); err == nil || !strings.Contains(err.Error(), "in memory") {
		t.Errorf("got error %v", err)
	}
}

package mpi_test

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/parley-mpi/parley/mpi"
)

// withFile runs f on ranks that have a new file open, and returns what they leave in it.
func withFile(ranks int, f func(world *mpi.Comm, file *mpi.File) error) []byte {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "data")
	run(ranks, func(world *mpi.Comm) error {
		file, err := world.OpenFile(path, mpi.ModeReadWrite|mpi.ModeCreate)
		if err != nil {
			return err
		}
		return cmp.Or(f(world, file), file.Close())
	})
	data, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return data
}

// Ranks append pieces of any length in rank order, and compute no offsets.
func ExampleFile_WriteOrdered() {
	text := withFile(3, func(world *mpi.Comm, file *mpi.File) error {
		_, err := file.WriteOrdered(mpi.Slice([]byte("abc")[:1+world.Rank()]))
		return err
	})
	fmt.Printf("%s\n", text)
	// Output: aababc
}

// With External32, a file is the same on every machine.
func ExampleFile_SetView() {
	data := withFile(2, func(world *mpi.Comm, file *mpi.File) error {
		if err := file.SetView(0, mpi.TypeOf[int16](), mpi.Layout{}, mpi.External32); err != nil {
			return err
		}
		_, err := mpi.WriteAtAll(file, world.Rank(), []int16{int16(1 + world.Rank())})
		return err
	})
	fmt.Printf("%d\n", data)
	// Output: [0 1 0 2]
}

// A struct is padded in memory, but not in a portable file.
func ExampleFile_TypeExtent() {
	type sample struct {
		Kind  int8
		Value int32
	}
	withFile(1, func(_ *mpi.Comm, file *mpi.File) error {
		for _, representation := range []mpi.Representation{mpi.Native, mpi.External32} {
			if err := file.SetView(0, mpi.Layout{}, mpi.Layout{}, representation); err != nil {
				return err
			}
			extent, err := file.TypeExtent(mpi.TypeOf[sample]())
			if err != nil {
				return err
			}
			fmt.Println(extent)
		}
		return nil
	})
	// Output:
	// 8
	// 5
}

// Sync, a barrier and Sync again show each rank what the others wrote.
func ExampleReadAt() {
	withFile(2, func(world *mpi.Comm, file *mpi.File) error {
		_, err := mpi.WriteAt(file, world.Rank(), []byte{'a' + byte(world.Rank())})
		if err = cmp.Or(err, file.Sync(), world.Barrier(), file.Sync()); err != nil || world.Rank() != 0 {
			return err
		}
		text := make([]byte, 10)
		status, err := mpi.ReadAt(file, 0, text)
		fmt.Printf("%s\n", text[:status.Count])
		return err
	})
	// Output: ab
}

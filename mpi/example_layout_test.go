package mpi_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/parley-mpi/parley/mpi"
)

// The upper triangle of a matrix travels in one send.
func ExampleIndexed() {
	const n = 3
	var blockLens, displs []int
	for row := range n {
		blockLens, displs = append(blockLens, n-row), append(displs, row*n+row)
	}
	triangle := mpi.Indexed(blockLens, displs)

	err := mpi.Run(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return world.Send(mpi.View([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9}, triangle), 1, 0)
		}
		matrix := make([]float64, n*n)
		_, err := world.Recv(mpi.View(matrix, triangle), 0, 0)
		fmt.Println(matrix)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [1 2 3 0 5 6 0 0 9]
}

// Only two fields of each particle are selected.
func ExampleStruct() {
	type particle struct {
		Position, Velocity [3]float64
		ID                 int32
	}
	var p particle
	fields := mpi.Struct([]int{3, 1}, []int{int(unsafe.Offsetof(p.Position)), int(unsafe.Offsetof(p.ID))},
		[]mpi.Layout{mpi.TypeOf[float64](), mpi.TypeOf[int32]()})
	measures, err := fields.Measure()
	fmt.Println(measures.Size, measures.Extent, err)
	fmt.Println(mpi.PackSize(mpi.ViewN(make([]particle, 10), 10, fields)))
	// Output:
	// 28 56 <nil>
	// 280
}

func ExamplePack() {
	packed, _ := mpi.Pack(nil, mpi.Slice([]int32{2}))
	packed, _ = mpi.Pack(packed, mpi.Slice([]float64{0.5, 1.5}))

	var length [1]int32
	packed, _ = mpi.Unpack(packed, mpi.Slice(length[:]))
	values := make([]float64, length[0])
	_, err := mpi.Unpack(packed, mpi.Slice(values))
	fmt.Println(values, err)
	// Output: [0.5 1.5] <nil>
}

// Four ranks each write their quarter of a matrix.
func ExampleComm_OpenFile() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "matrix")

	err = mpi.Run(4, func(world *mpi.Comm) error {
		f, err := world.OpenFile(path, mpi.ModeWriteOnly|mpi.ModeCreate)
		if err != nil {
			return err
		}
		quarter := mpi.Darray(4, world.Rank(), []int{4, 4},
			[]mpi.Distribution{mpi.DistributeBlock, mpi.DistributeBlock}, []int{0, 0}, []int{2, 2}, mpi.RowMajor)
		if err := f.SetView(0, mpi.TypeOf[byte](), quarter, mpi.Native); err != nil {
			return err
		}
		letter := 'a' + byte(world.Rank())
		if _, err := mpi.WriteAtAll(f, 0, []byte{letter, letter, letter, letter}); err != nil {
			return err
		}
		return f.Close()
	})
	matrix, _ := os.ReadFile(path)
	fmt.Println(string(matrix), err)
	// Output: aabbaabbccddccdd <nil>
}

// The right half of a 2 x 4 array travels in one send.
func ExampleSubarray() {
	show(2, func(world *mpi.Comm) (any, error) {
		if world.Rank() == 0 {
			half := mpi.Subarray([]int{2, 4}, []int{2, 2}, []int{0, 2}, mpi.RowMajor)
			return nil, world.Send(mpi.View([]int{1, 2, 3, 4, 5, 6, 7, 8}, half), 1, 0)
		}
		half := make([]int, 4)
		_, err := mpi.Recv(world, half, 0, 0)
		return half, err
	})
	// Output: [3 4 7 8]
}

// A column of a 3 x 4 matrix spans most of it. Resized, the next instance is the next column.
func ExampleLayout_Resized() {
	column := mpi.TypeOf[float64]().Vector(3, 1, 4)
	for _, l := range []mpi.Layout{column, column.Resized(0, 8)} {
		m, err := l.Measure()
		fmt.Println(m.Size, m.Extent, err)
	}
	// Output:
	// 24 72 <nil>
	// 24 8 <nil>
}

func ExamplePackExternal() {
	packed, err := mpi.PackExternal(nil, mpi.Slice([]int16{1, 258}))
	if err != nil {
		log.Fatal(err)
	}
	values := make([]int16, 2)
	_, err = mpi.UnpackExternal(packed, mpi.Slice(values))
	fmt.Printf("%d %v %v\n", packed, values, err)
	// Output: [0 1 1 2] [1 258] <nil>
}

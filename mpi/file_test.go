package mpi_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func init() {
	conform("FileViews", inScratch(randomViews(4)), 3)
	conform("FilePointers", inScratch(filePointers), 3)
	conform("FileAtomicity", inScratch(fileAtomicity), 3)
}

// inScratch gives a program the name of a file in a new directory.
func inScratch(run func(r rank, path string)) func(rank) {
	return func(r rank) {
		name := make([]byte, 1024)
		if r.Rank() == 0 {
			copy(name, value(os.MkdirTemp("", "parley")))
		}
		must(mpi.Bcast(r.Comm, name, 0))
		dir := string(bytes.TrimRight(name, "\x00"))
		if r.Rank() == 0 {
			defer os.RemoveAll(dir)
		}
		run(r, filepath.Join(dir, "data"))
		must(r.Barrier())
	}
}

func runWithFile(t *testing.T, ranks int, run func(r rank, path string)) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	mpitest.Config{Strict: true}.Run(t, ranks, func(_ testing.TB, c *mpi.Comm) { run(rank{Comm: c}, path) })
}

const readWrite = mpi.ModeReadWrite | mpi.ModeCreate

var int64s = mpi.TypeOf[int64]()

func TestFileViewsAgreeWithAModel(t *testing.T) {
	for ranks, rounds := range map[int]int{1: 10, 2: 40, 11: 10} {
		runWithFile(t, ranks, randomViews(rounds))
	}
}

// A tiling deals the blocks of a period among the ranks, and leaves some out.
type tiling struct {
	blockLens, displs [][]int // by rank
	period, disp      int
}

func drawTiling(random *rand.Rand, ranks int) tiling {
	t := tiling{blockLens: make([][]int, ranks), displs: make([][]int, ranks), disp: random.IntN(100)}
	longest, gap := 1<<(3*random.IntN(6)), []int{0, 0, 3, 6000}[random.IntN(4)]
	for i := range ranks + random.IntN(5) {
		n := 1 + random.IntN(longest)
		t.blockLens[i%ranks], t.displs[i%ranks] = append(t.blockLens[i%ranks], n), append(t.displs[i%ranks], t.period)
		t.period += n + random.IntN(gap+1)
	}
	return t
}

// indexes returns which elements of the file a rank sees, below limit.
func (t tiling) indexes(rank, limit int) (indexes []int) {
	for origin := t.disp; origin < limit; origin += t.period {
		for k, displ := range t.displs[rank] {
			for i := origin + displ; i < min(origin+displ+t.blockLens[rank][k], limit); i++ {
				indexes = append(indexes, i)
			}
		}
	}
	return indexes
}

// randomViews writes and reads through random views, in every way, and compares
// the file with a model that each rank keeps.
func randomViews(rounds int) func(rank, string) {
	return func(r rank, path string) {
		random := rand.New(rand.NewPCG(uint64(r.Size()), uint64(rounds)))
		for round := range rounds {
			t, collective := drawTiling(random, r.Size()), random.IntN(3) > 0
			limit := min(200_000, t.period*2000)
			model := r.buffer(random.IntN(limit), 1000+round)
			if r.Rank() == 0 {
				must(os.WriteFile(path, layout.Of(model).Bytes(), 0o600))
			}
			f := value(r.OpenFile(path, mpi.ModeReadWrite|mpi.ModeUniqueOpen*mpi.FileMode(random.IntN(2))))
			must(f.SetView(8*t.disp, int64s, mpi.Indexed(t.blockLens[r.Rank()], t.displs[r.Rank()]).Resized(0, 8*t.period), mpi.Native))

			// Memory has a stride of 1 or 2.
			step, offset, n := 1+random.IntN(2), 0, 0
			for rank := range r.Size() {
				indexes := t.indexes(rank, limit)
				first := random.IntN(len(indexes)/4 + 1)
				if indexes = indexes[first:]; random.IntN(8) == 0 {
					indexes = nil
				}
				for i, index := range indexes {
					model = append(model, make([]int64, max(index+1-len(model), 0))...)
					model[index] = element(rank, step*i)
				}
				if rank == r.Rank() {
					offset, n = first, len(indexes)
				}
			}
			write, read := f.WriteAt, f.ReadAt
			if collective {
				write, read = f.WriteAtAll, f.ReadAtAll
			}
			equal(value(write(offset, mpi.View(r.buffer(step*n, r.Rank()), mpi.Vector(n, 1, step)))).Count, n)
			must(r.Barrier())
			equalSlices(layout.As[int64](value(os.ReadFile(path))), model)

			// The read goes past the end of the file.
			indexes := t.indexes(r.Rank(), len(model))
			indexes = indexes[min(offset, len(indexes)):]
			got, want := r.buffer(step*(len(indexes)+50), 7), r.buffer(step*(len(indexes)+50), 7)
			for i, index := range indexes {
				want[step*i] = model[index]
			}
			equal(value(read(offset, mpi.View(got, mpi.Vector(len(got)/step, 1, step)))).Count, len(indexes))
			equalSlices(got, want)
			must(f.Close())
		}
	}
}

func filePointers(r rank, path string) {
	me, ranks := r.Rank(), r.Size()
	f := value(r.OpenFile(path, readWrite|mpi.ModeExclusive))
	must(f.SetView(8*me, int64s, int64s.Resized(0, 8*ranks), mpi.Native))
	x := r.buffer(8, me)
	value(f.Write(mpi.Slice(x[:1])))
	requests := []mpi.Request{f.IwriteAll(mpi.Slice(x[1:3])), f.Iwrite(mpi.Slice(x[3:4])), f.IwriteAll(mpi.Slice(x[4:6]))}
	value(f.WriteAll(mpi.Slice(x[6:])))
	equal(value(requests[0].Wait()).Count, 2)
	must(mpi.Waitall(requests...))
	must(f.Sync())
	equal(value(f.Position()), 8)
	equal(value(f.Size()), 64*ranks)
	equal(value(f.ByteOffset(2)), 8*me+16*ranks)

	got := make([]int64, 10)
	must(f.Seek(-8, io.SeekEnd))
	equal(value(f.Read(mpi.Slice(got[:2]))).Count, 2)
	equal(value(f.IreadAll(mpi.Slice(got[2:])).Wait()).Count, 6)
	holds(got[:8], me)
	must(f.Seek(-3, io.SeekCurrent))
	equal(value(f.Position()), 7)

	// Rank i writes i elements in order, and then 20 records wherever they fall.
	must(f.SetSize(0))
	must(f.SetView(0, int64s, mpi.Layout{}, mpi.Native))
	value(f.WriteOrdered(mpi.Slice(x[:me])))
	for i := range 10 {
		value(f.WriteShared(mpi.Slice(r.buffer(3, 20*me+i))))
		value(f.IwriteShared(mpi.Slice(r.buffer(3, 20*me+10+i))).Wait())
	}
	must(r.Barrier())
	head := ranks * (ranks - 1) / 2
	equal(value(f.PositionShared()), head+60*ranks)
	records := make([][3]int64, 20*ranks)
	value(mpi.ReadAt(f, head, records))
	slices.SortFunc(records, func(a, b [3]int64) int { return slices.Compare(a[:], b[:]) })
	for i := range records {
		holds(records[i][:], i)
	}
	must(f.SeekShared(0, io.SeekStart))
	equal(value(f.ReadOrdered(mpi.Slice(got[:me]))).Count, me)
	holds(got[:me], me)
	must(f.Close())

	f = value(r.OpenFile(path, mpi.ModeWriteOnly|mpi.ModeAppend|mpi.ModeDeleteOnClose))
	equal(value(f.Position()), 8*(head+60*ranks))
	equal(value(f.PositionShared()), 8*(head+60*ranks))
	must(f.Close())
	fails(errorOf(os.Stat(path)), os.ErrNotExist)
}

func fileAtomicity(r rank, path string) {
	f := value(r.OpenFile(path, readWrite))
	must(f.SetView(0, int64s, mpi.Vector(50, 1, 2), mpi.Native))
	must(f.SetAtomicity(true))
	equal(f.Atomicity(), true)
	got := make([]int64, 50)
	for i := range 20 {
		write := f.WriteAt
		if i%5 == 0 {
			write = f.WriteAtAll
		}
		value(write(0, mpi.Slice(r.buffer(len(got), r.Rank()))))
		value(mpi.ReadAt(f, 0, got))
		holds(got, int(got[0]>>32))
	}
	must(f.Close())
}

func TestFilesUnderShuffledMessages(t *testing.T) {
	mpitest.Config{Strict: true, Shuffles: 3}.Run(t, 3, func(_ testing.TB, c *mpi.Comm) {
		for _, run := range []func(rank, string){filePointers, randomViews(2)} {
			inScratch(run)(rank{Comm: c})
		}
	})
}

func TestSmallPiecesAreMerged(t *testing.T) {
	const n = 10_000
	for _, test := range []struct {
		mode   mpi.FileMode
		stride int
	}{{0, 2}, {mpi.ModeUniqueOpen, 3}} {
		runWithFile(t, 2, func(r rank, path string) {
			f := value(r.OpenFile(path, readWrite|test.mode))
			must(f.SetView(8*r.Rank(), int64s, mpi.Vector(n, 1, test.stride), mpi.Native))
			spy, x := f.Spy(), r.buffer(n, r.Rank())
			value(mpi.WriteAtAll(f, 0, x))
			for _, read := range []func(int, mpi.Buffer) (mpi.Status, error){f.ReadAtAll, f.ReadAt} {
				clear(x)
				value(read(0, mpi.Slice(x)))
				holds(x, r.Rank())
			}
			if calls := spy.Calls.Load(); calls > 4 {
				t.Errorf("%+v: %d system calls", test, calls)
			}
			must(f.Close())
		})
	}
}

func TestOverlappingWritesKeepTheGaps(t *testing.T) {
	runWithFile(t, 2, func(r rank, path string) {
		f := value(r.OpenFile(path, readWrite))
		value(mpi.WriteAtAll(f, 0, []byte("........")))
		must(f.SetView(0, mpi.Layout{}, mpi.Vector(4, 1, 2), mpi.Native))
		value(mpi.WriteAtAll(f, 0, []byte("abcd")))
		must(f.Close())
		equal(string(value(os.ReadFile(path))), "a.b.c.d.")
	})
}

func TestAFileErrorReachesEveryRank(t *testing.T) {
	runWithFile(t, 3, func(r rank, path string) {
		fails(errorOf(r.OpenFile(path, mpi.ModeReadOnly)), os.ErrNotExist, "OpenFile on rank", path)
		fails(errorOf(r.OpenFile(filepath.Join(path, []string{"", "", "missing"}[r.Rank()]), readWrite)), mpi.ErrIO, "missing")
		fails(errorOf(r.OpenFile(path, readWrite|mpi.ModeExclusive)), os.ErrExist)

		const n = 100_000
		f := value(r.OpenFile(path, readWrite))
		must(f.SetView(8*r.Rank(), int64s, mpi.Vector(n, 1, 3), mpi.Native))
		spy, x := f.Spy(), r.buffer(n, r.Rank())
		value(mpi.WriteAtAll(f, 0, x))
		if r.Rank() == 1 {
			spy.Err = syscall.ENOSPC
			fails(errorOf(f.IwriteAt(0, mpi.Slice(x)).Wait()), syscall.ENOSPC, "IwriteAt on rank 1")
			fails(errorOf(mpi.ReadAt(f, 0, x)), mpi.ErrIO)
		}
		fails(errorOf(mpi.WriteAtAll(f, 0, x)), syscall.ENOSPC, "on rank 1")
		fails(errorOf(f.IreadAtAll(0, mpi.Slice(x)).Wait()), mpi.ErrIO, "on rank 1")

		spy.Err = nil
		access := []func(int, mpi.Buffer) (mpi.Status, error){f.ReadAtAll, f.ReadAtAll, f.WriteAtAll}[r.Rank()]
		fails(errorOf(access(0, mpi.Slice(r.buffer(n, r.Rank())))), mpi.ErrMismatch, "rank 2 called a write")

		// A bad argument fails only the rank that gave it.
		if _, err := mpi.ReadAtAll(f, min(r.Rank()-1, 0), x); r.Rank() == 0 {
			fails(err, mpi.ErrArg, "offset -1")
		} else {
			must(err)
			holds(x, r.Rank())
		}
		must(f.Close())
	})
}

func TestOneOfManyRanksIsHeard(t *testing.T) {
	runWithFile(t, 11, func(r rank, path string) {
		odd := 0
		if r.Rank() == 9 {
			odd = 1
		}
		f := value(r.OpenFile(path, readWrite))
		fails(f.SetSize(odd), mpi.ErrMismatch, "rank 9 gave 1")
		fails(f.SetView(-odd, int64s, int64s, mpi.Native), mpi.ErrArg, "displacement -1")
		fails([]func() error{f.Sync, func() error { return f.SetSize(0) }}[odd](), mpi.ErrMismatch, "called SetSize")
		value(f.WriteOrdered(mpi.Slice([]byte{'a' + byte(r.Rank())})))
		must(f.Close())
		equal(string(value(os.ReadFile(path))), "abcdefghijk")
	})
}

func TestFileAgreementTakesLogarithmicTime(t *testing.T) {
	seconds := func(ranks int) (took float64) {
		path := filepath.Join(t.TempDir(), "data")
		mpitest.Config{Simulation: mpi.Simulation{Machine: "ipsc860", Declared: true}}.Run(t, ranks, func(_ testing.TB, c *mpi.Comm) {
			f := value(c.OpenFile(path, readWrite))
			start := c.Wtime()
			must(f.SetSize(8))
			if must(f.Close()); c.Rank() == 0 {
				took = c.Wtime() - start
			}
		})
		return took
	}
	if few, many := seconds(16), seconds(128); many > 2*few {
		t.Errorf("agreeing takes 16 ranks %v s, and 128 ranks %v s", few, many)
	}
}

func TestFileSizes(t *testing.T) {
	runWithFile(t, 2, func(r rank, path string) {
		f := value(r.OpenFile(path, readWrite))
		value(mpi.WriteAtAll(f, 0, []byte("0123456789a")))
		must(f.Preallocate(4))
		equal(value(f.Size()), 11)
		equal(value(mpi.ReadAt(f, 0, make([]int32, 5))), mpi.Status{Count: 2})
		must(f.Preallocate(700_000))
		equal(value(f.Size()), 700_000)
		must(f.SetSize(12))
		equal(string(value(os.ReadFile(path))), "0123456789a\x00")
		must(f.Close())
		if must(r.Barrier()); r.Rank() == 0 {
			must(mpi.DeleteFile(path))
			fails(mpi.DeleteFile(path), os.ErrNotExist)
		}
	})
}

func TestExternalAndSequentialFiles(t *testing.T) {
	runWithFile(t, 2, func(r rank, path string) {
		f := value(r.OpenFile(path, mpi.ModeWriteOnly|mpi.ModeCreate|mpi.ModeSequential))
		value(f.WriteOrdered(mpi.Slice([]byte{'a' + byte(r.Rank())})))
		fails(errorOf(f.Write(mpi.Slice([]byte{0}))), mpi.ErrAccess, "ModeSequential")
		fails(f.SetView(0, int64s, int64s, mpi.Native), mpi.ErrArg, "DisplacementCurrent")
		must(f.SetView(mpi.DisplacementCurrent, mpi.TypeOf[int16](), mpi.Layout{}, mpi.External32))
		value(f.WriteOrdered(mpi.Slice([]int16{0x0102 << r.Rank()})))
		must(f.Close())
		equal(string(value(os.ReadFile(path))), "ab\x01\x02\x02\x04")

		// A file that is only read may be viewed in any order.
		equal(mpi.IndexedBlock(1, []int{1, 0, 0}).Descends(), true)
		equal(mpi.Indexed([]int{3, 1}, []int{0, 1}).Descends(), false)
		f = value(r.OpenFile(path, mpi.ModeReadOnly))
		must(f.SetView(2, mpi.TypeOf[int16](), mpi.IndexedBlock(1, []int{1, 0, 0}), mpi.External32))
		got := make([]int16, 4)
		equal(value(mpi.ReadAtAll(f, 0, got)).Count, 3)
		equalSlices(got, []int16{0x0204, 0x0102, 0x0102, 0})
		must(f.Close())
	})
}

func TestExternalViewsShrinkWithTheirTypes(t *testing.T) {
	runWithFile(t, 2, func(r rank, path string) {
		long, f := mpi.TypeOf[mpi.Long](), value(r.OpenFile(path, readWrite))
		equal(value(f.TypeExtent(long.Vector(2, 1, 2))), 24)
		must(f.SetView(0, long, mpi.Subarray([]int{2}, []int{1}, []int{r.Rank()}, mpi.RowMajor), mpi.External32))
		equal(value(f.TypeExtent(long.Vector(2, 1, 2))), 12)
		equal(value(f.TypeExtent(long.Hvector(2, 1, 16))), 20)
		equal(value(f.ByteOffset(1)), 8+4*r.Rank())
		mine, got := []mpi.Long{mpi.Long(1 + r.Rank()), -2}, make([]mpi.Long, 3)
		equal(value(f.WriteAll(mpi.Slice(mine))).Count, 2)
		must(f.Sync())
		equal(string(value(os.ReadFile(path))), "\x00\x00\x00\x01\x00\x00\x00\x02\xff\xff\xff\xfe\xff\xff\xff\xfe")
		equal(value(mpi.ReadAt(f, 0, got)).Count, 2)
		equalSlices(got[:2], mine)

		type padded struct {
			A int8
			B int32
		}
		must(f.SetView(0, mpi.TypeOf[padded](), mpi.Layout{}, mpi.External32))
		pairs := make([]padded, 1)
		value(mpi.ReadAt(f, 1, pairs))
		equal(pairs[0], padded{0, 0x0002ffff})
		must(f.Close())
	})
}

func TestBadFileCallsAreRefused(t *testing.T) {
	runWithFile(t, 2, func(r rank, path string) {
		for _, mode := range []mpi.FileMode{0, -1, mpi.ModeReadOnly | mpi.ModeWriteOnly, mpi.ModeReadOnly | mpi.ModeCreate, readWrite | mpi.ModeSequential} {
			fails(errorOf(r.OpenFile(path, mode)), mpi.ErrFileMode)
		}
		fails(errorOf(r.OpenFile(path, readWrite|mpi.ModeAppend*mpi.FileMode(r.Rank()))), mpi.ErrMismatch, "mode")
		fails(errorOf((*mpi.Comm)(nil).OpenFile(path, readWrite)), mpi.ErrComm)

		f, x := value(r.OpenFile(path, mpi.ModeWriteOnly|mpi.ModeCreate)), make([]int64, 1)
		fails(errorOf(mpi.ReadAt(f, 0, x)), mpi.ErrAccess, "ModeWriteOnly")
		fails(f.IreadAt(0, mpi.Slice(x)).Refusal(), mpi.ErrAccess, "ModeWriteOnly")
		fails(f.SetSize(r.Rank()), mpi.ErrMismatch, "rank 0 gave the size 0, but rank 1 gave 1")
		fails(f.SetSize(-r.Rank()), mpi.ErrArg, "size -1")
		fails(f.Seek(-1, io.SeekCurrent), mpi.ErrArg)
		fails(f.SeekShared(-1, io.SeekEnd), mpi.ErrArg)
		fails(f.SetView(-r.Rank(), int64s, int64s, mpi.Native), mpi.ErrArg, "displacement -1")
		fails(f.SetView(0, int64s, mpi.TypeOf[float64](), mpi.Native), mpi.ErrType, "does not consist")
		fails(f.SetView(0, int64s, mpi.IndexedBlock(1, []int{1, 0}), mpi.Native), mpi.ErrType, "does not ascend")
		fails(f.SetView(0, int64s, mpi.Vector(2, 1, -1), mpi.Native), mpi.ErrType, "before the view")
		must(f.SetView(0, int64s, mpi.Contiguous(0), mpi.Native))
		fails(errorOf(mpi.WriteAt(f, 0, x)), mpi.ErrArg, "does not reach")
		fails(errorOf(mpi.WriteAt(f, 0, []float64{1})), mpi.ErrType, "1 float64 do not consist of the etype")
		fails(errorOf(mpi.WriteAtAll(f, 0, []string{""})), mpi.ErrType, "pointer")
		must(f.Close())

		for _, f := range []*mpi.File{f, nil} {
			for _, err := range []error{
				f.Close(), f.Sync(), f.SetSize(0), f.Seek(0, 0), f.SeekShared(0, 0), errorOf(f.Size()), errorOf(f.Position()),
				errorOf(f.PositionShared()), errorOf(mpi.WriteAtAll(f, 0, x)), errorOf(f.Iwrite(mpi.Slice(x)).Wait()),
			} {
				fails(err, mpi.ErrFile)
			}
		}
	})
}

func TestTheInterceptorSeesEachFileCallOnce(t *testing.T) {
	runWithFile(t, 2, func(r rank, path string) {
		var seen []string
		r.Intercept(func(call mpi.Call) func(error) {
			seen = append(seen, fmt.Sprint(call.Name, call.Bytes))
			return nil
		})
		f := value(r.OpenFile(path, readWrite))
		must(f.SetView(r.Rank(), mpi.Layout{}, mpi.Vector(4, 1, 2), mpi.Native))
		value(f.IwriteAll(mpi.Slice(make([]byte, 4))).Wait())
		value(f.ReadOrdered(mpi.Slice(make([]byte, 1))))
		must(f.Close())
		equalSlices(seen, []string{"OpenFile0", "SetView0", "IwriteAll4", "Wait0", "ReadOrdered1", "Close0"})
	})
}

func TestSmallFileAccessesDoNotAllocate(t *testing.T) {
	if race {
		t.Skip("the race detector makes pools forget")
	}
	runWithFile(t, 1, func(r rank, path string) {
		f, x := value(r.OpenFile(path, readWrite)), make([]int64, 8)
		must(f.SetView(0, int64s, mpi.Vector(8, 1, 2), mpi.Native))
		if n := testing.AllocsPerRun(20, func() {
			value(mpi.WriteAtAll(f, 0, x))
			value(mpi.ReadAt(f, 0, x))
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
		must(f.Close())
	})
}

// Three ranks write every fourth element at once, and another handle the rest.
func TestStridedWritesKeepTheGaps(t *testing.T) {
	const n = 40_000
	for _, collective := range []bool{false, true} {
		runWithFile(t, 4, func(r rank, path string) {
			c := value(r.Split(r.Rank()/3, 0))
			f := value(c.OpenFile(path, mpi.ModeWriteOnly|mpi.ModeCreate))
			must(f.SetView(8*r.Rank(), int64s, mpi.Vector(n, 1, 4), mpi.Native))
			write := f.WriteAt
			if collective {
				write = f.WriteAtAll
			}
			equal(value(write(0, mpi.Slice(r.buffer(n, r.Rank())))).Count, n)
			must(f.Close())
			must(c.Free())
			must(r.Barrier())
			file := layout.As[int64](value(os.ReadFile(path)))
			equal(len(file), 4*n)
			for i, x := range file {
				equal(x, element(i%4, i/4))
			}
		})
	}
}

func TestAnOpenFileIsALeak(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	var f *mpi.File
	err := mpi.Options{Strict: true}.Run(1, func(c *mpi.Comm) (err error) {
		f, err = c.OpenFile(path, readWrite)
		return err
	})
	fails(err, mpi.ErrLeak, fmt.Sprintf("the open file %q", path))
	_ = f.Close() // the job has ended, but the system's file is closed
}

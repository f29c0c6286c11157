// Package disk times the writing and reading of files that have no name, and so vanish with the
// job however it ends. Their data does not come from the page cache.
package disk

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

const (
	// BlockSize is what one system call moves.
	BlockSize = 1 << 20
	// sectorSize is the distance between labels.
	sectorSize = 4096

	// A pass has about so many segments, and at least minSegments unless its blocks run out.
	minSegments, segments = 3, 12
	// readBlocks is the longest segment of reads. It stays in memory, to be checked afterwards.
	readBlocks = 16
)

// Rates are the bytes a second that all ranks moved between them, in each of several segments.
type Rates struct {
	Write, Read []float64
	Bytes       int // that each rank wrote
}

// Measure has every rank write up to so many blocks, and read them back. Unless duration is 0,
// each of those passes ends after about that long. Measure is collective, and if the system fails
// one rank, all return an [Unfit].
//
// In a shared file the ranks' blocks alternate, and each rank reads those of the next.
func (f *File) Measure(blocks int, duration time.Duration) (rates Rates, err error) {
	buffer, free, err := allocate(min(blocks, readBlocks) * BlockSize)
	if err != nil {
		return rates, err
	}
	defer free()
	noise := payload.New(BlockSize).Next(BlockSize)
	want := append([]byte(nil), noise...)
	rank, author := f.comm.Rank(), f.comm.Rank()
	if f.shared {
		author = (rank + 1) % f.comm.Size()
	}

	copy(buffer, noise)
	write := pass{blocks: blocks, longest: blocks, duration: duration, move: func(first, count int) error {
		for i := first; i < first+count; i++ {
			if _, err := f.os.WriteAt(label(buffer[:BlockSize], rank, i), f.offset(rank, i)); err != nil {
				return err
			}
		}
		return f.os.Sync()
	}}
	if rates.Write, blocks, err = write.run(f.comm); err != nil {
		return rates, err
	}
	rates.Bytes = blocks * BlockSize
	if err := agree(f.comm, evict(f.os)); err != nil {
		return rates, err
	}

	read := pass{blocks: blocks, longest: readBlocks, duration: duration}
	read.move = func(first, count int) error {
		for i := range count {
			if _, err := f.os.ReadAt(buffer[i*BlockSize:][:BlockSize], f.offset(author, first+i)); err != nil {
				return err
			}
		}
		return nil
	}
	read.check = func(first, count int) error {
		for i := range count {
			if err := payload.Check(buffer[i*BlockSize:][:BlockSize], label(want, author, first+i)); err != nil {
				return fmt.Errorf("at offset %d of the file, %w", f.offset(author, first+i), err)
			}
		}
		return nil
	}
	rates.Read, _, err = read.run(f.comm)
	return rates, err
}

// offset returns the place of a rank's i'th block.
func (f *File) offset(rank, i int) int64 {
	if f.shared {
		i = i*f.comm.Size() + rank
	}
	return int64(i) * BlockSize
}

// label makes each sector of a rank's i'th block unique. That shows a sector in the wrong place,
// and leaves storage nothing to deduplicate.
func label(block []byte, rank, i int) []byte {
	for at := 0; at < len(block); at += sectorSize {
		binary.LittleEndian.PutUint64(block[at:], uint64(rank))
		binary.LittleEndian.PutUint64(block[at+8:], uint64(i*BlockSize+at))
	}
	return block
}

// A pass goes through blocks in segments, which all ranks start together.
type pass struct {
	blocks, longest int // in all, and in a segment
	duration        time.Duration
	move, check     func(first, count int) error // only move is timed; check may be nil
}

// run returns the rates of the segments, and the number of blocks done. Segments start short and
// double, so that a slow disk does not overrun; only those of the last length count.
func (p pass) run(comm *mpi.Comm) (rates []float64, done int, err error) {
	longest := min(p.longest, max(p.blocks/segments, 1))
	length, limit := 1, p.duration.Seconds()
	if p.duration == 0 {
		length = longest
	}
	for spent := 0.0; done < p.blocks && (limit == 0 || spent < limit || len(rates) < minSegments); {
		count := min(length, p.blocks-done)
		if err := comm.Barrier(); err != nil {
			return nil, 0, err
		}
		start := comm.Wtime()
		failure := p.move(done, count)
		seconds, err := mpi.AllreduceValue(comm, max(comm.Wtime()-start, comm.Wtick()), mpi.Max)
		if err != nil {
			return nil, 0, err
		}
		if err := agree(comm, failure); err != nil {
			return nil, 0, err
		}
		if p.check != nil {
			if err := p.check(done, count); err != nil {
				return nil, 0, err
			}
		}
		done, spent = done+count, spent+seconds
		if seconds < limit/segments/2 && length < longest && done < p.blocks {
			length, rates = min(2*length, longest), nil
		} else if count == length || rates == nil {
			rates = append(rates, float64(comm.Size()*count*BlockSize)/seconds)
		}
	}
	return rates, done, nil
}

package bare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

// intervals is about how many rates a stream yields.
const intervals = 20

// Stream has the server write blocks of the given size for the duration, as ttcp does. The client
// checks every byte, and gets the bytes a second that arrived in each of several intervals.
// That uses the link up.
func (l *Link) Stream(size int, duration time.Duration) ([]float64, error) {
	block := payload.New(size).Next(size)
	var rates []float64
	var bytes int
	// Go turns Nagle's rule off, and ttcp leaves it on.
	if err := l.socket.SetNoDelay(false); err != nil {
		return nil, err
	}
	stream, err := blocking(l.socket)
	if err != nil {
		return nil, err
	}
	if l.pair.Rank() == server {
		bytes, err = send(stream, block, duration)
	} else {
		rates, bytes, err = receive(stream, block, duration/intervals)
	}
	if err := cmp.Or(err, stream.Close()); err != nil {
		return nil, err
	}
	sent, err := mpi.BcastValue(l.pair, bytes, server)
	if err == nil && sent != bytes {
		err = fmt.Errorf("%d bytes were sent, and %d arrived", sent, bytes)
	}
	return rates, err
}

func send(stream io.Writer, block []byte, duration time.Duration) (bytes int, err error) {
	for start := time.Now(); bytes == 0 || time.Since(start) < duration; bytes += len(block) {
		if _, err := stream.Write(block); err != nil {
			return 0, err
		}
	}
	return bytes, nil
}

// receive reads repeats of the block to the end of the stream. It leaves the first interval out,
// in which TCP is still opening its window, unless there is no other.
func receive(stream io.Reader, block []byte, interval time.Duration) (rates []float64, bytes int, err error) {
	buffer := make([]byte, len(block))
	start, before := time.Now(), 0
	for ended := false; !ended; {
		offset := bytes % len(block)
		n, err := stream.Read(buffer[offset:])
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return nil, 0, err
		}
		if payload.Check(buffer[offset:][:n], block[offset:][:n]) != nil {
			return nil, 0, payload.Check(buffer[:offset+n], block[:offset+n])
		}
		bytes += n
		if elapsed := time.Since(start); bytes > before && (elapsed >= interval || ended && rates == nil) {
			rates = append(rates, float64(bytes-before)/max(elapsed, 1).Seconds())
			start, before = start.Add(elapsed), bytes
		}
	}
	if len(rates) > 1 {
		rates = rates[1:]
	}
	return rates, bytes, nil
}

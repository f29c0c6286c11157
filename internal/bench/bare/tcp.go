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

// A Flow is what arrived of a stream.
type Flow struct {
	Bytes   int
	Seconds float64
	Rates   []float64 // the bytes a second in each of several intervals
}

// Stream has the server write blocks of the given size for the duration, as ttcp does. The client
// checks every byte, and alone gets the times. That uses the link up.
func (l *Link) Stream(size int, duration time.Duration) (f Flow, err error) {
	block := payload.New(size).Next(size)
	// Go turns Nagle's rule off, and ttcp leaves it on.
	if err := l.socket.SetNoDelay(false); err != nil {
		return f, err
	}
	stream, err := blocking(l.socket)
	if err != nil {
		return f, err
	}
	if err = l.pair.Barrier(); err == nil && l.pair.Rank() == server {
		f.Bytes, err = send(stream, block, duration)
	} else if err == nil {
		f, err = receive(stream, block, duration/intervals)
	}
	if err := cmp.Or(err, stream.Close()); err != nil {
		return f, err
	}
	sent, err := mpi.BcastValue(l.pair, f.Bytes, server)
	if err == nil && sent != f.Bytes {
		err = fmt.Errorf("%d bytes were sent, and %d arrived", sent, f.Bytes)
	}
	return f, err
}

// send waits to be asked, so that nothing is on its way before the receiver's clock has started.
func send(stream io.ReadWriter, block []byte, duration time.Duration) (bytes int, err error) {
	if _, err := stream.Read(make([]byte, 1)); err != nil {
		return 0, err
	}
	for start := time.Now(); bytes == 0 || time.Since(start) < duration; bytes += len(block) {
		if _, err := stream.Write(block); err != nil {
			return 0, err
		}
	}
	return bytes, nil
}

// receive asks for repeats of the block, and reads them to the end of the stream.
func receive(stream io.ReadWriter, block []byte, interval time.Duration) (f Flow, err error) {
	buffer := make([]byte, len(block))
	start := time.Now()
	if _, err := stream.Write([]byte{0}); err != nil {
		return f, err
	}
	for last, before, ended := start, 0, false; !ended; {
		offset := f.Bytes % len(block)
		n, err := stream.Read(buffer[offset:])
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return f, err
		}
		if payload.Check(buffer[offset:][:n], block[offset:][:n]) != nil {
			return f, payload.Check(buffer[:offset+n], block[:offset+n])
		}
		f.Bytes += n
		if elapsed := time.Since(last); f.Bytes > before && (elapsed >= interval || ended && f.Rates == nil) {
			f.Rates = append(f.Rates, float64(f.Bytes-before)/max(elapsed, 1).Seconds())
			last, before = last.Add(elapsed), f.Bytes
		}
	}
	f.Seconds = max(time.Since(start), 1).Seconds()
	return f, nil
}

package bare

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

// A lossyPath is a connection to a server, whose answers to each datagram it decides.
type lossyPath struct {
	net.Conn
	answer  func(number int, datagram []byte) [][]byte
	sent    int
	waiting [][]byte
}

func (p *lossyPath) SetReadDeadline(time.Time) error { return nil }

func (p *lossyPath) Write(datagram []byte) (int, error) {
	p.sent++
	p.waiting = append(p.waiting, p.answer(p.sent, slices.Clone(datagram))...)
	return len(datagram), nil
}

func (p *lossyPath) Read(in []byte) (int, error) {
	if len(p.waiting) == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	n := copy(in, p.waiting[0])
	p.waiting = p.waiting[1:]
	return n, nil
}

func TestLostLateAndRepeatedDatagrams(t *testing.T) {
	var late []byte
	path := &lossyPath{answer: func(number int, datagram []byte) [][]byte {
		switch number {
		case 1, 3:
			return nil
		case 4:
			late = datagram
			return nil
		case 5:
			return [][]byte{late, datagram, datagram}
		}
		return [][]byte{datagram}
	}}
	if e, err := ping(path, 32, 0, time.Minute); err != nil || e.Lost != 2 || len(e.Seconds) != minEchoes || path.sent != 8 {
		t.Errorf("got %+v of %d, error %v", e, path.sent, err)
	}
}

func TestSilenceEndsTheEcho(t *testing.T) {
	path := &lossyPath{answer: func(int, []byte) [][]byte { return nil }}
	if e, err := ping(path, 32, time.Hour, 30*time.Millisecond); err != nil || e.Seconds != nil {
		t.Errorf("got %+v, error %v", e, err)
	}
}

func TestDamagedDatagram(t *testing.T) {
	for want, spoil := range map[string]func([]byte) []byte{
		"damaged: byte 20 ": func(d []byte) []byte { d[20]++; return d },
		"came back with 31": func(d []byte) []byte { return d[:31] },
	} {
		path := &lossyPath{answer: func(_ int, d []byte) [][]byte { return [][]byte{spoil(d)} }}
		if _, err := ping(path, 32, 0, time.Minute); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestOnlyThePeerIsAnswered(t *testing.T) {
	var sockets [3]*net.UDPConn
	for i := range sockets {
		var err error
		if sockets[i], err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort("127.0.0.1:0"))); err != nil {
			t.Fatal(err)
		}
		defer sockets[i].Close()
	}
	mirror, peer, stranger := sockets[0], sockets[1], sockets[2]
	ended := make(chan error)
	go func() { ended <- sendBack(mirror, peer.LocalAddr().(*net.UDPAddr).AddrPort()) }()
	if _, err := stranger.WriteTo([]byte("stranger"), mirror.LocalAddr()); err != nil {
		t.Fatal(err)
	}
	if _, err := peer.WriteTo([]byte("peer"), mirror.LocalAddr()); err != nil {
		t.Fatal(err)
	}
	in := make([]byte, 16)
	if n, err := peer.Read(in); string(in[:n]) != "peer" {
		t.Errorf("the peer got %q, error %v", in[:n], err)
	}
	_ = stranger.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
	if n, err := stranger.Read(in); err == nil {
		t.Errorf("the stranger got %q", in[:n])
	}
	if mirror.Close(); <-ended != nil {
		t.Error("closing the socket was an error")
	}
}

func TestStreamChecksEveryByte(t *testing.T) {
	block := []byte("0123456")
	stream := bytes.Repeat(block, 3)
	read := func(stream []byte) (Flow, error) {
		return receive(struct {
			io.Reader
			io.Writer
		}{iotest.HalfReader(bytes.NewReader(stream)), io.Discard}, block, time.Hour)
	}
	if f, err := read(stream); f.Bytes != len(stream) || len(f.Rates) != 1 || err != nil {
		t.Errorf("got %+v, error %v", f, err)
	}
	for i := range stream {
		damaged := slices.Clone(stream)
		damaged[i] ^= 0x40
		if _, err := read(damaged); err == nil {
			t.Errorf("damage to byte %d passed", i)
		}
	}
}

// The stream's calls block without the runtime's knowledge, and must not hold up the collector.
func TestStreamBesideTheCollector(t *testing.T) {
	err := mpi.Run(2, func(pair *mpi.Comm) error {
		link, err := Connect(pair, netip.MustParseAddr("127.0.0.1"), time.Minute)
		if err != nil {
			return err
		}
		defer link.Close()
		if pair.Rank() == server {
			defer time.AfterFunc(5*time.Millisecond, runtime.GC).Stop()
		}
		f, err := link.Stream(1000, 30*time.Millisecond)
		if err == nil && (f.Bytes < 1000 || (f.Rates != nil) != (pair.Rank() == client)) {
			t.Errorf("rank %d got %+v", pair.Rank(), f)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

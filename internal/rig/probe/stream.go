package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

// stream has rank 0 send rank 1 messages of 4 MiB, and as many bytes over a bare
// TCP connection. It prints the two rates in Mbit/s.
func stream(world *mpi.Comm, count string) error {
	messages, err := strconv.Atoi(count)
	if err != nil {
		return err
	}
	conn, err := connectBare(world)
	if err != nil {
		return err
	}
	defer conn.Close()
	parley, err := rate(world, messages,
		func(b []byte) error { return mpi.Send(world, b, 1, 0) },
		func(b []byte) error { _, err := mpi.Recv(world, b, 0, 0); return err })
	if err != nil {
		return err
	}
	bare, err := rate(world, messages,
		func(b []byte) error { _, err := conn.Write(b); return err },
		func(b []byte) error { _, err := io.ReadFull(conn, b); return err })
	if err == nil && world.Rank() == 1 {
		fmt.Println("parley", parley, "bare", bare)
	}
	return err
}

func connectBare(world *mpi.Comm) (net.Conn, error) {
	if world.Rank() == 1 {
		address, err := mpi.BcastValue(world, "", 0)
		if err != nil {
			return nil, err
		}
		return net.Dial("tcp", address)
	}
	l, err := net.Listen("tcp", hostname()+":0")
	if err != nil {
		return nil, err
	}
	defer l.Close()
	if _, err := mpi.BcastValue(world, l.Addr().String(), 0); err != nil {
		return nil, err
	}
	return l.Accept()
}

// rate returns, on rank 1, the Mbit/s at which the messages arrived.
func rate(world *mpi.Comm, messages int, send, receive func([]byte) error) (float64, error) {
	want := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want) // never fails
	got := make([]byte, len(want))
	err := world.Barrier()
	start := time.Now()
	for i := 0; i < messages && err == nil; i++ {
		if want[0]++; world.Rank() == 0 {
			err = send(want)
		} else if err = receive(got); err == nil && !bytes.Equal(got, want) {
			err = errors.New("other bytes arrived")
		}
	}
	return float64(8*messages*len(want)) / 1e6 / time.Since(start).Seconds(), err
}

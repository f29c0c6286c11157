package bench

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/mpi"
)

// count reads the size as a whole number, or returns the usual one if there is none.
func (c Config) count(what string, usual, least, most int) (int, error) {
	if c.Size == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(c.Size))
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("--size is %q: want %s, from %d to %d", c.Size, what, least, most)
	}
	return n, nil
}

// shape reads the size as two numbers with an x between them. One number stands for both.
func (c Config) shape(what, usual string) (a, b int, err error) {
	first, second, found := strings.Cut(strings.ToLower(cmp.Or(c.Size, usual)), "x")
	if !found {
		second = first
	}
	x, xErr := strconv.ParseInt(strings.TrimSpace(first), 10, 32)
	y, yErr := strconv.ParseInt(strings.TrimSpace(second), 10, 32)
	if xErr != nil || yErr != nil || x < 1 || y < 1 {
		return 0, 0, fmt.Errorf("--size is %q: want %s from 1 to 2^31-1, such as %s", c.Size, what, usual)
	}
	return int(x), int(y), nil
}

// needRoom returns an obstacle on every rank unless each has room for so many bytes.
func needRoom(world *mpi.Comm, bytes float64) error {
	room, err := hostmem.Survey(world)
	if err == nil && bytes > float64(room.EachRank) {
		return obstacle{fmt.Errorf("this size needs %.3g GB on a rank, and the tightest host has %.3g GB for each", bytes/1e9, float64(room.EachRank)/1e9)}
	}
	return err
}

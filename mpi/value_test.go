package mpi_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

func init() { conform("Values", goValues, 3) }

type parcel struct {
	Label string
	Table map[string][]int
	Next  *parcel
	Extra any
}

// unencodable is a value that gob refuses, in a type that it accepts.
func unencodable() parcel { return parcel{Extra: errors.New("not registered")} }

func goValues(r rank) {
	c, me := r.Comm, r.Rank()
	parcelOf := func(rank int) parcel {
		return parcel{strings.Repeat("x", rank*50_000), map[string][]int{"rank": {rank}}, &parcel{Label: "next"}, 1.5}
	}
	is := func(p parcel, rank int) {
		equal(fmt.Sprint(len(p.Label), p.Table, p.Next.Label, p.Extra), fmt.Sprint(rank*50_000, parcelOf(rank).Table, "next", 1.5))
	}
	is(value(mpi.BcastValue(c, parcelOf(me), 2)), 2)
	all, gathered := value(mpi.AllgatherValue(c, parcelOf(me))), value(mpi.GatherValue(c, parcelOf(me), 1))
	slices, atRoot := value(mpi.AllgatherSlices(c, r.buffer(me*9000, me))), value(mpi.GatherSlices(c, r.buffer(me, me), 1))
	equal(gathered == nil && atRoot == nil, me != 1)
	for rank := range c.Size() {
		is(all[rank], rank)
		equalSlices(slices[rank], r.buffer(rank*9000, rank))
		if me == 1 {
			is(gathered[rank], rank)
			equalSlices(atRoot[rank], r.buffer(rank, rank))
		}
	}

	mine := pick(me == 1, unencodable(), parcelOf(0))
	reason := pick(me == 1, "not registered", "rank 1 could not encode")
	fails(errorOf(mpi.BcastValue(c, mine, 1)), mpi.ErrEncoding, "BcastValue", reason)
	fails(errorOf(mpi.GatherValue(c, mine, 0)), mpi.ErrEncoding, "GatherValue", reason)
	fails(errorOf(mpi.AllgatherValue(c, mine)), mpi.ErrEncoding, "AllgatherValue", reason)
	fails(errorOf(mpi.BcastValue(c, make(chan int), 0)), mpi.ErrEncoding)
	equal(value(mpi.BcastValue(c, pick(me == 0, nil, &mine), 0)), nil)
	is(value(mpi.BcastValue(c, mine, 0)), 0)

	switch me {
	case 0:
		p, status, err := mpi.RecvValue[parcel](c, mpi.AnySource, 7)
		must(err)
		is(p, status.Source)
		_, _, err = mpi.RecvValue[parcel](c, 1, 8)
		fails(err, mpi.ErrEncoding, reason)
		_, _, err = mpi.RecvValue[int](c, 1, 9)
		fails(err, mpi.ErrEncoding, "from rank 1")
	case 1:
		must(mpi.SendValue(c, parcelOf(1), 0, 7))
		fails(mpi.SendValue(c, mine, 0, 8), mpi.ErrEncoding, reason)
		must(mpi.SendValue(c, "no int", 0, 9))
	case 2:
		must(mpi.SendValue(c, "lost", mpi.ProcNull, 0))
		text, _, err := mpi.RecvValue[string](c, mpi.ProcNull, 0)
		equal(value(text, err), "")
	}
}

func TestValuesAreNotSilentlyLost(t *testing.T) {
	must(mpi.Run(2, func(c *mpi.Comm) error {
		equal(*value(mpi.BcastValue(c, new(0), 0)), 0)
		equal(value(mpi.BcastValue[*int](c, nil, 0)), nil)
		equal(value(mpi.BcastValue[any](c, nil, 0)), nil)
		equal(value(mpi.BcastValue[any](c, "text", 0)), "text")
		equal(value(mpi.BcastValue(c, struct{}{}, 0)), struct{}{})
		equal(len(value(mpi.BcastValue[map[int]int](c, nil, 0))), 0)
		equal(len(value(mpi.BcastValue[[]string](c, nil, 0))), 0)
		fails(errorOf(mpi.BcastValue(c, make(chan int), 0)), mpi.ErrEncoding)
		fails(errorOf(mpi.BcastValue(c, func() {}, 0)), mpi.ErrEncoding)

		must(mpi.SendValue(c, struct{ A int }{1}, c.Rank(), 0))
		_, _, err := mpi.RecvValue[struct{ B int }](c, c.Rank(), 0)
		fails(err, mpi.ErrEncoding, "no fields matched")
		return nil
	}))
}

func TestValuesOfOneTypeFollowEachOther(t *testing.T) {
	type tree struct {
		Name     string
		Children []tree
	}
	type stump struct{ Name string }
	must(mpi.Run(1, func(c *mpi.Comm) error {
		for _, n := range []int{40_000, 0, 1, 126, 127, 128, 300} {
			name := strings.Repeat("x", n)
			for range 3 {
				must(mpi.SendValue(c, tree{name, []tree{{Name: "leaf"}}}, 0, 0))
				must(mpi.SendValue(c, stump{name}, 0, 0))
				must(mpi.SendValue(c, name, 0, 0))
				must(mpi.Send(c, []byte{1, 0x80 + byte(n), 3}, 0, 0))
				for _, want := range []string{"[{leaf []}]", "[]"} {
					got, _, err := mpi.RecvValue[tree](c, 0, 0)
					equal(fmt.Sprint(got.Name, got.Children, err), fmt.Sprint(name, want, " <nil>"))
				}
				text, _, err := mpi.RecvValue[string](c, 0, 0)
				equal(value(text, err), name)
				_, _, err = mpi.RecvValue[stump](c, 0, 0)
				fails(err, mpi.ErrEncoding)
			}
		}
		return nil
	}))
}

// Package placement says which ranks are together. A placement is a slice that
// gives each rank the number of its machine or host.
//
// Its text is that of PMI's process mapping, whose length grows with the
// irregularities of a placement and not with the ranks. A block (m,c,n) deals n
// ranks to each of c machines from m on, so (vector,(0,2,4)) is two machines of
// four ranks.
package placement

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Format returns the text of a placement.
func Format(places []int32) string {
	type block struct{ first, count, each int32 }
	var blocks []block
	for len(places) > 0 {
		n := 1
		for n < len(places) && places[n] == places[0] {
			n++
		}
		if last := len(blocks) - 1; last >= 0 && blocks[last].each == int32(n) && blocks[last].first+blocks[last].count == places[0] {
			blocks[last].count++
		} else {
			blocks = append(blocks, block{places[0], 1, int32(n)})
		}
		places = places[n:]
	}
	text := []byte("(vector")
	for _, b := range blocks {
		text = fmt.Appendf(text, ",(%d,%d,%d)", b.first, b.count, b.each)
	}
	return string(append(text, ')'))
}

var errSyntax = errors.New("malformed placement")

// Parse returns the places of size ranks. It takes Hydra's extensions: a bare
// number is one rank's machine, [BLOCKS]xN repeats blocks, and the whole list
// repeats until every rank has a place.
func Parse(text string, size int) ([]int32, error) {
	p := parser{rest: text, size: size}
	if !p.take("(vector,") || !p.list(true) || p.rest != ")" {
		return nil, errSyntax
	}
	p.repeat(0, size)
	return p.places, nil
}

type parser struct {
	rest   string
	size   int
	places []int32 // never more than size
}

func (p *parser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// number reads a number that is at least low, and too small for sums to overflow.
func (p *parser) number(n *int, low int) bool {
	digits := len(p.rest) - len(strings.TrimLeft(p.rest, "0123456789"))
	value, err := strconv.ParseInt(p.rest[:digits], 10, 30)
	*n, p.rest = int(value), p.rest[digits:]
	return err == nil && *n >= low
}

func (p *parser) list(outermost bool) bool {
	for {
		if start, times := len(p.places), 0; outermost && p.take("[") {
			if !p.list(false) || !p.take("]x") || !p.number(&times, 1) {
				return false
			}
			p.repeat(start, times)
		} else if !p.block() {
			return false
		}
		if !p.take(",") {
			return true
		}
	}
}

func (p *parser) block() bool {
	first, count, each := 0, 1, 1
	if !p.take("(") {
		if !p.number(&first, 0) {
			return false
		}
	} else if !p.number(&first, 0) || !p.take(",") || !p.number(&count, 1) || !p.take(",") || !p.number(&each, 1) || !p.take(")") {
		return false
	}
	for i := 0; i/each < count && len(p.places) < p.size; i++ {
		p.places = append(p.places, int32(first+i/each))
	}
	return true
}

// repeat has the places from start on occur so many times in all.
func (p *parser) repeat(start, times int) {
	for n := len(p.places) - start; times > 1 && len(p.places) < p.size; times-- {
		p.places = append(p.places, p.places[start:start+min(n, p.size-len(p.places))]...)
	}
}

// Split divides each machine's ranks into hosts of n, or leaves them together
// if n is 0. It numbers the hosts in the order of their lowest ranks, and
// returns how many ranks each has.
func Split(machines []int32, n int) (hosts []int32, sizes []int) {
	hosts = make([]int32, len(machines))
	filling := make(map[int32]int32) // the latest host of each machine
	for rank, machine := range machines {
		host, ok := filling[machine]
		if !ok || sizes[host] == n {
			host, sizes = int32(len(sizes)), append(sizes, 0)
			filling[machine] = host
		}
		hosts[rank] = host
		sizes[host]++
	}
	return hosts, sizes
}

// Select returns the ranks below size for which chosen is true.
func Select(size int, chosen func(rank int) bool) (ranks []int) {
	for rank := range size {
		if chosen(rank) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// Describe names ascending ranks, as in "rank 3" or "ranks 0-3, 8".
func Describe(ranks []int) string {
	if len(ranks) == 1 {
		return fmt.Sprint("rank ", ranks[0])
	}
	const mostRuns = 8
	var runs []string
	for len(ranks) > 0 {
		if len(runs) == mostRuns {
			return fmt.Sprintf("ranks %s and %d more", strings.Join(runs, ", "), len(ranks))
		}
		n := 1
		for n < len(ranks) && ranks[n] == ranks[0]+n {
			n++
		}
		run := strconv.Itoa(ranks[0])
		if n > 1 {
			run += "-" + strconv.Itoa(ranks[n-1])
		}
		runs, ranks = append(runs, run), ranks[n:]
	}
	return "ranks " + strings.Join(runs, ", ")
}

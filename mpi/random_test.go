package mpi_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("RandomPrograms", randomPrograms, 1, 2, 5)
}

// randomPrograms runs seeded programs in which goroutines of every rank send
// and receive at once. The variable RANDOM_PROGRAMS sets how many.
func randomPrograms(r rank) {
	count, err := strconv.Atoi(os.Getenv("RANDOM_PROGRAMS"))
	if err != nil {
		if count = 8; race {
			count = 3 // the detector makes every receive touch its whole buffer
		}
	}
	for seed := range uint64(count) {
		randomProgram(r, seed)
	}
}

func randomProgram(r rank, seed uint64) {
	var goroutines sync.WaitGroup
	start := func(f func()) {
		goroutines.Go(func() {
			defer func() {
				if v := recover(); v != nil {
					panic(fmt.Sprintf("rank %d, seed %d: %v", r.Rank(), seed, v))
				}
			}()
			f()
		})
	}
	dup := func() rank { return rank{value(r.Dup()), r.way} }
	for lane := range 1 + seed%3 {
		r, letters := dup(), post(seed, lane, r.Size())
		defer func() { must(r.Free()) }()
		start(func() { sendInOrder(r, letters, rand.New(rand.NewPCG(seed, lane))) })
		start(func() { receiveByModel(r, letters, rand.New(rand.NewPCG(seed, lane))) })
	}
	if seed%2 == 1 {
		r := dup()
		defer func() { must(r.Free()) }()
		freeForAll(r, seed, start)
	}
	goroutines.Wait()
}

// A letter is a message of a random program. Its index seeds its contents.
type letter struct{ index, from, to, tag, n int }

const longestLetter = 150_000

func randomLength(random *rand.Rand) int {
	return random.IntN([]int{2, 2, 6, 6, 80, 80, 1000, 9000, 9000, longestLetter}[random.IntN(10)])
}

// post returns the messages on one communicator, which every rank can work out.
func post(seed, lane uint64, size int) (letters []letter) {
	random := rand.New(rand.NewPCG(seed, lane))
	for i := range 40 * size {
		letters = append(letters, letter{i, random.IntN(size), random.IntN(size), random.IntN(4), randomLength(random)})
	}
	return letters
}

// dawdle sometimes waits long enough for peers to fall asleep.
func dawdle(random *rand.Rand) {
	if random.IntN(40) == 0 {
		time.Sleep(time.Duration(random.IntN(2500)) * time.Microsecond)
	}
}

func sendInOrder(r rank, letters []letter, random *rand.Rand) {
	var requests []mpi.Request
	for _, l := range letters {
		if l.from != r.Rank() {
			continue
		}
		dawdle(random)
		if x := r.buffer(l.n, l.index); l.n < 100 && random.IntN(2) == 0 { // too short to wait
			must(mpi.Send(r.Comm, x, l.to, l.tag))
			clear(x)
		} else {
			requests = append(requests, mpi.Isend(r.Comm, x, l.to, l.tag))
			defer func() { must(mpi.Free(r.Comm, x)) }()
		}
	}
	must(mpi.Waitall(requests...))
}

// A wish is a receive's source and tag.
type wish struct{ source, tag int }

func (w wish) fits(l letter) bool {
	return (w.source == mpi.AnySource || w.source == l.from) && (w.tag == mpi.AnyTag || w.tag == l.tag)
}

// receiveByModel posts batches of random receives. The model is a list of the
// messages in the order of sending: taken in the order of posting, each receive
// must get the first that fits it from whichever source it reports.
func receiveByModel(r rank, letters []letter, random *rand.Rand) {
	model := slices.DeleteFunc(slices.Clone(letters), func(l letter) bool { return l.to != r.Rank() })
	var buffers [6][]int64
	for i := range buffers {
		buffers[i] = r.buffer(longestLetter, 0)
		defer func() { must(mpi.Free(r.Comm, buffers[i])) }()
	}
	for len(model) > 0 {
		var wishes []wish
		for range 1 + random.IntN(len(buffers)) {
			l := model[random.IntN(len(model))]
			w := wish{[]int{l.from, mpi.AnySource}[random.IntN(2)], []int{l.tag, mpi.AnyTag}[random.IntN(2)]}
			if certain(w, wishes, model) {
				wishes = append(wishes, w)
			}
		}
		dawdle(random)
		for i, s := range receive(r.Comm, wishes, buffers[:], random) {
			first := slices.IndexFunc(model, func(l letter) bool { return l.from == s.Source && wishes[i].fits(l) })
			if first < 0 {
				panic(fmt.Sprintf("receive %+v got %+v, which the model does not have", wishes[i], s))
			}
			l := model[first]
			equal(s, mpi.Status{Source: l.from, Tag: l.tag, Count: l.n})
			holds(buffers[i][:l.n], l.index)
			model = slices.Delete(model, first, first+1)
		}
	}
}

// certain reports whether a message is left for w whatever earlier receives take.
func certain(w wish, earlier []wish, model []letter) bool {
	fitting := slices.DeleteFunc(slices.Clone(model), func(l letter) bool { return !w.fits(l) })
	rivals := 0
	for _, e := range earlier {
		if slices.ContainsFunc(fitting, e.fits) {
			rivals++
		}
	}
	return len(fitting) > rivals
}

// receive posts the wishes in order, and completes them in one of many ways.
func receive(c *mpi.Comm, wishes []wish, buffers [][]int64, random *rand.Rand) []mpi.Status {
	statuses, requests := make([]mpi.Status, len(wishes)), make([]mpi.Request, len(wishes))
	left := 0
	for i, w := range wishes {
		switch random.IntN(6) {
		case 0:
			statuses[i] = value(mpi.Recv(c, buffers[i], w.source, w.tag))
		case 1:
			s := value(mpi.Probe[int64](c, w.source, w.tag))
			statuses[i] = value(mpi.Recv(c, buffers[i][:s.Count], s.Source, w.tag))
			equal(statuses[i], s)
		default:
			requests[i] = mpi.Irecv(c, buffers[i], w.source, w.tag)
			left++
		}
	}
	for left > 0 {
		dawdle(random)
		var done []mpi.Completion
		switch random.IntN(3) {
		case 0:
			i, s, err := mpi.Waitany(requests...)
			done = append(done, mpi.Completion{Index: i, Status: value(s, err)})
		case 1:
			done = value(mpi.Waitsome(requests...))
		case 2:
			done = value(mpi.Testsome(requests...))
		}
		for _, d := range done {
			statuses[d.Index] = d.Status
			left--
		}
	}
	return statuses
}

// freeForAll has several goroutines block in sends and receives on one
// communicator. Each message must come once, and no receiver may see two from
// one sender out of order.
func freeForAll(r rank, seed uint64, start func(func())) {
	const goroutines, rounds = 3, 8
	var seen sync.Map
	for g := range goroutines {
		start(func() {
			random := rand.New(rand.NewPCG(seed, uint64(g)))
			for i := range rounds * r.Size() {
				tag := i*goroutines + g
				x := r.buffer(randomLength(random), tag)
				must(mpi.Send(r.Comm, x, i%r.Size(), tag))
				clear(x)
				must(mpi.Free(r.Comm, x))
			}
		})
		start(func() {
			x, latest := make([]int64, longestLetter), make(map[[2]int]int)
			for range rounds * r.Size() {
				s := value(mpi.Recv(r.Comm, x, mpi.AnySource, mpi.AnyTag))
				holds(x[:s.Count], s.Tag)
				sender := [2]int{s.Source, s.Tag % goroutines}
				if _, twice := seen.LoadOrStore(wish{s.Source, s.Tag}, true); twice || s.Tag < latest[sender] {
					panic(fmt.Sprintf("%+v came twice or late", s))
				}
				latest[sender] = s.Tag
			}
		})
	}
}

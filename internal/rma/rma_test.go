package rma

import (
	"bytes"
	"errors"
	"testing"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

type framesOnly struct{ transport.Transport }

func (framesOnly) Direct() transport.Direct { return nil }

func resolve(o Operator) (kernel.ReduceFunc, int) { return kernel.Reducer(o.Op, o.Kind), o.Kind.Size() }

// remote returns the target whose memory this is, as an origin sees it that must
// send messages.
func remote(t *testing.T, memory []byte) *Target {
	group, windows, cards := coll.Range(0, 2), make([]*Window, 2), make([]Card, 2)
	for rank, endpoint := range shm.NewHeap(2) {
		e := engine.New(engine.Config{
			Rank: rank, Size: 2, Transport: framesOnly{endpoint},
			Scheduler: engine.NewRealTime(true, true), Fatal: func(err error) { t.Error(err) },
		})
		windows[rank], cards[rank] = Open(Config{
			Engine: e, Group: &group, Rank: rank, Go: func(f func()) { go f() }, Resolve: resolve, Memory: memory[:rank*len(memory)],
		})
		t.Cleanup(func() {
			if err := windows[rank].Close(); err != nil {
				t.Error(err)
			}
			e.Stop(errors.New("the test has ended"))
		})
	}
	windows[1].Agree(windows[0].Connect(cards))
	return &windows[0].Targets[1]
}

func TestTargetRefusesWhatIsOutOfRange(t *testing.T) {
	memory := make([]byte, 48)
	target, data := remote(t, memory[16:32]), layout.Of([]int64{-1})
	for _, offset := range []int{-8, -1, 9, 16, 1<<63 - 1, -1 << 63} {
		for _, a := range []Access{
			{Verb: Put, Operand: data},
			{Verb: Get, Result: data},
			{Verb: Accumulate, Operator: Operator{Op: kernel.Replace}, Operand: data},
		} {
			if err := errors.Join(target.Do(&target.Region, &a, []Run{{offset, 8}}), target.Flush(false)); !errors.Is(err, ErrRange) {
				t.Errorf("verb %d at %d gave %v", a.Verb, offset, err)
			}
		}
	}
	if err := errors.Join(target.Do(&target.Region, &Access{Operand: data}, []Run{{8, 8}}), target.Flush(false)); err != nil {
		t.Error(err)
	}
	if want := append(append(make([]byte, 24), data.Bytes()...), make([]byte, 16)...); !bytes.Equal(memory, want) || memory[24] == 0 {
		t.Errorf("the memory holds %v", memory)
	}
}

// FuzzParse checks that an access which parses can be applied.
func FuzzParse(f *testing.F) {
	f.Add(uint8(Accumulate), uint8(kernel.Sum), uint8(kernel.Int64), true, 1, layout.Of([]int{0, 8, 5}).Bytes())
	f.Add(uint8(Accumulate), uint8(kernel.Sum), uint8(kernel.Int64), true, 1, layout.Of([]int{0, 3, 5}).Bytes()[:19])
	f.Add(uint8(CompareAndSwap), uint8(0), uint8(0), true, 1, layout.Of([]int{0, 8, 5, 0}).Bytes())
	f.Fuzz(func(t *testing.T, verb, op, kind uint8, fetch bool, count int, message []byte) {
		o := order{verb: Verb(verb), operator: Operator{Op: kernel.Op(op), Kind: kernel.Kind(kind)}, fetch: fetch, runs: count}
		p := new(parcel)
		a, runs, ok := parse(o, resolve, p.body[:copy(p.body[:], message)], make([]byte, piece))
		if !ok {
			return
		}
		for _, run := range runs {
			a.apply(make([]byte, run.Len), a.Operand.Bytes())
			a.skip(run.Len)
		}
		if a.Operand.Len()+a.Result.Len() != 0 {
			t.Errorf("%+v is left over", a)
		}
	})
}

package rma

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

type framesOnly struct {
	transport.Transport
	sent atomic.Int64
}

func (*framesOnly) Direct() transport.Direct { return nil }

func (f *framesOnly) Send(peer int, h *transport.Header, payload layout.Data) (int, bool) {
	n, ok := f.Transport.Send(peer, h, payload)
	if ok {
		f.sent.Add(1)
	}
	return n, ok
}

func resolve(o Operator) (kernel.ReduceFunc, int) { return kernel.Reducer(o.Op, o.Kind), o.Kind.Size() }

// remote returns the target whose memory this is, as an origin sees it that must
// send messages.
func remote(t testing.TB, memory []byte) *Target {
	group, windows, cards := coll.Range(0, 2), make([]*Window, 2), make([]Card, 2)
	for rank, endpoint := range shm.NewHeap(2) {
		e := engine.New(engine.Config{
			Rank: rank, Size: 2, Transport: &framesOnly{Transport: endpoint},
			Scheduler: engine.NewRealTime(true, true), Fatal: func(err error) { t.Error(err) },
		})
		windows[rank], cards[rank] = Open(Config{
			Engine: e, Group: &group, Rank: rank, Resolve: resolve, Memory: memory[:rank*len(memory)],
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

var errScriptEnded = errors.New("the script has ended")

// play stands in for the engine. An origin sends one batch, and whatever bulk the
// service asks for.
func play(s *service, batch []byte) error {
	for sent := false; ; {
		round, err := s.Next()
		if len(round) == 0 {
			return err
		}
		for i := range round {
			switch t := &round[i]; {
			case t.Tag == bulkTag:
				t.Result.Size = copy(t.Data.Bytes(), bytes.Repeat([]byte{7}, t.Data.Len()))
			case t.Tag == orderTag && sent:
				t.Err = errScriptEnded
			case t.Tag == orderTag:
				t.Result.Size, sent = copy(t.Data.Bytes(), batch), true
			}
		}
	}
}

// obeying has a new service take a batch from rank 0. It fails the test if a
// byte outside the window changes.
func obeying(t *testing.T, e *engine.Engine, dynamic bool, batch []byte) error {
	memory, group := make([]uint64, 24), coll.Range(0, 2)
	config := Config{Engine: e, Group: &group, Rank: 1, Resolve: resolve, Dynamic: dynamic}
	inside := layout.Of(memory[8:16:16]).Bytes()
	if !dynamic {
		config.Memory = inside
	}
	w, _ := Open(config)
	if dynamic { // at offset 0, where a fuzzer can find it
		w.attached.table, w.attached.memories = []Extent{{Size: len(inside)}}, [][]byte{inside}
	}
	err := play(w.newService(), batch)
	if clear(inside); slices.Max(memory) != 0 {
		t.Errorf("the memory round the window holds %v", memory)
	}
	return err
}

// written returns the batch of some orders, whose bodies are words.
func written(orders ...any) []byte {
	t := Target{mail: new(mail)}
	for i, x := range orders {
		if o, ok := x.(order); ok {
			words, _ := orders[min(i+1, len(orders)-1)].([]int)
			body, _ := t.write(o, 8*len(words))
			copy(layout.As[int](body), words)
		}
	}
	return t.mail.batch
}

func TestServiceEndsTheJobOnNonsense(t *testing.T) {
	e, share := remote(t, nil).window.Engine, order{kind: lockOrder, bid: bid{queue: true}}
	for name, batch := range map[string][]byte{
		"half an order":      written(share)[:8],
		"an unknown order":   written(order{kind: unlockOrder + 1}),
		"a missing body":     written(order{runs: 1}, []int{0, 8, 5})[:sizeOf[order]()],
		"a short operand":    written(order{runs: 1}, []int{0, 16, 5}),
		"a huge fetch":       written(order{verb: Get, fetch: true, runs: 1}, []int{0, 1 << 40}),
		"a huge bulk":        written(order{kind: bulkOrder, at: Run{0, 1 << 40}}),
		"a long strip":       written(order{verb: Get, fetch: true, runs: 1, repeats: 1 << 20, stride: 8}, []int{0, 8}),
		"a backward strip":   written(order{runs: 1, repeats: 1, stride: -8}, []int{0, 8, 5, 6}),
		"a second bid":       written(share, share),
		"another's lock":     written(order{kind: unlockOrder}),
		"an order to resign": written(order{kind: stopOrder}),
	} {
		if err := obeying(t, e, false, batch); !errors.Is(err, engine.ErrProtocol) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

// FuzzService checks that no batch makes a service panic, or write outside its window.
func FuzzService(f *testing.F) {
	sum := Operator{Op: kernel.Sum, Kind: kernel.Int64}
	f.Add(false, written(order{kind: lockOrder}, order{runs: 2}, []int{0, 8, 56, 8, 5, 6}, order{kind: unlockOrder}))
	f.Add(true, written(order{verb: Accumulate, operator: sum, fetch: true, runs: 1}, []int{56, 8, 5}, order{kind: flushOrder}))
	f.Add(false, written(order{verb: CompareAndSwap, fetch: true, runs: 1}, []int{0, 8, 5, 0}))
	f.Add(true, written(order{kind: locateOrder}, order{kind: bulkOrder, at: Run{8, 56}}, order{kind: bulkOrder, verb: Get, at: Run{0, 65}}))
	f.Add(false, written(order{runs: 1, repeats: 1, stride: 56}, []int{0, 8, 5, 6}, order{runs: 1, repeats: 1, stride: 57}, []int{0, 8, 5, 6}))
	e := remote(f, nil).window.Engine
	f.Fuzz(func(t *testing.T, dynamic bool, batch []byte) {
		if err := obeying(t, e, dynamic, batch); !errors.Is(err, errScriptEnded) && !errors.Is(err, engine.ErrProtocol) {
			t.Error(err)
		}
	})
}

func TestShortAccessesTravelTogether(t *testing.T) {
	const n = 1000
	memory := make([]int64, n)
	target := remote(t, layout.Of(memory).Bytes())
	frames := &target.window.Engine.Transport.(*framesOnly).sent
	add := Operator{Op: kernel.Sum, Kind: kernel.Int64}
	err := target.Lock(true)
	for i := range n {
		value := layout.Of([]int64{int64(i)})
		err = errors.Join(err, target.Do(&target.Region, &Access{Operand: value}, []Run{{8 * i, 8}}))
		err = errors.Join(err, target.Do(&target.Region, &Access{Verb: Accumulate, Operator: add, Operand: value}, []Run{{8 * i, 8}}))
	}
	if err = errors.Join(err, target.Unlock()); err != nil {
		t.Fatal(err)
	}
	for i, got := range memory {
		if got != int64(2*i) {
			t.Fatalf("element %d is %d", i, got)
		}
	}
	if got := frames.Load(); got > n/50 {
		t.Errorf("%d accesses took %d frames", 2*n, got)
	}
}

func TestTargetRefusesLongAccessesOutOfRange(t *testing.T) {
	memory, data := make([]byte, 4*piece), layout.Of(bytes.Repeat([]byte{1}, 3*piece))
	target := remote(t, memory)
	for _, a := range []Access{{Verb: Put, Operand: data}, {Verb: Get, Result: data}} {
		if err := errors.Join(target.Do(&target.Region, &a, []Run{{piece + 1, 3 * piece}}), target.Flush(false)); !errors.Is(err, ErrRange) {
			t.Errorf("verb %d gave %v", a.Verb, err)
		}
	}
	if slices.Max(memory) != 0 {
		t.Error("the memory has changed")
	}
}

// A parked goroutine would cost every call of its rank the wake-up of a thread.
func TestAServiceParksNoGoroutine(t *testing.T) {
	memory, got := []int64{1, 2, 3}, make([]int64, 3*1000)
	target := remote(t, layout.Of(memory).Bytes())
	var err error
	for part := range slices.Chunk(got, 3) { // more replies than one round takes
		err = errors.Join(err, target.Do(&target.Region, &Access{Verb: Get, Result: layout.Of(part)}, []Run{{0, 24}}))
	}
	if err = errors.Join(err, target.Flush(false)); err != nil || !slices.Equal(got, slices.Repeat(memory, 1000)) {
		t.Fatalf("wrong data, or %v", err)
	}
	stacks := make([]byte, 1<<20)
	if stacks = stacks[:runtime.Stack(stacks, true)]; bytes.Contains(stacks, []byte("startService")) {
		t.Errorf("a goroutine serves the window:\n%s", stacks)
	}
}

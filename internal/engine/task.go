package engine

import "github.com/parley-mpi/parley/internal/layout"

// A Task is an operation of several rounds of transfers, which advances as
// they do, whether or not the program waits for it.
type Task interface {
	// Next returns the next round, once the last one has ended and has its
	// results filled in. An empty round ends the task, with err. Next runs
	// without the engine's lock, on any goroutine, and must not wait for peers.
	Next() (round []Transfer, err error)
}

// A Receiver is a Task whose outcome is that of a receive.
type Receiver interface {
	Task
	Received() Result
}

// A task is the engine's record of a Task.
type task struct {
	Task
	request *request
	round   []Transfer
	left    int // transfers of the round that are not complete
	serves  bool
	errand  bool
}

// Start starts a task, and calls its Next for the first time.
func (e *Engine) Start(t Task) Handle { return e.start(t, false) }

// Serve starts a task that answers peers, and whose error ends the job.
func (e *Engine) Serve(t Task) Handle { return e.start(t, true) }

// start takes the lock.
func (e *Engine) start(t Task, serves bool) Handle {
	errand, _ := t.(Errand)
	foreground := errand != nil && errand.InForeground()
	round, err := t.Next()
	e.lock()
	defer e.leave()
	if len(e.idleTasks) == 0 {
		e.idleTasks = append(e.idleTasks, new(task))
	}
	running := e.idleTasks[len(e.idleTasks)-1]
	e.idleTasks = e.idleTasks[:len(e.idleTasks)-1]
	running.Task, running.serves, running.request = t, serves, e.newRequest(Envelope{Peer: Any}, layout.Data{})
	h := running.request.handle()
	running.request.state, running.request.runs, running.errand = promised, running, foreground
	e.tasks++
	e.begin(running, round, err)
	return h
}

func (e *Engine) begin(t *task, round []Transfer, err error) {
	if len(round) == 0 {
		e.tasks--
		r := t.request
		if receiver, ok := t.Task.(Receiver); ok {
			r.result = receiver.Received()
		}
		r.err, r.runs, *t = err, nil, task{}
		e.idleTasks = append(e.idleTasks, t)
		e.complete(r)
		return
	}
	// One count is held back, since starting a transfer may complete another.
	t.round, t.left = round, 1
	for i := range round {
		x := &round[i]
		if x.Err = nil; x.Receive {
			x.handle = e.receive(x.Envelope, x.Data)
		} else {
			if e.manner = leaving; round[len(round)-1].Receive {
				e.manner |= crossing
			}
			x.handle, e.manner = e.send(x.Envelope, x.Data), waiting
		}
		if x.handle.pending() {
			x.handle.request.task = t
			t.left++
		}
	}
	e.countDown(t)
}

func (e *Engine) countDown(t *task) {
	switch t.left--; {
	case t.left > 0:
	case t.errand:
		e.errands.push(t)
	default:
		e.ready.push(t)
	}
}

// advance takes a ready task to its next round. It lets go of the lock.
func (e *Engine) advance(t *task) {
	for i := range t.round {
		x := &t.round[i]
		x.Result, _, x.Err = e.collect(x.handle)
	}
	e.computing++
	e.unlock()
	round, err := t.Next()
	e.lock()
	if e.computing--; t.serves && err != nil {
		e.fatal(err)
	}
	if e.err != nil {
		return
	}
	e.served = e.served || t.serves
	if e.begin(t, round, err); e.network != nil {
		e.network.Flush() // the caller's own wait may be over
	}
}

// Promise returns an operation that the caller carries out by other means, and
// the function that ends it. The size goes into its result.
func (e *Engine) Promise() (h Handle, keep func(size int, err error)) {
	e.lock()
	defer e.unlock()
	r := e.newRequest(Envelope{Peer: Any}, layout.Data{})
	r.state = promised
	return r.handle(), func(size int, err error) {
		e.lock()
		defer e.unlock()
		if e.err == nil {
			r.result.Size, r.err = size, err
			e.complete(r)
		}
	}
}

package transport

// A Network carries frames between ranks that share no memory. Package mixed
// makes a [Transport] of one.
//
// Armed or not, it wakes its rank within a few milliseconds of a frame that no
// Receive comes for. It may hold back frames to send them together, and wakes the
// rank likewise if no Receive or Flush comes to send them.
type Network interface {
	Carrier

	// Start precedes every other call.
	Start(Owner)

	// Flush sends what has been held back.
	Flush()

	// Finish tells peers that no more frames will come, and drops those that are
	// sent from then on. It reports whether every frame has left, and every peer's
	// has been received. Until then the caller goes on to Receive and Finish.
	Finish() bool

	// Close releases the network. Later calls do nothing.
	Close()
}

// An Owner is what a [Network] needs of its rank.
type Owner struct {
	// Wake asks for a Receive. Any goroutine may call it.
	Wake func()

	// Fail ends the job. It is called on a goroutine of its own.
	Fail func(error)

	// Place returns the memory where the next piece of a frame belongs, or nil.
	// Receive may call it, and then read that piece straight into place.
	Place func(last *Frame) []byte
}

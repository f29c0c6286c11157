package mpi

// A mode says when a send is complete.
type mode uint8

const (
	standard mode = iota
	synchronous
	buffered
)

// Ssend is a [Comm.Send] that returns only once a receive has matched it.
func (c *Comm) Ssend(buf Buffer, dest, tag int) error {
	return c.send("Ssend", synchronous, buf, dest, tag)
}

// Issend starts an [Comm.Ssend].
func (c *Comm) Issend(buf Buffer, dest, tag int) Request {
	return c.isend("Issend", synchronous, buf, dest, tag)
}

// Bsend is a [Comm.Send] that copies buf and returns at once, whatever its size.
// It fails with [ErrBuffer] if the copies that are still on their way would
// pass the rank's limit; see [Comm.BufferAttach].
func (c *Comm) Bsend(buf Buffer, dest, tag int) error {
	return c.send("Bsend", buffered, buf, dest, tag)
}

// Ibsend is a [Comm.Bsend] whose outcome comes as a request.
func (c *Comm) Ibsend(buf Buffer, dest, tag int) Request {
	return c.isend("Ibsend", buffered, buf, dest, tag)
}

// Rsend is the send of a program that knows the receive to have been posted.
// Parley gains nothing from that, and treats it as a [Comm.Send].
func (c *Comm) Rsend(buf Buffer, dest, tag int) error {
	return c.send("Rsend", standard, buf, dest, tag)
}

// Irsend starts an [Comm.Rsend].
func (c *Comm) Irsend(buf Buffer, dest, tag int) Request {
	return c.isend("Irsend", standard, buf, dest, tag)
}

package capi

func mpiSend(buf address, count int, t *datatype, dest, tag int, c *comm) error {
	return c.Send(t.buffer(buf, count), dest, tag)
}

func mpiIsend(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	return launched(c, c.Isend(t.buffer(buf, count), dest, tag), 0)
}

func mpiSendInit(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	p, err := c.SendInit(t.buffer(buf, count), dest, tag)
	return newPersistent(c, p, 0, err)
}

func mpiBsend(buf address, count int, t *datatype, dest, tag int, c *comm) error {
	return c.Bsend(t.buffer(buf, count), dest, tag)
}

func mpiIbsend(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	return launched(c, c.Ibsend(t.buffer(buf, count), dest, tag), 0)
}

func mpiBsendInit(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	p, err := c.BsendInit(t.buffer(buf, count), dest, tag)
	return newPersistent(c, p, 0, err)
}

func mpiSsend(buf address, count int, t *datatype, dest, tag int, c *comm) error {
	return c.Ssend(t.buffer(buf, count), dest, tag)
}

func mpiIssend(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	return launched(c, c.Issend(t.buffer(buf, count), dest, tag), 0)
}

func mpiSsendInit(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	p, err := c.SsendInit(t.buffer(buf, count), dest, tag)
	return newPersistent(c, p, 0, err)
}

func mpiRsend(buf address, count int, t *datatype, dest, tag int, c *comm) error {
	return c.Rsend(t.buffer(buf, count), dest, tag)
}

func mpiIrsend(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	return launched(c, c.Irsend(t.buffer(buf, count), dest, tag), 0)
}

func mpiRsendInit(buf address, count int, t *datatype, dest, tag int, c *comm) (*request, error) {
	p, err := c.RsendInit(t.buffer(buf, count), dest, tag)
	return newPersistent(c, p, 0, err)
}

func mpiRecv(buf address, count int, t *datatype, source, tag int, c *comm, s *status) error {
	outcome, err := c.Recv(t.buffer(buf, count), source, tag)
	s.set(outcome, t.element())
	return err
}

func mpiIrecv(buf address, count int, t *datatype, source, tag int, c *comm) (*request, error) {
	return launched(c, c.Irecv(t.buffer(buf, count), source, tag), t.element())
}

func mpiRecvInit(buf address, count int, t *datatype, source, tag int, c *comm) (*request, error) {
	p, err := c.RecvInit(t.buffer(buf, count), source, tag)
	return newPersistent(c, p, t.element(), err)
}

func mpiSendrecv(send address, sendCount int, sendType *datatype, dest, sendTag int,
	recv address, recvCount int, recvType *datatype, source, recvTag int, c *comm, s *status) error {
	outcome, err := c.Sendrecv(sendType.buffer(send, sendCount), dest, sendTag, recvType.buffer(recv, recvCount), source, recvTag)
	s.set(outcome, recvType.element())
	return err
}

func mpiIsendrecv(send address, sendCount int, sendType *datatype, dest, sendTag int,
	recv address, recvCount int, recvType *datatype, source, recvTag int, c *comm) (*request, error) {
	started := c.Isendrecv(sendType.buffer(send, sendCount), dest, sendTag, recvType.buffer(recv, recvCount), source, recvTag)
	return launched(c, started, recvType.element())
}

func mpiSendrecvReplace(buf address, count int, t *datatype, dest, sendTag, source, recvTag int, c *comm, s *status) error {
	return mpiSendrecv(buf, count, t, dest, sendTag, buf, count, t, source, recvTag, c, s)
}

func mpiIsendrecvReplace(buf address, count int, t *datatype, dest, sendTag, source, recvTag int, c *comm) (*request, error) {
	return mpiIsendrecv(buf, count, t, dest, sendTag, buf, count, t, source, recvTag, c)
}

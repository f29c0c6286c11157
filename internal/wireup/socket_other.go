//go:build !linux

package wireup

import "errors"

// Only Linux has the launcher's socket. Elsewhere the environment says all
// there is to say, which is enough for a job of one process.

type link struct{}

func (*link) finish(message) error { return errors.ErrUnsupported }

func (*Job) connect(string) error { return errors.ErrUnsupported }

func (s *Server) listen() error {
	s.stop = func() {}
	return nil
}

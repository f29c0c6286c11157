package argcheck

import (
	"fmt"
	"reflect"

	"github.com/parley-mpi/parley/mpi"
)

// Root returns an error unless all ranks name the same one of them.
func Root(c *mpi.Comm, root int) error {
	if err := Same(c, "the root", root); err != nil {
		return err
	}
	return RootAmong(c.Size(), root)
}

// RootAmong is the part of [Root] that needs no other rank.
func RootAmong(ranks, root int) error {
	if root < 0 || root >= ranks {
		return fmt.Errorf("%w: it is %d, of the ranks 0 to %d", mpi.ErrRoot, root, ranks-1)
	}
	return nil
}

// Source returns an error unless the ranks agree on a root, and that has an x to scatter.
func Source(c *mpi.Comm, x any, root int) error {
	if err := Root(c, root); err != nil {
		return err
	}
	var own error
	if c.Rank() == root {
		own = NotNil(x)
	}
	return Agree(c, own)
}

// NotNil refuses a root's x that is nil, or a nil pointer such as a (*mat.Dense)(nil).
func NotNil(x any) error {
	if v := reflect.ValueOf(x); x == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("%w: the root has nil to scatter", mpi.ErrArg)
	}
	return nil
}

package capi

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A holder is an object that has attributes.
type holder struct {
	object
	mpi.Cache
}

// A keyval keeps its handle for as long as the program or an attribute has it.
type keyval struct {
	object
	mpi.Key[*holder, address]
	holders *kind
	users   atomic.Int64
	freed   atomic.Bool // by the program, which may do so again while attributes have it
}

var keyvals = table[keyval, *keyval]{kind: kind{abi.KEYVAL_INVALID, abi.ERR_KEYVAL}}

// newKeyval makes a key for the objects of a table.
func newKeyval(holders *kind, onCopy, onDelete function, state address) (int, error) {
	k := &keyval{holders: holders}
	k.users.Store(1)
	id := address(keyvals.handleOf(k))
	k.OnCopy = func(old *holder, value address) (_ address, keep bool, err error) {
		if keep = onCopy == abi.DUP_FN; onCopy > abi.DUP_FN {
			s := scratches.Get().(*scratch)
			defer scratches.Put(s)
			*s = scratch{}
			err = onCopy.call(address(old.handle), id, state, value, s.at(0), s.at(1))
			value, keep = s[0], s[1] != 0 && err == nil
		}
		k.users.Add(int64(bit(keep)))
		return value, keep, err
	}
	k.OnDelete = func(h *holder, value address) (err error) {
		if onDelete != abi.NULL_DELETE_FN {
			err = onDelete.call(address(h.handle), id, value, state)
		}
		if err == nil {
			k.release()
		}
		return err
	}
	return int(id), nil
}

func (k *keyval) release() {
	if k.users.Add(-1) == 0 {
		keyvals.free(k)
	}
}

func findKeyval(holders *kind, id int) (*keyval, error) {
	if k := keyvals.get(handle(id)); k != nil && k.holders == holders {
		return k, nil
	}
	return nil, errorf(abi.ERR_KEYVAL, "the program has not made %d for this kind of object", id)
}

func freeKeyval(holders *kind, id int) (int, error) {
	k, err := findKeyval(holders, id)
	if err != nil {
		return id, err
	}
	if !k.freed.Swap(true) {
		k.release()
	}
	return abi.KEYVAL_INVALID, nil
}

func (h *holder) setAttr(holders *kind, id int, value address) error {
	k, err := findKeyval(holders, id)
	if err != nil {
		return err
	}
	k.users.Add(1)
	if err = k.Set(h, value); err != nil {
		k.release()
	}
	return err
}

func (h *holder) getAttr(holders *kind, id int, out *address) (bool, error) {
	k, err := findKeyval(holders, id)
	if err != nil {
		return false, err
	}
	value, found, err := k.Get(h)
	if found {
		*out = value
	}
	return found, err
}

func (h *holder) deleteAttr(holders *kind, id int) error {
	k, err := findKeyval(holders, id)
	if err != nil {
		return err
	}
	return k.Delete(h)
}

// facts are the values of the predefined attributes, which C reads through pointers.
var facts = [...]int32{
	abi.TAG_UB: mpi.MaxTag, abi.IO: abi.ANY_SOURCE, abi.HOST: abi.PROC_NULL, abi.WTIME_IS_GLOBAL: 0,
	abi.APPNUM: 0, abi.LASTUSEDCODE: abi.ERR_LASTCODE, abi.UNIVERSE_SIZE: 0,
}

func mpiCommGetAttr(c *comm, id int, out *address) (bool, error) {
	if abi.TAG_UB <= id && id < len(facts) {
		*out = addressOf(facts[id:])
		return true, nil
	}
	return c.getAttr(&comms.kind, id, out)
}

func mpiCommCreateKeyval(onCopy, onDelete function, state address) (int, error) {
	return newKeyval(&comms.kind, onCopy, onDelete, state)
}

func mpiCommFreeKeyval(id int) (int, error)               { return freeKeyval(&comms.kind, id) }
func mpiCommSetAttr(c *comm, id int, value address) error { return c.setAttr(&comms.kind, id, value) }
func mpiCommDeleteAttr(c *comm, id int) error             { return c.deleteAttr(&comms.kind, id) }

func mpiTypeCreateKeyval(onCopy, onDelete function, state address) (int, error) {
	return newKeyval(&datatypes.kind, onCopy, onDelete, state)
}

func mpiTypeFreeKeyval(id int) (int, error)       { return freeKeyval(&datatypes.kind, id) }
func mpiTypeDeleteAttr(t *datatype, id int) error { return t.deleteAttr(&datatypes.kind, id) }

func mpiTypeSetAttr(t *datatype, id int, value address) error {
	return t.setAttr(&datatypes.kind, id, value)
}

func mpiTypeGetAttr(t *datatype, id int, out *address) (bool, error) {
	return t.getAttr(&datatypes.kind, id, out)
}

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

// An attribute is a pointer that C has set, or an integer that Fortran has.
type attribute struct {
	value   [1]address
	integer bool
}

// inC returns what C sees. An integer goes by reference, and its low half serves as an int.
func (a *attribute) inC() address {
	if a.integer {
		return addressOf(a.value[:])
	}
	return a.value[0]
}

// integerKey is set in the keys with which Fortran sets and gets attributes. Those calls
// can so be the C ones, which tools see. It must agree with fortran/library.c.
const integerKey = 1 << 30

// A keyval keeps its handle for as long as the program or an attribute has it.
type keyval struct {
	object
	mpi.Key[*holder, *attribute]
	holders *kind
	fortran int // see FortranKeyval; 0 for callbacks in C
	users   atomic.Int64
	freed   atomic.Bool // by the program, which may do so again while attributes have it
}

var keyvals = table[keyval, *keyval]{kind: kind{abi.KEYVAL_INVALID, abi.ERR_KEYVAL}}

// newKeyval makes a key for the objects of a table.
func newKeyval(holders *kind, onCopy, onDelete function, state address) (int, error) {
	k := &keyval{holders: holders}
	k.users.Store(1)
	id := address(keyvals.handleOf(k))
	k.OnCopy = func(old *holder, a *attribute) (_ *attribute, keep bool, err error) {
		if keep = onCopy == abi.DUP_FN; onCopy > abi.DUP_FN {
			a, keep, err = k.runCopy(onCopy, old, state, a)
		}
		k.users.Add(int64(bit(keep)))
		return a, keep, err
	}
	k.OnDelete = func(h *holder, a *attribute) (err error) {
		switch {
		case onDelete == abi.NULL_DELETE_FN:
		case k.fortran > 0:
			_, err = onDelete.callFortran(address(h.handle), id, a.value[0], state)
		default:
			err = onDelete.call(address(h.handle), id, a.inC(), state)
		}
		if err == nil {
			k.release()
		}
		return err
	}
	return int(id), nil
}

// runCopy calls the program's copy function.
func (k *keyval) runCopy(f function, old *holder, state address, a *attribute) (_ *attribute, keep bool, err error) {
	if k.fortran > 0 {
		after, err := f.callFortran(address(old.handle), address(k.handle), state, a.value[0], 0, 0)
		if k.fortran == 4 {
			after[4] = address(int32(after[4]))
		}
		return &attribute{[1]address{after[4]}, a.integer}, after[5] != 0 && err == nil, err
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	*s = scratch{}
	if err = f.call(address(old.handle), address(k.handle), state, a.inC(), s.at(0), s.at(1)); s[0] != a.inC() {
		a = &attribute{value: [1]address{s[0]}}
	}
	return a, s[1] != 0 && err == nil, err
}

// FortranKeyval says that the callbacks of a new key are in Fortran, with attributes of so many bytes.
func FortranKeyval(id, bytes int) { keyvals.get(handle(id)).fortran = bytes }

func (k *keyval) release() {
	if k.users.Add(-1) == 0 {
		keyvals.free(k)
	}
}

func findKeyval(holders *kind, id int) (*keyval, error) {
	if k := keyvals.get(handle(id &^ integerKey)); k != nil && k.holders == holders {
		return k, nil
	}
	return nil, errorf(abi.ERR_KEYVAL, "the program has not made %d for this kind of object", id&^integerKey)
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
	if err = k.Set(h, &attribute{[1]address{value}, id&integerKey != 0}); err != nil {
		k.release()
	}
	return err
}

func (h *holder) getAttr(holders *kind, id int, out *address) (bool, error) {
	k, err := findKeyval(holders, id)
	if err != nil {
		return false, err
	}
	a, found, err := k.Get(h)
	if found && id&integerKey != 0 {
		*out = a.value[0]
	} else if found {
		*out = a.inC()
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

package mpi

import (
	"cmp"
	"errors"
	"fmt"
)

// ErrKey means that an attribute's key is nil.
var ErrKey = errors.New("invalid key")

// A Holder is a handle on which attributes can be cached, such as a [*Comm], or
// a pointer to a struct that embeds a [Cache].
type Holder interface {
	// cache returns the attributes, or why the handle cannot be used.
	cache() (*attributes, error)
	failed(call string, err error) error
}

// A Key names an attribute: a value of type V that one rank caches on a handle
// of type H. A Key is known by its address, so a library that keeps its own
// unexported cannot clash with another. The zero Key is ready for use, needs no
// freeing, and may serve all the ranks of a process.
//
// The callbacks are optional, and must not change once the key is in use. They
// may call Parley, on their own handle too. An error from one fails the call
// that led to it.
type Key[H Holder, V any] struct {
	// OnCopy gives the value for a duplicate of old, if it is to have one.
	// Without OnCopy it has none.
	OnCopy func(old H, value V) (copied V, keep bool, err error)

	// OnDelete is called before a value is deleted or replaced, or its handle is
	// freed. If it fails, the value stays. A rank that finalizes first deletes
	// the attributes of [Comm.Self], newest first, and then those of the world.
	OnDelete func(holder H, value V) error
}

// A CommKey is a [Key] for communicators.
type CommKey[V any] = Key[*Comm, V]

// Get returns the value that holder has for k, and whether it has one.
func (k *Key[H, V]) Get(holder H) (value V, found bool, err error) {
	cache, err := k.open(holder)
	if err != nil {
		return value, false, holder.failed("GetAttr", err)
	}
	if a := cache.find(k); a != nil {
		return *a.value.(*V), true, nil
	}
	return value, false, nil
}

// Set gives holder a value for k, after deleting any that it has.
func (k *Key[H, V]) Set(holder H, value V) error {
	cache, err := k.open(holder)
	for err == nil && !cache.insert(k, &value) {
		err = cache.delete(holder, k)
	}
	return holder.failed("SetAttr", err)
}

// Delete deletes the value that holder has for k, if any.
func (k *Key[H, V]) Delete(holder H) error {
	cache, err := k.open(holder)
	if err == nil {
		err = cache.delete(holder, k)
	}
	return holder.failed("DeleteAttr", err)
}

func (k *Key[H, V]) open(holder H) (*attributes, error) {
	if k == nil {
		return nil, fmt.Errorf("%w: it is nil", ErrKey)
	}
	return holder.cache()
}

// anyKey is a Key without its types. Its values are pointers to V.
type anyKey interface {
	copy(old Holder, value any) (copied any, keep bool, err error)
	release(holder Holder, value any) error
}

func (k *Key[H, V]) copy(old Holder, value any) (any, bool, error) {
	if k.OnCopy == nil {
		return nil, false, nil
	}
	copied, keep, err := k.OnCopy(old.(H), *value.(*V))
	return &copied, keep, err
}

func (k *Key[H, V]) release(holder Holder, value any) error {
	if k.OnDelete == nil {
		return nil
	}
	return k.OnDelete(holder.(H), *value.(*V))
}

func (c *Comm) cache() (*attributes, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	return &c.attributes, nil
}

// deleteAttributes is the first step of finalizing, while all else still works.
func (m *member) deleteAttributes() error {
	return m.world.failed("Finalize", cmp.Or(m.self.attributes.clear(m.self), m.world.attributes.clear(m.world)))
}

package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrKey means that an attribute's key is nil.
var ErrKey = errors.New("invalid key")

// A Holder is a handle on which attributes can be cached, such as a [*Comm].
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

// attributes are what one handle has cached. No callback runs under the lock.
type attributes struct {
	mu   sync.Mutex
	list []*attribute // oldest first
}

type attribute struct {
	key     anyKey
	value   any
	leaving bool // its OnDelete is running, and it can still be read
}

// lastLocked returns the newest attribute that satisfies f, or nil.
func (s *attributes) lastLocked(f func(*attribute) bool) *attribute {
	for _, a := range slices.Backward(s.list) {
		if f(a) {
			return a
		}
	}
	return nil
}

func (s *attributes) find(key anyKey) *attribute {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastLocked(func(a *attribute) bool { return a.key == key })
}

// insert adds an attribute, unless there is one to delete first.
func (s *attributes) insert(key anyKey, value any) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastLocked(func(a *attribute) bool { return a.key == key && !a.leaving }) != nil {
		return false
	}
	s.list = append(s.list, &attribute{key: key, value: value})
	return true
}

func (s *attributes) delete(holder Holder, key anyKey) error {
	if a := s.claim(key); a != nil {
		return s.remove(holder, a)
	}
	return nil
}

// clear deletes the attributes, newest first, until one fails.
func (s *attributes) clear(holder Holder) error {
	for a := s.claim(nil); a != nil; a = s.claim(nil) {
		if err := s.remove(holder, a); err != nil {
			return err
		}
	}
	return nil
}

// claim marks the newest attribute with this key, or with any if key is nil, so
// that only the caller deletes it.
func (s *attributes) claim(key anyKey) *attribute {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.lastLocked(func(a *attribute) bool { return !a.leaving && (key == nil || a.key == key) })
	if a != nil {
		a.leaving = true
	}
	return a
}

// remove deletes a claimed attribute, or gives up the claim.
func (s *attributes) remove(holder Holder, a *attribute) error {
	err := a.key.release(holder, a.value)
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.leaving = false; err != nil {
		return fmt.Errorf("deleting an attribute: %w", err)
	}
	s.list = slices.DeleteFunc(s.list, func(b *attribute) bool { return b == a })
	return nil
}

// copyFrom fills the attributes of holder, a new duplicate of old. If a callback
// fails, the copies made so far are deleted.
func (s *attributes) copyFrom(source *attributes, old, holder Holder) error {
	source.mu.Lock()
	list := slices.DeleteFunc(slices.Clone(source.list), func(a *attribute) bool { return a.leaving })
	source.mu.Unlock()
	for _, a := range list {
		if source.find(a.key) != a {
			continue // an earlier callback has deleted it
		}
		copied, keep, err := a.key.copy(old, a.value)
		if err != nil {
			return errors.Join(fmt.Errorf("copying an attribute: %w", err), s.clear(holder))
		}
		if keep {
			s.insert(a.key, copied)
		}
	}
	return nil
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

package mpi

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Cache makes a [Holder] of a type that embeds it. The zero Cache is empty.
type Cache struct{ attributes attributes }

func (c *Cache) cache() (*attributes, error) { return &c.attributes, nil } //nolint:unparam // a Holder may fail

func (c *Cache) failed(call string, err error) error { return localError(call, err) }

// CopyAttributes gives duplicate the attributes of old that their keys choose to
// copy, as [Comm.Dup] does.
func CopyAttributes[H Holder](duplicate, old H) error {
	from, err := old.cache()
	to, other := duplicate.cache()
	if err = errors.Join(err, other); err == nil {
		err = to.copyFrom(from, old, duplicate)
	}
	return old.failed("CopyAttributes", err)
}

// DeleteAttributes deletes the attributes of holder, as [Comm.Free] does.
func DeleteAttributes(holder Holder) error {
	cache, err := holder.cache()
	if err == nil {
		err = cache.clear(holder)
	}
	return holder.failed("DeleteAttributes", err)
}

// attributes are what one handle has cached. No callback runs under the lock.
type attributes struct {
	mu     sync.Mutex
	byKey  map[anyKey]*attribute // the newest of each key
	newest *attribute
}

type attribute struct {
	key          anyKey
	value        any
	leaving      bool // its OnDelete is running, and it can still be read
	older, newer *attribute
	hidden       *attribute // one of the same key, which was leaving when this one came
}

func (s *attributes) find(key anyKey) *attribute {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byKey[key]
}

// stayingLocked returns the newest attribute that is not leaving and has this key,
// or any if key is nil.
func (s *attributes) stayingLocked(key anyKey) *attribute {
	a, next := s.byKey[key], func(a *attribute) *attribute { return a.hidden }
	if key == nil {
		a, next = s.newest, func(a *attribute) *attribute { return a.older }
	}
	for a != nil && a.leaving {
		a = next(a)
	}
	return a
}

// insert adds an attribute, unless there is one to delete first.
func (s *attributes) insert(key anyKey, value any) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stayingLocked(key) != nil {
		return false
	}
	if s.byKey == nil {
		s.byKey = make(map[anyKey]*attribute)
	}
	a := &attribute{key: key, value: value, older: s.newest, hidden: s.byKey[key]}
	if a.older != nil {
		a.older.newer = a
	}
	s.newest, s.byKey[key] = a, a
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

// claim marks what stayingLocked finds, so that only the caller deletes it.
func (s *attributes) claim(key anyKey) *attribute {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.stayingLocked(key)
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
	if a.older != nil {
		a.older.newer = a.newer
	}
	if a.newer != nil {
		a.newer.older = a.older
	} else {
		s.newest = a.older
	}
	switch b := s.byKey[a.key]; {
	case b != a:
		for b.hidden != a {
			b = b.hidden
		}
		b.hidden = a.hidden
	case a.hidden != nil:
		s.byKey[a.key] = a.hidden
	default:
		delete(s.byKey, a.key)
	}
	return nil
}

// copyFrom fills the attributes of holder, a new duplicate of old. If a callback
// fails, the copies made so far are deleted.
func (s *attributes) copyFrom(source *attributes, old, holder Holder) error {
	var list []*attribute
	source.mu.Lock()
	for a := source.newest; a != nil; a = a.older {
		if !a.leaving {
			list = append(list, a)
		}
	}
	source.mu.Unlock()
	for _, a := range slices.Backward(list) {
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

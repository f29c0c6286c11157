package engine

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func fits(receive, message key) bool {
	return receive.context == message.context &&
		(receive.peer == Any || receive.peer == message.peer) && (receive.tag == Any || receive.tag == message.tag)
}

// take removes and returns the first element of list that ok accepts, or nil.
func take[T any](list *[]*T, ok func(*T) bool) (found *T) {
	if i := slices.IndexFunc(*list, ok); i >= 0 {
		found = (*list)[i]
		*list = slices.Delete(*list, i, i+1)
	}
	return found
}

func TestMatcherAgreesWithTwoLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			m        matcher
			receives []*request
			messages []*message
			tags     = rapid.SampledFrom([]int32{1, 3, 300}).Draw(t, "tags")
		)
		draw := func(least int32) key {
			return key{rapid.Uint64Range(0, 1).Draw(t, "context"), rapid.Int32Range(least, 2).Draw(t, "peer"), rapid.Int32Range(least, tags).Draw(t, "tag")}
		}
		for range 1000 {
			if rapid.Bool().Draw(t, "arrival") {
				k := draw(0)
				want := take(&receives, func(r *request) bool { return fits(r.key, k) })
				if got := m.takeReceive(k); got != want {
					t.Fatalf("message %v took receive %p, want %p", k, got, want)
				} else if got == nil {
					msg := new(message)
					msg.key, messages = k, append(messages, msg)
					m.hold(msg)
				}
				continue
			}
			k := draw(Any)
			want := take(&messages, func(msg *message) bool { return fits(k, msg.key) })
			if got := m.findMessage(k); got != want {
				t.Fatalf("receive %v took message %p, want %p", k, got, want)
			} else if got != nil {
				m.release(got)
				continue
			}
			r := new(request)
			r.key, r.owner, receives = k, r, append(receives, r)
			m.post(r)
		}
	})
}

func TestChainsStayShort(t *testing.T) {
	for name, nth := range map[string]func(i int32) key{
		"tags":     func(i int32) key { return key{0, 1, i} },
		"far tags": func(i int32) key { return key{0, 1, i << 14} },
		"peers":    func(i int32) key { return key{0, i, 0} },
		"contexts": func(i int32) key { return key{1<<42 | uint64(2*i), 0, 0} },
	} {
		var x index[int]
		for i := range int32(100_000) {
			x.add(&entry[int]{key: nth(i)})
		}
		for _, e := range x.buckets {
			length := 0
			for ; e != nil; e = e.chain {
				length++
			}
			if length > 16 {
				t.Fatalf("%s: a bucket holds %d keys", name, length)
			}
		}
	}
}

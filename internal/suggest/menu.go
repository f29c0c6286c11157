package suggest

import (
	"fmt"
	"slices"
	"strings"
)

// A Menu is things that a user chooses by name.
type Menu[T any] []Item[T]

// An Item is one of those, with a phrase that describes it.
type Item[T any] struct {
	Name, About string
	Value       T
}

// Names returns the items' names, in order.
func (m Menu[T]) Names() (names []string) {
	for _, item := range m {
		names = append(names, item.Name)
	}
	return names
}

// Help describes the items, one to a line.
func (m Menu[T]) Help() string {
	var help strings.Builder
	for _, item := range m {
		fmt.Fprintf(&help, "  %-16s%s\n", item.Name, item.About)
	}
	return help.String()
}

// Find returns the named item's value, or an error that says what the items are and has the [Choices].
func (m Menu[T]) Find(what, name string) (value T, err error) {
	if i := slices.IndexFunc(m, func(item Item[T]) bool { return item.Name == name }); i >= 0 {
		return m[i].Value, nil
	}
	return value, fmt.Errorf("there is no %s %q: %s", what, name, Choices(name, m.Names()))
}
